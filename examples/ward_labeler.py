"""A labeler of one's own: features in, ``PseudoLabels`` out."""

from typing import Any

from sklearn.cluster import AgglomerativeClustering
from torch import Tensor

from mmreid_ltcr.clustering import PseudoLabels
from mmreid_ltcr.registry import LABELERS


@LABELERS.register_module()
class WardLabeler:
    def __init__(self, clusters: int) -> None:
        self.clusters = clusters

    def __call__(self, features: Tensor, camera_ids: Any, correction: Any) -> PseudoLabels:
        ward = AgglomerativeClustering(self.clusters)
        return PseudoLabels(ward.fit_predict(features.cpu().numpy()))
