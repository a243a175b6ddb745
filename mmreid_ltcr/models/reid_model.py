"""The Re-ID model: backbone, neck and head."""

from typing import Any

import torch
from mmengine.model import BaseModel
from torch import Tensor

from ..errors import InputError, check_choice, check_count
from ..registry import MODELS
from ..storage.checkpoint import check_match
from .backbones.base import Backbone, Stage
from .kernels.winograd import use_winograd
from .layers import draw_paths, group_batch_norms, key_drop_paths
from .neck import BNNeck
from .precision import Precision
from .preprocessor import are_maps
from .runtime import Runtime


@MODELS.register_module()
class ReIDModel(BaseModel):
    """Embeds person crops.

    Args:
        backbone: Ours, or any OpenMMLab backbone such as ``mmpretrain.SwinTransformer``.
        neck: Usually ``BNNeck``.
        head: A ``ReIDHead``, which needs losses only for training.
        bn_group_size: How many consecutive samples BatchNorm sees at once when training.
            ``None`` is the whole batch, which only one process can do.
        precision: What the backbone computes in, when training and when embedding. ``'auto'`` is
            bfloat16 where the hardware has it, else float32. The neck, the losses and the weights
            stay in float32. An enclosing autocast, such as ``AmpOptimWrapper``'s, takes over;
            ``'float16'`` needs one to train, for its loss scaler.
        flip_average: Whether an embedding averages the image's and its mirror image's.
        compile_backbone: Whether to pass the backbone through ``torch.compile``.
        frozen_trunk: Whether only the backbone's last stage and the neck train.
        winograd: Whether wide 3 x 3 convolutions take Winograd's way in float32 on a CPU.
        data_preprocessor: By default a ``ReIDDataPreprocessor`` without augmentation.
    """

    def __init__(
        self,
        backbone: dict,
        neck: dict | None = None,
        head: dict | None = None,
        bn_group_size: int | None = None,
        precision: str = 'auto',
        flip_average: bool = False,
        compile_backbone: bool = False,
        data_preprocessor: dict | None = None,
        init_cfg: dict | None = None,
        frozen_trunk: bool = False,
        winograd: bool = True,
    ) -> None:
        preprocessor = {'type': 'mmreid_ltcr.ReIDDataPreprocessor', **(data_preprocessor or {})}
        super().__init__(MODELS.build(preprocessor), init_cfg)
        self.backbone = MODELS.build(backbone)
        if isinstance(neck, dict) and hasattr(self.backbone, 'out_channels'):
            is_ours = str(neck.get('type')).endswith('BNNeck')
            neck = {'in_channels': self.backbone.out_channels, **neck} if is_ours else neck
        self.neck = MODELS.build(neck) if neck else None
        self.head = MODELS.build({'type': 'mmreid_ltcr.ReIDHead', **(head or {})})
        self.bn_group_size = bn_group_size
        if bn_group_size is not None:
            group_batch_norms(self, check_count('bn_group_size', bn_group_size, 2))
        self.flip_average = flip_average
        self._drop_paths = key_drop_paths(self.backbone)
        self.precision = Precision(precision)
        self.to(self.precision.dtype)
        self.backbone.to(memory_format=torch.channels_last)
        if winograd:
            use_winograd(self.backbone)
        self.frozen_trunk = frozen_trunk
        if frozen_trunk:
            self._freeze_trunk()
        self._runtime: tuple[torch.Size, Stage] | None = None
        if compile_backbone:
            self.backbone.compile()

    def _freeze_trunk(self) -> None:
        if not isinstance(self.backbone, Backbone):
            raise InputError("frozen_trunk needs one of this package's backbones.")
        self.backbone.split()
        self.backbone.requires_grad_(False)
        for layer in self.backbone.last_layers():
            layer.requires_grad_(True)

    def train(self, mode: bool = True) -> ReIDModel:
        self._runtime = None  # It holds a copy of the weights. Every evaluation starts with eval().
        super().train(mode)
        if self.frozen_trunk:
            self.backbone.eval()
            for layer in self.backbone.last_layers():
                layer.train(mode)
        return self

    def init_weights(self) -> None:
        """Also take the weights' neck, and refuse ``Pretrained`` ones where mmengine only warns."""
        reports: list[tuple] = []  # The arguments of each load: its state, ..., its missing keys.
        watch = self.backbone._register_load_state_dict_pre_hook(
            lambda *report: reports.append(report)
        )
        super().init_weights()
        watch.remove()
        learnt = dict(self.backbone.named_parameters())
        for state, *_, missing, _, _ in reports:
            absent = {name: learnt[name] for name in missing if name in learnt}
            given = {name: tensor for name, tensor in state.items() if name in learnt}
            expected = absent | {name: learnt[name] for name in given}
            check_match(
                expected, given, "Check the checkpoint and prefix in the backbone's init_cfg."
            )
        if isinstance(self.backbone, Backbone) and (loaded := self.backbone.loaded):
            if isinstance(self.neck, BNNeck):
                self.neck.load_trained(loaded.neck, str(self.backbone.weights))
            self.backbone.loaded = None

    def extract_feat(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """The neck's outputs for normalised (B, 3, H, W) images, or for the trunk's maps."""
        if self.training:
            draw_paths(self._drop_paths, inputs)
        with self.precision.autocast(inputs.device):
            layers = self.backbone.split()[1] if are_maps(inputs) else self.backbone
            feats = layers(inputs.contiguous(memory_format=torch.channels_last))
            feats = self.neck(feats) if self.neck else feats
        return (feats,) if isinstance(feats, Tensor) else tuple(feats)

    def forward(self, inputs: Tensor, data_samples: Any = None, mode: str = 'tensor') -> Any:
        """Unit embeddings (``'tensor'``), a dict of losses, or a prediction for each image."""
        feats = self.extract_feat(inputs)
        if self.flip_average and not self.training:
            feats = tuple((a + b) / 2 for a, b in zip(feats, self.extract_feat(inputs.flip(3))))
        if check_choice('mode', mode, ('tensor', 'loss', 'predict')) == 'tensor':
            return self.head(feats)
        return getattr(self.head, mode)(feats, data_samples)

    def in_runtime(self, work: Stage, batch: Tensor) -> Stage:
        """``work``, for batches like this one, in ONNX Runtime where that is faster than torch."""
        mean = self.data_preprocessor.mean
        suits = mean.is_cpu and mean.dtype == torch.float32 and isinstance(self.neck, BNNeck)
        wanted = getattr(self.backbone, 'slow_in_torch', False) and not self.training
        return Runtime(work, batch) if wanted and suits else work

    @torch.no_grad()
    def embed_pixels(self, pixels: Tensor) -> Tensor:
        """(B, D) unit embeddings of (B, 3, H, W) images from 0 to 255, the fastest way.

        It keeps the weights of its first call until the next ``eval()``.
        """
        if self._runtime is None or self._runtime[0] != pixels.shape[1:]:
            work = self.in_runtime(lambda x: self(self.data_preprocessor.normalise(x)), pixels)
            self._runtime = pixels.shape[1:], work
        return self._runtime[1](pixels)

    def val_step(self, data: dict) -> list:
        pixels = data['inputs']
        embeddings = self.embed_pixels(
            pixels if isinstance(pixels, Tensor) else torch.stack(pixels)
        )
        return self.head.predict((embeddings,), data.get('data_samples'))

    test_step = val_step
