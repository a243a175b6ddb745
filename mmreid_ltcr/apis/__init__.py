"""What the commands do, as Python functions. Each loads when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .config import load_config
    from .embedding_files import embed_to_file, embeddings_of
    from .export import export_onnx
    from .extraction import extract_crops
    from .gallery import Gallery
    from .identities import cluster_to_folder
    from .inferencer import ReIDInferencer
    from .recipe import config_for_images
    from .report import write_report
    from .scoring import score_images, stored_threshold, threshold_from_pairs
    from .stages import run_stages
    from .summary import summarise_runs
    from .training import test, train
    from .translation import translate

_MODULES = {
    'config': ('load_config',),
    'embedding_files': ('embed_to_file', 'embeddings_of'),
    'export': ('export_onnx',),
    'extraction': ('extract_crops',),
    'gallery': ('Gallery',),
    'identities': ('cluster_to_folder',),
    'inferencer': ('ReIDInferencer',),
    'recipe': ('config_for_images',),
    'report': ('write_report',),
    'scoring': ('score_images', 'stored_threshold', 'threshold_from_pairs'),
    'stages': ('run_stages',),
    'summary': ('summarise_runs',),
    'training': ('test', 'train'),
    'translation': ('translate',),
}
__all__ = [
    'Gallery',
    'ReIDInferencer',
    'cluster_to_folder',
    'config_for_images',
    'embed_to_file',
    'embeddings_of',
    'export_onnx',
    'extract_crops',
    'load_config',
    'run_stages',
    'score_images',
    'stored_threshold',
    'summarise_runs',
    'test',
    'threshold_from_pairs',
    'train',
    'translate',
    'write_report',
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f'.{module}', __name__), name)
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
