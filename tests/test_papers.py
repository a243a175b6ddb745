"""The shipped configs hold the settings that each paper states."""

import pytest

from mmreid_ltcr.apis import load_config
from mmreid_ltcr.registry import DATASETS, LABELERS, MODELS
from tests.helpers import ROOT


def parts(name, loss):
    config = load_config(name)
    labeler = LABELERS.build(config.default_hooks.recluster.labeler)
    return config, labeler, MODELS.build(config.model.head.losses[loss])


def test_ltcr_as_its_paper_states_it():
    config, labeler, loss = parts('ltcr/vit_msmt17_luperson.py', 'contrast')
    sampler, images = config.train_dataloader.sampler, config.train_dataloader.dataset.dataset
    assert (sampler.identities, sampler.instances) == (32, 8)
    assert 'size' not in images
    assert config.model.backbone.img_size == (256, 128)
    assert DATASETS.get(images.type).__name__ == 'MSMT17'
    optimizer = config.optim_wrapper.optimizer
    assert (optimizer.type, optimizer.lr, optimizer.weight_decay) == ('SGD', 3.5e-4, 5e-4)
    assert config.param_scheduler == {'type': 'StepLR', 'step_size': 20, 'gamma': 0.1}
    assert config.train_cfg.max_epochs == 50
    assert (labeler.radii, labeler.tight_eps, labeler.min_samples) == ((0.7,), 0.55, 4)
    assert (labeler.k1, labeler.silhouette_ks) == (30, [30, 60, 90])
    assert (labeler.correct, labeler.correction_base, labeler.split_parts) == (True, 200, 3)
    assert (loss.beta, loss.regularise, loss.weighted_centroids) == (4, True, True)
    assert (loss.loose.momentum, loss.loose.rule) == (0.1, 'mean')
    assert {'correction', 'memory'} <= config.default_hooks.keys()


@pytest.mark.parametrize(
    'file', sorted(ROOT.glob('configs/*/vit_*.py')), ids=lambda f: f'{f.parent.name}-{f.stem}'
)
def test_the_papers_sgd_goes_only_with_the_papers_weights(file):
    config = load_config(file)
    recipe = config.optim_wrapper.optimizer.type, config.model.backbone.drop_path_rate
    assert recipe == (('AdamW', 0.1) if 'dino' in config.model.backbone.weights else ('SGD', 0.3))


@pytest.mark.parametrize(
    'file', sorted(ROOT.glob('configs/ltcr/ablations/*.py')), ids=lambda f: f.stem
)
def test_an_ablation_of_table_2_changes_only_what_it_names(file):
    base, *removed = file.stem.split('_no_')
    whole = {'regularisation', 'correction', 'weighting'}
    config, labeler, loss = parts(file, 'contrast')
    on = {'regularisation': loss.regularise, 'correction': labeler.correct}
    on['weighting'] = loss.weighted_centroids
    assert {name for name in on if on[name]} == whole - set(removed)
    paper, its_labeler, _ = parts(f'ltcr/{base}_luperson.py', 'contrast')
    assert config.model.backbone == paper.model.backbone
    assert (labeler.radii, labeler.tight_eps) == (its_labeler.radii, its_labeler.tight_eps)


@pytest.mark.parametrize('task', ['duke_to_market1501', 'market1501_to_duke'])
def test_smcc_as_its_paper_states_it(task):
    config, labeler, _ = parts(f'smcc/r50_{task}.py', 'triplet')
    assert list(config.model.head.losses) == ['triplet']
    assert (config.model.backbone.depth, set(config.stages)) == (50, {'spgan', 'source'})
    assert config.optim_wrapper.optimizer == {'type': 'SGD', 'lr': 6e-5, 'momentum': 0.9}
    assert config.train_cfg.max_epochs == 30
    assert config.train_dataloader.sampler.across_cameras is False
    assert (labeler.algorithm, labeler.weighted) == ('hdbscan', True)
    assert (labeler.credibility.idc_top, labeler.credibility.kcp_threshold) == (8, 0.7)
    for name in ('no_idc', 'no_idc_no_kcp'):
        _, labeler, _ = parts(f'smcc/ablations/r50_{task}_{name}.py', 'triplet')
        assert (labeler.credibility.idc_top, labeler.weighted) == (None, False)
