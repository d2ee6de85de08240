"""ONNX Runtime, and the GPU that it can use: through CUDA in a build that has it, and otherwise through WebGPU."""

import functools
import os
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ..errors import AutoSkinError, describe_import_error
from ..geometry import kernels

CUDA = "CUDAExecutionProvider"
MOST_THREADS = 8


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


def open_on_cpu(model: bytes) -> Any:
    return runtime().InferenceSession(model, session_options(), ["CPUExecutionProvider"])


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


def session_options() -> Any:
    options = runtime().SessionOptions()
    options.intra_op_num_threads = min(kernels.threads(), MOST_THREADS)  # left to itself, it would take every core
    options.enable_mem_pattern = False  # planned for one input size, and every character has another
    # Spinning threads would take the cores from what runs beside the network, and after it.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options
