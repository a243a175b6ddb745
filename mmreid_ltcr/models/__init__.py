"""The Re-ID model and its parts."""

from .adapters import TrackerReID
from .augment import BatchAugment, BatchColour, BatchCrop, BatchErase, BatchFlip, BatchStripe
from .backbones import OSNet, ReIDResNet, ReIDViT, TimmBackbone
from .head import ReIDHead
from .losses import (
    BatchHardTripletLoss,
    CameraProxyLoss,
    IdentityLoss,
    LooseTightContrastiveLoss,
    MemoryLoss,
)
from .memory import MemoryBank
from .neck import BNNeck
from .preprocessor import ReIDDataPreprocessor
from .reid_model import ReIDModel
from .spgan import SPGAN

__all__ = [
    'SPGAN',
    'BNNeck',
    'BatchAugment',
    'BatchColour',
    'BatchCrop',
    'BatchErase',
    'BatchFlip',
    'BatchHardTripletLoss',
    'BatchStripe',
    'CameraProxyLoss',
    'IdentityLoss',
    'LooseTightContrastiveLoss',
    'MemoryBank',
    'MemoryLoss',
    'OSNet',
    'ReIDDataPreprocessor',
    'ReIDHead',
    'ReIDModel',
    'ReIDResNet',
    'ReIDViT',
    'TimmBackbone',
    'TrackerReID',
]
