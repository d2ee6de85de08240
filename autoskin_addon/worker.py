"""A warm child process that runs functions of this package.

It keeps the window alive, makes cancelling immediate, and keeps a native crash away from unsaved work.
Requests and replies are files in a private folder, because Blender allows no threads and Windows pipes
cannot be polled. The pipe only wakes the child, and ends it when the parent dies.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .core.errors import NEEDS, NO_MEMORY, AutoSkinError

# The package's name depends on the repository that it is installed in, and pickles refer to it.
_BOOTSTRAP = """
import importlib, sys, types
package, folder, *sys.path[:] = sys.argv[1:]
for depth in range(package.count(".") + 1):
    name = package.rsplit(".", depth)[0]
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [] if depth else [folder]
importlib.import_module(package + ".worker").serve()
"""
STARTING = "Starting"
MISSING_DLL = 0xC0000135  # an exit code on Windows
PREPARE = b"\0"  # starts no path


class WorkerDiedError(AutoSkinError):
    def __init__(self, code: int | None, stage: str) -> None:
        cause = f". {NEEDS}" if code == MISSING_DLL else ", perhaps for lack of memory."
        super().__init__(f"The background process ended early (code {code}){cause}")
        self.stage = stage


def python_command() -> list[str]:
    return [sys.executable, "-I", "-c", _BOOTSTRAP, str(__package__), str(Path(__file__).parent), *sys.path]


class Worker:
    """Runs one call at a time. The function also gets `progress`, to call with a fraction and a stage."""

    def __init__(self, command: Callable[[], Sequence[str]] = python_command) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    @property
    def busy(self) -> bool:
        return self._folder is not None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # The matrices are small, and idle BLAS threads would spin on the cores that the kernels need.
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._process = subprocess.Popen(
                self._command(),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return self._process

    def submit(self, function: Callable[..., Any], *arguments: Any) -> None:
        if self.busy:
            raise AutoSkinError("Auto Skin is already working. Wait for it, or press Esc to cancel it.")
        pipe = self.start().stdin
        assert pipe
        try:
            self._folder = tempfile.TemporaryDirectory(prefix="autoskin-", ignore_cleanup_errors=True)
            _put(self._file("request"), (function, arguments))
            pipe.write(os.fsencode(self._folder.name) + b"\n")
        except MemoryError:
            self.stop()
            raise
        except OSError as error:
            self.stop()
            raise AutoSkinError(f"The work could not be handed over ({error}). Check the temporary folder.") from error

    def prepare(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Runs a small call for what it loads. Its answer is dropped, and the next call queues behind it."""
        pipe = self.start().stdin
        assert pipe
        with suppress(OSError):
            pipe.write(PREPARE + pickle.dumps((function, arguments)).hex().encode() + b"\n")

    def progress(self) -> tuple[float, str]:
        path = self._file("progress")
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        fraction, _, stage = (lines[-1] if lines else f"0 {STARTING}").partition(" ")
        return float(fraction), stage

    def done(self) -> bool:
        return self._process is None or self._process.poll() is not None or self._file("reply").exists()

    def result(self) -> Any:
        """Waits for the call to end."""
        try:
            while not self.done():
                time.sleep(0.001)
            if not self._file("reply").exists():
                raise WorkerDiedError(self._process.returncode if self._process else None, self.progress()[1])
            error, value = pickle.loads(self._file("reply").read_bytes())
        except BaseException:
            self.stop()
            raise
        self._forget_call()
        if error == NO_MEMORY:
            self.stop()  # which gives back all that it holds
        if error:
            print(value or "", end="", file=sys.stderr)  # on Windows the child has no console to print to
            raise AutoSkinError(error)
        return value

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.submit(function, *arguments)
        return self.result()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
        self._forget_call()

    def _file(self, name: str) -> Path:
        assert self._folder
        return Path(self._folder.name, name)

    def _forget_call(self) -> None:
        if self._folder:
            self._folder.cleanup()
            self._folder = None


def serve() -> None:
    for line in sys.stdin.buffer:
        if line.startswith(PREPARE):
            with suppress(Exception):  # the call that needs it will meet the same error, and report it
                function, arguments = pickle.loads(bytes.fromhex(line.removeprefix(PREPARE).decode()))
                function(*arguments)
        else:
            folder = Path(os.fsdecode(line.rstrip(b"\n")))
            _put(folder / "reply", _answer(folder))


def _answer(folder: Path) -> tuple[str, Any]:
    def progress(fraction: float, stage: str) -> None:
        with (folder / "progress").open("a") as log:
            print(fraction, stage, file=log)

    try:
        function, arguments = pickle.loads((folder / "request").read_bytes())
        return "", function(*arguments, progress=progress)
    except AutoSkinError as error:
        return str(error), None
    except MemoryError:
        return NO_MEMORY, None
    except Exception as error:
        return f"Auto Skin hit a fault of its own ({error!r}). The console has the details.", traceback.format_exc()


def _put(path: Path, value: Any) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    partial.replace(path)
