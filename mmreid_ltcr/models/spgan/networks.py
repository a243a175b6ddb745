"""SPGAN's generator, discriminator and Siamese network. Images run from -1 to 1."""

from torch import Tensor, nn


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.InstanceNorm2d(layer.out_channels)]


def _mirrored(inputs: int, outputs: int, size: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, padding_mode='reflect')


class _Skip(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, images: Tensor) -> Tensor:
        return images + super().forward(images)


def generator(width: int, blocks: int, skip: bool = False) -> nn.Sequential:
    """Two steps down, residual ``blocks``, and two steps up (Johnson et al., 2016)."""
    layers = [*_normalised(_mirrored(3, width, 7)), nn.ReLU()]
    for channels in (width, 2 * width):
        layers += [*_normalised(nn.Conv2d(channels, 2 * channels, 3, 2, 1)), nn.ReLU()]
    for _ in range(blocks):
        first, second = (_normalised(_mirrored(4 * width, 4 * width, 3)) for _ in range(2))
        layers.append(_Skip(*first, nn.ReLU(), *second))
    for channels in (2 * width, width):
        layers += [*_normalised(nn.ConvTranspose2d(2 * channels, channels, 3, 2, 1, 1)), nn.ReLU()]
    return (_Skip if skip else nn.Sequential)(*layers, _mirrored(width, 3, 7), nn.Tanh())


def discriminator(width: int) -> nn.Sequential:
    """PatchGAN: a score for each 70 x 70 patch."""
    layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2)]
    for channels, stride in ((width, 2), (2 * width, 2), (4 * width, 1)):
        layers += [*_normalised(nn.Conv2d(channels, 2 * channels, 4, stride, 1)), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 1))


def siamese(width: int) -> nn.Sequential:
    """A small network that gives a 64-dimensional vector for each image."""
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, width), (width, 2 * width), (2 * width, 4 * width)):
        layers += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)]
    layers += [nn.AdaptiveAvgPool2d((4, 2)), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(32 * width, 128), nn.LeakyReLU(0.2), nn.Linear(128, 64))
