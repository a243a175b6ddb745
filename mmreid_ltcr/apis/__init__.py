"""What the commands do, as Python functions."""

from .config import load_config
from .export import export_onnx
from .inferencer import ReIDInferencer
from .recipe import config_for_images
from .report import write_report
from .run import test, train
from .stages import run_stages
from .translate import translate
from .use import cluster_to_folder, embed_to_file, embeddings_of, score_images, threshold_from_pairs

__all__ = [
    'ReIDInferencer',
    'cluster_to_folder',
    'config_for_images',
    'embed_to_file',
    'embeddings_of',
    'export_onnx',
    'load_config',
    'run_stages',
    'score_images',
    'test',
    'threshold_from_pairs',
    'train',
    'translate',
    'write_report',
]
