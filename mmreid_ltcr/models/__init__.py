"""The Re-ID model and its parts."""

from .augment import BatchAugment, BatchCrop, BatchErase, BatchFlip
from .backbones import ReIDResNet, ReIDViT, TimmBackbone
from .head import ReIDHead
from .losses import BatchHardTripletLoss, IdentityLoss, LooseTightContrastiveLoss, MemoryLoss
from .memory import MemoryBank
from .neck import BNNeck
from .preprocessor import ReIDDataPreprocessor
from .reid_model import ReIDModel

__all__ = [
    'BNNeck',
    'BatchAugment',
    'BatchCrop',
    'BatchErase',
    'BatchFlip',
    'BatchHardTripletLoss',
    'IdentityLoss',
    'LooseTightContrastiveLoss',
    'MemoryBank',
    'MemoryLoss',
    'ReIDDataPreprocessor',
    'ReIDHead',
    'ReIDModel',
    'ReIDResNet',
    'ReIDViT',
    'TimmBackbone',
]
