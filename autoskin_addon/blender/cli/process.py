"""Starts and ends `blender -c autoskin` quickly. For one small file that is most of the time it takes."""

import atexit
import importlib
import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from ...worker import worker
from .suffixes import GLTF

COMMAND = "autoskin"


def is_command() -> bool:
    """Whether this Blender was started only to run the command."""
    return any(flag in ("-c", "--command") and name == COMMAND for flag, name in pairwise(sys.argv))


def start_worker_early() -> None:
    """A single glTF file is skinned from this Blender. Its worker can import numpy while the add-on does."""
    if is_command() and any(argument.lower().endswith(GLTF) for argument in sys.argv):
        worker.prepare(importlib.import_module, f"{str(__package__).removesuffix('.blender.cli')}.core.pipeline")


def exit_now(code: int, session_folder: Path) -> NoReturn:
    """Blender would first free its data piece by piece, which the system does at once."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    if session_folder.name.startswith("blender_"):  # if Blender could make no folder, it names the shared one
        shutil.rmtree(session_folder, ignore_errors=True)
    os._exit(code)
