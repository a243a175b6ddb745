"""Puts the configs, two tools and the model index where mmengine and mim look for them."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        shutil.rmtree(target := Path(self.build_lib, 'mmreid_ltcr', '.mim'), ignore_errors=True)
        shutil.copytree('configs', target / 'configs')
        (target / 'tools').mkdir()
        for file in ('model-index.yml', 'tools/train.py', 'tools/test.py'):
            shutil.copy(file, target / file)


setup(cmdclass={'build_py': BuildWithConfigs})
