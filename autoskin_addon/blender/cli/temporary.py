"""A temporary folder for a batch and its child processes, whose files go with it however they end."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...worker import RETRY_SECONDS

VARIABLES = ("TMPDIR", "TEMP", "TMP")


@contextmanager
def private_temporary_folder() -> Iterator[Path]:
    before = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    folder = Path(tempfile.mkdtemp(prefix="autoskin-"))
    os.environ.update(dict.fromkeys(VARIABLES, str(folder)))
    shared, tempfile.tempdir = tempfile.tempdir, str(folder)  # a signal can come between making a folder and noting it
    try:
        yield folder
    finally:
        tempfile.tempdir = shared
        for name in VARIABLES:
            del os.environ[name]
        os.environ.update(before)
        _remove(folder)


def _remove(folder: Path) -> None:
    """The second Blender's own worker outlives it by a moment, and may add a file while the folder is emptied."""
    deadline = time.monotonic() + RETRY_SECONDS
    shutil.rmtree(folder, ignore_errors=True)
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.005)
        shutil.rmtree(folder, ignore_errors=True)
