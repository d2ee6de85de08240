"""ONNX Runtime, and the GPU that it can use: through CUDA in a build that has it, and otherwise through WebGPU."""

import functools
import os
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ..errors import AutoSkinError, describe_import_error

CUDA = "CUDAExecutionProvider"


@dataclass(frozen=True)
class Gpu:
    name: str
    webgpu_device: Any = None


@functools.cache
def runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    try:
        import onnxruntime
        import onnxruntime.capi  # a removal can leave the empty folder, which imports
    except ImportError as error:
        raise AutoSkinError(describe_import_error(error)) from error

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


@functools.cache
def find_gpu() -> Gpu | None:
    if CUDA in runtime().get_available_providers():
        runtime().preload_dlls()
        return Gpu("CUDA")
    if not find_spec("onnxruntime_ep_webgpu"):  # the small downloads leave it out
        return None
    import onnxruntime_ep_webgpu as plugin

    runtime().register_execution_provider_library("webgpu", plugin.get_library_path())
    if not (found := [device for device in runtime().get_ep_devices() if device.ep_name == plugin.get_ep_name()]):
        return None
    name = found[0].device.metadata.get("Description") or found[0].device.vendor
    # Among several, the provider picks for itself, and does not say which.
    return Gpu(name if name and len(found) == 1 else "WebGPU", found[0])


def open_on_cpu(model: bytes, threads: int) -> Any:
    return runtime().InferenceSession(model, session_options(threads), ["CPUExecutionProvider"])


def open_on_gpu(model: bytes, gpu: Gpu, options: Any = None) -> Any:
    options = options or session_options()
    if gpu.webgpu_device:
        options.add_provider_for_devices([gpu.webgpu_device], {})
        return runtime().InferenceSession(model, options, enable_fallback=False)
    # TF32 keeps 10 bits of a product, which would show in the weights.
    session = runtime().InferenceSession(model, options, [(CUDA, {"use_tf32": "0"})], enable_fallback=False)
    if CUDA not in session.get_providers():  # it falls to the CPU without raising
        raise OSError("CUDA 13 and cuDNN 9 could not be loaded")
    return session


def session_options(threads: int = 1) -> Any:
    options = runtime().SessionOptions()
    # Left to itself it gives each thread a core, so that none spins on the core of the one that it waits for.
    # But it would take every core of the machine, whatever this process may use.
    if threads != os.cpu_count():
        options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # planned for one input size, and every character has another
    # Threads left spinning after a run would take the cores from the kernels that follow.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options
