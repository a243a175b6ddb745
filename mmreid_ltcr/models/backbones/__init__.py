"""Backbones, all built on timm, and their pretrained weights."""

from .resnet import ReIDResNet
from .timm_backbone import TimmBackbone
from .vit import ReIDViT

__all__ = ['ReIDResNet', 'ReIDViT', 'TimmBackbone']
