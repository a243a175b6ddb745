# What a recipe needs to train on a user's crops, of which none has a label.
own = dict(
    images=dict(_delete_=True, type='ImageCollection', source='data/crops'),
    hooks=dict(
        logger=dict(interval=25),
        recluster=dict(scenes=2, stages=dict(hold_out=dict(type='HoldOut'))),
        forecast=dict(type='ForecastHook'),
        verdict=dict(type='VerdictHook'),
    ),
)
