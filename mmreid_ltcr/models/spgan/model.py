"""SPGAN (Deng et al., CVPR 2018): CycleGAN that keeps each person's identity."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.logging import MessageHub
from mmengine.model import BaseModel
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import l1_loss, normalize

from ...errors import InputError, check_count
from ...registry import MODELS
from ..batch import Stream, uniform_draws
from ..precision import Precision
from . import networks
from .history import ImageHistory

#: Index 0 is the source domain and 1 the target. Networks are indexed by the domain they serve.
_DOMAINS = (0, 1)


def least_squares(scores: Tensor, goal: float) -> Tensor:
    return (scores - goal).square().mean()


def similarity_loss(real: Sequence[Tensor], fake: Sequence[Tensor], margin: float) -> Tensor:
    """The contrastive loss on each domain's (B, D) vectors; ``fake[d]`` was translated into d.

    It pulls an image to its own translation, and pushes a translation from the real images of the
    domain that it entered.
    """
    real, fake = [normalize(v) for v in real], [normalize(v) for v in fake]
    pulls = [(real[1 - d] - fake[d]).square().sum(dim=1) for d in _DOMAINS]
    pushes = [(margin - (real[d] - fake[d]).norm(dim=1)).relu().square() for d in _DOMAINS]
    return torch.cat(pulls + pushes).mean()


@MODELS.register_module()
class SPGAN(BaseModel):
    """Learns to redraw source images in the target's style, from an ``UnpairedDataset``.

    Each loss reaches only its own networks, so one optimizer and one backward pass do what three
    alternating ones would.

    Args:
        size: The images' (height, width), each a multiple of 4 and at least 32.
        width: Channels of each network's first layer.
        blocks: Residual blocks in each generator.
        skip: Whether a generator gives a change to add to its input. The paper's redraws the whole
            image, which a narrow network or a short schedule cannot learn sharply.
        cycle_weight: Of the L1 loss on an image that was translated there and back.
        identity_weight: Of the L1 loss on an image that was translated into its own domain.
        similarity_weight: Of the Siamese term in the generators' loss.
        margin: Of that term.
        siamese_from: The epoch, counted from 1, in which the Siamese network starts to learn.
        similarity_from: The epoch in which its term joins the generators' loss.
        history: Earlier translations kept for each discriminator.
        precision: See ``ReIDModel``.
        augments: See ``ReIDDataPreprocessor``.
    """

    def __init__(
        self,
        size: Sequence[int] = (256, 128),
        width: int = 64,
        blocks: int = 9,
        skip: bool = False,
        cycle_weight: float = 10,
        identity_weight: float = 5,
        similarity_weight: float = 2,
        margin: float = 2,
        siamese_from: int = 2,
        similarity_from: int = 3,
        history: int = 50,
        precision: str = 'auto',
        augments: Sequence[dict] = (),
    ) -> None:
        scaling = {'mean': [127.5] * 3, 'std': [127.5] * 3, 'augments': augments}
        super().__init__(MODELS.build({'type': 'mmreid_ltcr.ReIDDataPreprocessor', **scaling}))
        if any(side % 4 or side < 32 for side in size):
            raise InputError(f"SPGAN's size must be multiples of 4 from 32 up, not {size!r}.")
        self.size = size[0], size[1]
        check_count('width', width, 2)
        self.generators = nn.ModuleList(networks.generator(width, blocks, skip) for _ in _DOMAINS)
        self.discriminators = nn.ModuleList(networks.discriminator(width) for _ in _DOMAINS)
        self.siamese = networks.siamese(width)
        self.histories = nn.ModuleList(ImageHistory(history, size) for _ in _DOMAINS)
        self.cycle_weight, self.identity_weight = cycle_weight, identity_weight
        self.similarity_weight, self.margin = similarity_weight, margin
        self.siamese_from, self.similarity_from = siamese_from, similarity_from
        for name, parameter in self.named_parameters():
            nn.init.normal_(parameter, std=0.02 * name.endswith('weight'))
        self.precision = Precision(precision)
        self.to(self.precision.dtype)

    def _run(self, network: nn.Module, images: Tensor, frozen: bool = False) -> Tensor:
        """``network(images)``. Gradients pass through a frozen network, but not into it."""
        weights = {name: p.detach() for name, p in network.named_parameters()} if frozen else {}
        with self.precision.autocast(images.device):
            return functional_call(network, weights, images).to(images.dtype)

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = 'tensor') -> Any:
        """Source images in the target's style; or the losses, for alternating source and target."""
        if inputs.shape[2:] != self.size:
            raise InputError(
                f"The images are {tuple(inputs.shape[2:])}. Make SPGAN's size, now {self.size}, "
                "equal to the data sets' size."
            )
        if mode != 'loss':
            return self._run(self.generators[1], inputs)
        real = inputs[0::2], inputs[1::2]
        fake = [self._run(self.generators[d], real[1 - d]) for d in _DOMAINS]
        return {
            **self._generator_losses(real, fake),
            'loss_discriminator': self._discriminator_loss(real, [f.detach() for f in fake]),
            **self._siamese_losses(real, fake),
        }

    def _generator_losses(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> dict[str, Any]:
        fooling, cycle, identity = [], [], []
        for d in _DOMAINS:
            fooling.append(least_squares(self._run(self.discriminators[d], fake[d], True), 1))
            back, same = self._run(self.generators[d], torch.cat([fake[1 - d], real[d]])).chunk(2)
            cycle.append(self.cycle_weight * l1_loss(back, real[d]))
            identity.append(self.identity_weight * l1_loss(same, real[d]))
        return {'loss_gan': fooling, 'loss_cycle': cycle, 'loss_identity': identity}

    def _discriminator_loss(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> list[Tensor]:
        draws = uniform_draws(Stream.HISTORY, len(real[0]), 2, real[0].device)
        losses = []
        for d in _DOMAINS:
            images = torch.cat([real[d], self.histories[d](fake[d], draws[:, d])])
            of_real, of_fake = self._run(self.discriminators[d], images).chunk(2)
            losses.append((least_squares(of_real, 1) + least_squares(of_fake, 0)) / 2)
        return losses

    def _siamese_losses(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> dict[str, Tensor]:
        """Before its first epoch a loss is 0 rather than absent, so every weight has a gradient."""
        epoch = MessageHub.get_current_instance().get_info('epoch', 0) + 1
        vectors = self._run(self.siamese, torch.cat([*real, *fake]).detach()).chunk(4)
        learning = similarity_loss(vectors[:2], vectors[2:], self.margin)
        translated = self._run(self.siamese, torch.cat([*fake]), frozen=True).chunk(2)
        keeping = similarity_loss([v.detach() for v in vectors[:2]], translated, self.margin)
        return {
            'loss_siamese': learning * (epoch >= self.siamese_from),
            'loss_similarity': keeping * self.similarity_weight * (epoch >= self.similarity_from),
        }
