"""Backbones: OSNet, and others built on timm."""

from .base import Backbone
from .osnet import OSNet
from .resnet import ReIDResNet
from .timm_backbone import TimmBackbone
from .vit import ReIDViT

__all__ = ['Backbone', 'OSNet', 'ReIDResNet', 'ReIDViT', 'TimmBackbone']
