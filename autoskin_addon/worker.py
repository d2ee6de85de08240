"""A warm child process that runs functions of this package.

It keeps the window alive, makes cancelling immediate, and keeps a native crash away from unsaved work.
Requests and replies are files in a private folder, because Blender allows no threads and Windows pipes
cannot be polled. One pipe wakes the child, and ends it when the parent dies. Off Windows another wakes the parent.
"""

import os
import pickle
import queue
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple, NoReturn, TypeVar

from .core.errors import NO_MEMORY, AutoSkinError, describe_exit, describe_import_error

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
_ENVIRONMENT = {
    # The matrices are small, and idle BLAS threads would spin on the cores that the kernels need.
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would give each freed array back to the system, and fault its pages in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
STARTING = "Starting"
# A line on the pipe starts with one of these: a call's folder, the word that its request is whole, or a small call.
FOLDER, RUN, PREPARE = b"F", b"R", b"P"
CANNOT_REPLY = 74  # an exit code: EX_IOERR
RETRY_SECONDS = 2.0
LOW_PRIORITY = 19  # niceness

T = TypeVar("T")


class WorkerDiedError(AutoSkinError):
    def __init__(self, code: int | None, stage: str) -> None:
        shown = hex(code) if code and code > 255 else code  # as Windows lists them
        super().__init__(f"The background process ended early (code {shown}). {describe_exit(code)}")
        self.stage = stage


class Reply(NamedTuple):
    value: Any = None
    error: str = ""
    details: str = ""
    needs_restart: bool = False


def python_command() -> list[str]:
    return [sys.executable, "-I", "-c", _BOOTSTRAP, str(__package__), str(Path(__file__).parent), *sys.path]


class Worker:
    """Runs one call at a time. The function also gets `progress`, to call with a fraction and a stage.

    An unobtrusive worker has a low priority, and keeps what GPU drivers print off the console.
    """

    def __init__(self, command: Callable[[], Sequence[str]] = python_command, unobtrusive: bool = False) -> None:
        self._command, self._unobtrusive = command, unobtrusive
        self._process: subprocess.Popen[bytes] | None = None
        self._folder: Path | None = None

    @property
    def busy(self) -> bool:
        return self._folder is not None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            flags = 0
            if sys.platform == "win32":
                flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS * self._unobtrusive
            self._process = subprocess.Popen(
                self._command(),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL if sys.platform == "win32" else subprocess.PIPE,
                stderr=subprocess.DEVNULL if self._unobtrusive else None,
                env=os.environ | _ENVIRONMENT,
                creationflags=flags,
                # A signal to the parent's group must leave the child alive to clear up.
                process_group=None if sys.platform == "win32" else 0,
            )
            if self._unobtrusive and sys.platform != "win32":
                with suppress(PermissionError):  # it is lower already
                    os.setpriority(os.PRIO_PROCESS, self._process.pid, LOW_PRIORITY)
        return self._process

    def submit(self, function: Callable[..., Any], *arguments: Any) -> None:
        if self.busy:
            raise AutoSkinError("Auto Skin is already working. Wait for it, or press Esc to cancel it.")
        self.start()
        try:
            self._folder = Path(tempfile.mkdtemp(prefix="autoskin-"))
            self._send(FOLDER + os.fsencode(self._folder))
            _put(self._file("request"), (function, arguments))
            self._send(RUN)
        except BaseException as error:
            self.stop()
            if isinstance(error, OSError):
                raise _temporary_folder_error() from error
            raise

    def prepare(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Runs a small call for what it loads. Its answer is dropped, and the next call queues behind it."""
        self.start()
        self._send(PREPARE + pickle.dumps((function, arguments)).hex().encode())

    def progress(self) -> tuple[float, str]:
        lines = []
        with suppress(OSError):
            lines = self._file("progress").read_text().split("\n")[:-1]
        fraction, _, stage = (lines[-1] if lines else f"0 {STARTING}").partition(" ")
        return float(fraction), stage

    def done(self) -> bool:
        return self._process is None or self._process.poll() is not None or _patiently(self._file("reply").exists)

    def result(self) -> Any:
        """Waits for the call to end."""
        try:
            self._wait()
            try:
                reply = pickle.loads(_patiently(self._file("reply").read_bytes))
            except FileNotFoundError:
                code = self._process.returncode if self._process else None
                died = WorkerDiedError(code, self.progress()[1])
                raise _temporary_folder_error() if code == CANNOT_REPLY else died from None
        except BaseException:
            self.stop()
            raise
        self._forget_call()
        if reply.needs_restart:
            self.stop()
        if reply.error:
            print(reply.details, end="", file=sys.stderr)  # on Windows the child has no console to print to
            raise AutoSkinError(reply.error)
        return reply.value

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self.submit(function, *arguments)
        return self.result()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
        self._forget_call()

    def _wait(self) -> None:
        """Looking for the reply often would take a core from the child, so it rings where it can."""
        start, bell = time.monotonic(), self._process and self._process.stdout
        while True:
            done = self.done()
            rang = bell and _rings(bell, 0 if done else 100)
            if done:
                return
            if not rang:
                time.sleep(0.001 + min(0.01 * (time.monotonic() - start), 0.02))

    def _send(self, line: bytes) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # the child has died, which `result` reports
            self._process.stdin.write(line + b"\n")

    def _file(self, name: str) -> Path:
        assert self._folder
        return self._folder / name

    def _forget_call(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None


worker = Worker()  # the one that clicks and batches share


class _Child:
    """Calls run on the main thread, as bpy needs. A second thread watches the pipe."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writing = threading.RLock()

    def serve(self) -> NoReturn:
        # Windows deadlocks on loading some libraries while a thread reads the standard input, so it moves aside.
        pipe = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        bell = os.dup(1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        threading.Thread(target=self._listen, args=(pipe,), daemon=True).start()
        while True:
            line = self._lines.get()
            if line.startswith(PREPARE):
                with suppress(Exception):  # the call that needs it will meet the same error, and report it
                    function, arguments = pickle.loads(bytes.fromhex(line.removeprefix(PREPARE).decode()))
                    function(*arguments)
            else:
                self._reply()
                with suppress(OSError):  # the parent has gone, which `_listen` finds
                    os.write(bell, b"!")

    def _listen(self, pipe: BinaryIO) -> NoReturn:
        for line in pipe:
            if line.startswith(FOLDER):
                self._folder = Path(os.fsdecode(line[len(FOLDER) : -1]))
            else:
                self._lines.put(line)
        self._clear_up()
        os._exit(0)

    def _on_signal(self, number: int, _frame: object) -> None:
        self._clear_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _clear_up(self) -> None:
        self._writing.acquire()  # for good
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _reply(self) -> None:
        folder = self._folder
        assert folder
        reply = self._answer(folder)
        with self._writing:
            try:
                try:
                    (folder / "request").unlink(missing_ok=True)  # which makes room
                    _put(folder / "reply", reply)
                except MemoryError:
                    _put(folder / "reply", Reply(error=NO_MEMORY, needs_restart=True))
            except OSError:
                os._exit(CANNOT_REPLY)

    def _answer(self, folder: Path) -> Reply:
        def progress(fraction: float, stage: str) -> None:
            with self._writing, suppress(OSError), (folder / "progress").open("a") as log:
                print(fraction, stage, file=log)

        try:
            function, arguments = pickle.loads(_patiently((folder / "request").read_bytes))
            return Reply(function(*arguments, progress=progress))
        except AutoSkinError as error:
            return Reply(error=str(error), needs_restart=isinstance(error.__cause__, ImportError))
        except ImportError as error:
            return Reply(error=describe_import_error(error), needs_restart=True)
        except MemoryError:
            return Reply(error=NO_MEMORY, needs_restart=True)  # which gives back all that it holds
        except Exception as error:
            return Reply(
                error=f"Internal error ({error!r}). The console has the details.", details=traceback.format_exc()
            )


def serve() -> NoReturn:
    _Child().serve()


def _rings(bell: IO[bytes], milliseconds: int) -> bool:
    listener = select.poll()
    listener.register(bell, select.POLLIN)
    return bool(listener.poll(milliseconds) and bell.read(4096))


def _temporary_folder_error() -> AutoSkinError:
    folder = f' "{tempfile.tempdir}"' if tempfile.tempdir else ""
    return AutoSkinError(f"The temporary folder{folder} is full or cannot be written. Free some space on its disk.")


def _put(path: Path, value: Any) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    _patiently(lambda: partial.replace(path))


def _patiently(action: Callable[[], T]) -> T:
    """Windows refuses a file for a moment while it is being renamed, or scanned for viruses."""
    deadline = time.monotonic() + RETRY_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.005)
    return action()
