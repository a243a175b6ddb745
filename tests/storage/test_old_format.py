import argparse
import os

import numpy as np
import pytest
import torch

from mmreid_ltcr import InputError
from mmreid_ltcr.storage.checkpoint import read_tensor_file


def saved(content, tmp_path):
    torch.save(content, file := tmp_path / 'old.pth', _use_new_zipfile_serialization=False)
    return file


def test_tensors_come_back_as_saved_beside_other_objects(tmp_path):
    matrix = torch.randn(4, 6)
    tensors = torch.nn.BatchNorm1d(3).state_dict(keep_vars=True)
    tensors |= {'whole': matrix, 'view': matrix.T[2:], 'half': matrix.half(), 'none': torch.ones(0)}
    extras = {'rank1': np.float32(0.9), 'args': argparse.Namespace(lr=1), 'epoch': 3}
    found = read_tensor_file(saved({'state_dict': tensors, **extras}, tmp_path))
    torch.testing.assert_close(found['state_dict'], dict(tensors), rtol=0, atol=0)
    assert found['epoch'] == 3


def test_nothing_that_the_file_names_is_called(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / 'made'),)

    found = read_tensor_file(saved({'weight': torch.ones(2), 'extra': MakesAFolder()}, tmp_path))
    assert found['weight'].tolist() == [1, 1]
    assert not (tmp_path / 'made').exists()


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    file = saved({'weight': torch.ones(5)}, tmp_path)
    whole = file.read_bytes()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match='truncated'):
            read_tensor_file(file)
