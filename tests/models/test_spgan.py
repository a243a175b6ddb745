import pytest
import torch
from mmengine.logging import MessageHub
from mmengine.optim import OptimWrapper

from mmreid_ltcr.models import SPGAN
from mmreid_ltcr.models.spgan.history import ImageHistory
from mmreid_ltcr.models.spgan.model import similarity_loss


@pytest.fixture
def hub(monkeypatch):
    hub = MessageHub('spgan', runtime_info={'epoch': 2})
    monkeypatch.setattr(MessageHub, 'get_current_instance', lambda: hub)
    torch.manual_seed(0)
    return hub


def test_it_learns_a_known_colour_shift(hub):
    def domain(count, shift):
        shades = torch.rand(count, 1, 4, 2) * 80 + 90
        return torch.nn.functional.interpolate(shades, (32, 32)) + shift.view(3, 1, 1)

    shift = torch.tensor([50.0, 0, -50])
    model = SPGAN((32, 32), width=4, blocks=1, precision='float32')
    optimizer = OptimWrapper(torch.optim.Adam(model.parameters(), 3e-3, betas=(0.5, 0.999)))
    for _ in range(150):
        model.train_step(
            {'inputs': torch.stack([domain(2, 0 * shift), domain(2, shift)], 1)}, optimizer
        )
    source = domain(16, 0 * shift)
    translated = (model(model.data_preprocessor.normalise(source)).detach() + 1) * 127.5
    torch.testing.assert_close((translated - source).mean(dim=(0, 2, 3)), shift, atol=15, rtol=0)
    greens = torch.stack([translated[:, 1].flatten(), source[:, 1].flatten()])
    assert torch.corrcoef(greens)[0, 1] > 0.7  # The picture itself survives.


@pytest.mark.parametrize(
    ('loss', 'network'),
    [
        ('loss_gan', 'generators'),
        ('loss_cycle', 'generators'),
        ('loss_identity', 'generators'),
        ('loss_similarity', 'generators'),
        ('loss_discriminator', 'discriminators'),
        ('loss_siamese', 'siamese'),
    ],
)
def test_each_loss_reaches_only_its_own_networks(hub, loss, network):
    model = SPGAN((32, 32), width=2, blocks=1)
    losses = model(torch.randn(4, 3, 32, 32), mode='loss')
    model.parse_losses({loss: losses[loss]})[0].backward()
    reached = {name.split('.')[0] for name, p in model.named_parameters() if p.grad is not None}
    assert reached == {network}


def test_the_siamese_net_starts_in_epoch_two_and_its_term_in_three(hub):
    model = SPGAN((32, 32), width=2, blocks=1)
    for epoch, expected in enumerate([[False, False], [True, False], [True, True]]):
        hub.update_info('epoch', epoch)
        losses = model(torch.randn(2, 3, 32, 32), mode='loss')
        assert [bool(losses[name]) for name in ('loss_siamese', 'loss_similarity')] == expected


def test_the_cycle_and_the_history_are_wired_as_in_cyclegan(hub):
    model = SPGAN((32, 32), width=2, blocks=1, precision='float32')
    images = torch.randn(4, 3, 32, 32)
    losses, (back, forth) = model(images, mode='loss'), model.generators
    translated = forth(source := images[0::2])
    torch.testing.assert_close(
        losses['loss_cycle'][0], 10 * (back(translated) - source).abs().mean()
    )
    kept = model.histories[1].images[:2]
    torch.testing.assert_close(kept.float(), translated, atol=0.01, rtol=0)


def test_similarity_worked_on_paper():
    east, north = torch.eye(2)[:, None]
    # Each translation equals its original, and is sqrt 2 from the real image that it joined.
    loss = similarity_loss([east, north], [north, east], margin=2)
    assert float(loss) == pytest.approx((2 - 2**0.5) ** 2 / 2)


def test_the_history_fills_and_then_swaps():
    history = ImageHistory(2, (1, 1))

    def offer(values, draws):
        images = torch.tensor(values).view(-1, 1, 1, 1).expand(-1, 3, 1, 1)
        return history(images, torch.tensor(draws))[:, 0].flatten().tolist()

    assert offer([1.0, 2], [0.1, 0.1]) == [1, 2]
    assert offer([3.0, 4], [0.1, 0.9]) == [1, 4]
    assert offer([5.0, 6, 7], [0.1, 0.1, 0.1]) == [3, 2, 7]
