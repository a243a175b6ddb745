default_scope = 'mmreid_ltcr'

# Hooks are named, so that a config or --cfg-options can change one, or remove it with None.
default_hooks = dict(
    setup_check=dict(type='SetupCheckHook'),
    runtime_info=dict(type='DeferredInfoHook'),
    seed=dict(type='EpochSeedHook'),
    sync_buffers=dict(type='SyncBuffersHook'),
    logger=dict(type='LoggerHook', interval=50),
    checkpoint=dict(type='ReIDCheckpointHook', interval=1, max_keep_ckpts=3),
    final_metrics=dict(type='FinalMetricsHook'),
)
log_processor = dict(window_size=50)
model_wrapper_cfg = dict(type='mmreid_ltcr.ReIDDataParallel')
env_cfg = dict(cudnn_benchmark=True, mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0))
randomness = dict(seed=0)
load_from = None
resume = False
