"""The worker names the real cause of a failure, and leaves nothing behind."""

import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import worker_calls

from autoskin_addon.core import errors
from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.worker import Worker

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses its signals, limits and /proc")


@pytest.fixture
def worker(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield (worker := Worker())
    worker.stop()
    assert not list(tmp_path.iterdir())


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


@on_linux
@pytest.mark.parametrize(("name", "cause"), [("SIGKILL", "killed"), ("SIGTERM", "stopped"), ("SIGSEGV", "crashed")])
def test_an_early_end_is_named(worker, name, cause):
    worker.submit(worker_calls.wait)
    assert wait_until(lambda: worker.progress()[1] == "Waiting")
    worker.start().send_signal(getattr(signal, name))
    with pytest.raises(AutoSkinError, match=f"ended early.*{cause}"):
        worker.result()
    assert worker.call(worker_calls.zeros, 3) == bytes(3)


@on_linux
def test_no_room_for_the_reply_is_not_called_lack_of_memory(worker, tmp_path):
    import resource

    resource.prlimit(worker.start().pid, resource.RLIMIT_FSIZE, (0, 0))
    with pytest.raises(AutoSkinError, match=f'temporary folder "{tmp_path}" is full'):
        worker.call(worker_calls.zeros, 1000)


def test_no_temporary_folder_for_the_request(worker, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(AutoSkinError, match=r"temporary folder .* cannot be written"):
        worker.call(worker_calls.zeros, 1)
    assert not worker.busy


def test_a_reply_that_is_refused_for_a_moment_is_read_again(worker, monkeypatch):
    read, refusals = Path.read_bytes, [PermissionError()] * 3

    def refusing(path):
        if refusals:
            raise refusals.pop()
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", refusing)
    assert (worker.call(worker_calls.zeros, 2), refusals) == (bytes(2), [])


def test_a_package_that_was_removed_is_named_and_found_again(worker):
    with pytest.raises(AutoSkinError, match=r"ONNX Runtime is missing.*disabling or removing another"):
        worker.call(worker_calls.load_runtime, "removed")
    assert worker.call(worker_calls.load_runtime, "present")


@on_linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_busy_worker_ends_with_its_parent_and_clears_up(tmp_path, name):
    script = f"import sys; sys.path[:] = {sys.path!r}; import worker_calls; worker_calls.be_a_parent()"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    parent = subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, process_group=0)
    status = Path(f"/proc/{int(parent.stdout.readline())}/status")
    assert wait_until(lambda: list(tmp_path.glob("*/progress")))
    os.killpg(parent.pid, getattr(signal, name))
    parent.communicate()

    def has_ended():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    assert wait_until(has_ended)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("version", "words"), [(None, "missing"), ((14, 29), "too old (14.29)"), ((14, 44), "")])
def test_an_old_visual_cpp_runtime_is_known(tmp_path, version, words):
    library = tmp_path / "msvcp140.dll"
    if version:
        library.write_bytes(b"MZ" + struct.pack("<IIHH", 0xFEEF04BD, 0x10000, *version[::-1]) + bytes(40))
    problem = errors.check_visual_cpp(library)
    assert words in problem and bool(problem) == bool(words)
