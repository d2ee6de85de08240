"""What the tests run in a worker."""

import sys
import time

from autoskin_addon.worker import Worker


def wait(progress):
    progress(0.5, "Waiting")
    time.sleep(60)


def zeros(count, progress):
    progress(0.5, "Counting")
    return bytes(count)


def load_runtime(state, progress):
    from autoskin_addon.core.network import devices

    if state == "removed":
        sys.modules["onnxruntime"] = None
    return devices.runtime().__version__


def be_a_parent():
    worker = Worker()
    print(worker.start().pid, flush=True)
    worker.call(wait)
