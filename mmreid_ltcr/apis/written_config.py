"""The copy of its config that a run leaves in the work dir. It is the user's to edit and move."""

import hashlib
import logging
import os
import re
from itertools import count
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.logging import print_log

from ..errors import InputError
from ..storage.atomic import write_text


def _first_line(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]
    return f'# The config of a run ({digest}). Once you edit it, no run writes over it.\n'


def _is_untouched(file: Path) -> bool:
    first, _, text = file.read_text('utf-8', 'replace').partition('\n')
    return f'{first}\n' == _first_line(text)


def write_config(config: Config, name: str) -> None:
    """Write ``config`` into its work dir as ``name``, or beside an edited file of that name."""
    text, wanted = config.pretty_text, Path(config.work_dir, name).with_suffix('.py')
    files = (wanted.with_stem(wanted.stem + '_used' * times) for times in count())
    is_source = config.filename and wanted.resolve() == Path(config.filename).resolve()
    for file in files:
        if not file.exists() or (_is_untouched(file) and not (is_source and file == wanted)):
            break
    if file != wanted and not is_source:
        message = f'{wanted} has been edited, and stays. To train by it, pass it to `train`.'
        print_log(f'{message} This run follows {file.name}.', 'current', logging.WARNING)
    write_text(file, _first_line(text) + text)


def last_written(work_dir: Path) -> str:
    """The text of the config that the work dir's last run followed."""
    if not (files := list(work_dir.glob('*.py'))):
        raise InputError(f'{work_dir} has lost its config.')
    last = max(files, key=lambda file: (_is_untouched(file), file.stat().st_mtime))
    return last.read_text('utf-8', 'replace')


def _rebased(value: Any, old: str, new: Path) -> Any:
    if isinstance(value, dict):
        return {key: _rebased(inner, old, new) for key, inner in value.items()}
    if not isinstance(value, str):
        return value
    path = Path(value)
    if re.fullmatch(r'training_images_\w+\.csv', path.name) and (new / path.name).is_file():
        return str(new / path.name)
    if path.is_relative_to(old) and (inside := new / path.relative_to(old)).exists():
        return str(inside) if os.sep in value else value
    return value


def follow_work_dir(config: Config, file: Path) -> None:
    """If a run wrote ``file``, point ``config`` at the folder where the file is now.

    A ``work_dir`` that no log beside the file knows is the user's own choice, and stays.
    """
    folder, old = file.absolute().parent, config.get('work_dir')
    logs = (log.read_text('utf-8', 'replace') for log in folder.glob('*/vis_data/config.py'))
    written = f'work_dir = {old!r}' in file.read_text('utf-8', 'replace')
    if old and (_is_untouched(file) or (written and any(f'work_dir = {old!r}' in t for t in logs))):
        for key, value in config.to_dict().items():
            if (moved := _rebased(value, old, folder)) != value:
                config[key] = moved
        config.work_dir = str(folder)
