"""Losses, each called as ``loss(features, targets)``."""

from .base import MemoryLoss
from .camera_proxy import CameraProxyLoss
from .identity import IdentityLoss
from .loose_tight import LooseTightContrastiveLoss
from .triplet import BatchHardTripletLoss

__all__ = [
    'BatchHardTripletLoss',
    'CameraProxyLoss',
    'IdentityLoss',
    'LooseTightContrastiveLoss',
    'MemoryLoss',
]
