"""Runs ONNX models, on the GPU where there is one."""

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .errors import AutoSkinError
from .kernels import usable_cores

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "skinning.onnx"
MODEL_FORMAT = "skinning-1"  # names the inputs and their meaning; see docs/training.md
FORMAT_KEY, CANDIDATES_KEY = "autoskin_format", "autoskin_candidates"


class Network:
    """`device` is AUTO, GPU or CPU. A GPU that is missing or fails gives way to the CPU; `notes` then says why."""

    def __init__(self, path: Path, device: str) -> None:
        self.device_name = "CPU"
        self.notes: list[str] = []
        self._sessions, self._gpu_proved = [_open_on_cpu(path)], False
        self.metadata: dict[str, str] = self._sessions[0].get_modelmeta().custom_metadata_map
        self.candidate_count = int(self.metadata[CANDIDATES_KEY])
        if device == "CPU":
            return
        try:
            if gpu := find_gpu():
                self._sessions.append(open_on_gpu(path, gpu))
                self.device_name = f"GPU ({gpu.device.metadata.get('Description') or gpu.device.vendor or 'WebGPU'})"
            elif device == "GPU":
                self.notes.append("No usable GPU was found, so the CPU did the work.")
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            self._give_up_gpu(error)

    def run(self, inputs: dict[str, Array]) -> Array:
        cpu, *gpus = self._sessions
        inputs = {entry.name: inputs[entry.name] for entry in cpu.get_inputs()}
        for gpu in gpus:
            try:
                output = gpu.run(None, inputs)[0]
                # Drivers vary, and a wrong answer is silent, so the first one is checked.
                if not (self._gpu_proved or np.allclose(output, cpu.run(None, inputs)[0], atol=0.02)):
                    raise ArithmeticError("its result differs from the CPU's")
                self._gpu_proved = True
                return output
            except Exception as error:
                self._give_up_gpu(error)
        return cpu.run(None, inputs)[0]

    def _give_up_gpu(self, error: Exception) -> None:
        del self._sessions[1:]
        self.device_name = "CPU"
        self.notes.append(f"The GPU failed, so the CPU did the work: {' '.join(str(error).split())[:200]}")


def load_network(path: Path, device: str) -> Network:
    if not path.is_file():
        raise AutoSkinError(f'The model file "{path}" does not exist. Choose another, or clear the setting.')
    return _cached_network(path, path.stat().st_mtime_ns, device)


@functools.lru_cache(maxsize=2)
def _cached_network(path: Path, _modified: int, device: str) -> Network:
    return Network(path, device)


@functools.cache
def runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


@functools.cache
def find_gpu() -> Any:
    import onnxruntime_ep_webgpu as plugin

    runtime().register_execution_provider_library("webgpu", plugin.get_library_path())
    return next((device for device in runtime().get_ep_devices() if device.ep_name == plugin.get_ep_name()), None)


def open_on_gpu(path: Path, gpu: Any, options: Any = None) -> Any:
    options = options or _options()
    options.add_provider_for_devices([gpu], {})
    return runtime().InferenceSession(path.read_bytes(), options, enable_fallback=False)


def _open_on_cpu(path: Path) -> Any:
    remedy = "Choose a model made by Auto Skin's training command, or clear the setting."
    try:
        session = runtime().InferenceSession(path.read_bytes(), _options(), ["CPUExecutionProvider"])
    except Exception as error:
        raise AutoSkinError(f'"{path}" is damaged or is not an ONNX model. {remedy}') from error
    if session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY) != MODEL_FORMAT:
        raise AutoSkinError(f'"{path}" is not a skinning model for this version of Auto Skin. {remedy}')
    return session


def _options() -> Any:
    options = runtime().SessionOptions()
    options.intra_op_num_threads = min(usable_cores(), 8)
    options.enable_mem_pattern = False  # planned for one input size, and every character has another
    # Threads left spinning after a run would take the cores from the kernels that follow.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options
