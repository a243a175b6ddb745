_base_ = './duke_to_market1501.py'

train_dataloader = dict(dataset=dict(source=dict(type='Market1501'), target=dict(type='MSMT17')))
