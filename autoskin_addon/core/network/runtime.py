"""Runs the ONNX models, on the GPU where that is worth it."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import AutoSkinError
from ..geometry.arrays import Array
from . import devices

# A format names the inputs and their meaning; see docs/training.md. The newest is last.
SKINNING_FORMATS, GARMENT_FORMATS = ("skinning-2", "skinning-3"), ("garments-1",)
FORMAT_KEY, CANDIDATES_KEY = "autoskin_format", "autoskin_candidates"
NETWORK_STAGE = "Running the network"
# With fewer input values than this the CPU needs about 10 ms, which is what starting the GPU's steps would take.
LEAST_GPU_JOB = 400_000


@dataclass(frozen=True)
class Answer:
    values: Array
    device: str
    notes: list[str]


class Network:
    def __init__(self, path: Path, formats: tuple[str, ...]) -> None:
        self._model, kind = path.read_bytes(), formats[0].partition("-")[0]
        remedy = "Choose a model made by Auto Skin's training command, or clear the setting."
        devices.runtime()  # whose own faults are not the model's
        try:
            self._cpu = devices.open_on_cpu(self._model)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise AutoSkinError(f'"{path}" is damaged or is not an ONNX model. {remedy}') from error
        self.metadata: dict[str, str] = self._cpu.get_modelmeta().custom_metadata_map
        self.format = self.metadata.get(FORMAT_KEY, "")
        if self.format not in formats:
            raise AutoSkinError(f'"{path}" is not a {kind} model for this version of Auto Skin. {remedy}')
        self._gpu: Any = None
        self._gpu_failure = ""

    @property
    def candidate_count(self) -> int:
        return int(self.metadata[CANDIDATES_KEY])

    def run(self, inputs: dict[str, Array], device: str) -> Answer:
        """`device` is AUTO, GPU or CPU. A GPU that is missing or fails gives way to the CPU, and the notes say why."""
        inputs, notes = {entry.name: inputs[entry.name] for entry in self._cpu.get_inputs()}, []
        if device == "GPU" or (device == "AUTO" and sum(array.size for array in inputs.values()) >= LEAST_GPU_JOB):
            try:
                if not self._gpu_failure and (gpu := devices.find_gpu()):
                    return Answer(self._run_on(gpu, inputs), f"GPU ({gpu.name})", [])
            except Exception as error:
                self._gpu, self._gpu_failure = None, " ".join(str(error).split())[:200] or type(error).__name__
            if self._gpu_failure:
                notes.append(f"The GPU failed, so the CPU did the work: {self._gpu_failure}")
            elif device == "GPU":
                notes.append("No usable GPU was found, so the CPU did the work.")
        return Answer(self._cpu.run(None, inputs)[0], "CPU", notes)

    def _run_on(self, gpu: devices.Gpu, inputs: dict[str, Array]) -> Array:
        if self._gpu:
            return self._gpu.run(None, inputs)[0]
        self._gpu = devices.open_on_gpu(self._model, gpu)
        # Drivers vary, and a wrong answer is silent, so the first one is checked.
        output, expected = (session.run(None, inputs)[0] for session in (self._gpu, self._cpu))
        if not np.allclose(output, expected, atol=0.02 * np.abs(expected).max()):
            raise ArithmeticError("its result differs from the CPU's")
        return output


def load_network(path: Path, formats: tuple[str, ...] = SKINNING_FORMATS) -> Network:
    if not path.is_file():
        raise AutoSkinError(f'The model file "{path}" does not exist. Choose another, or clear the setting.')
    return _cached_network(path, path.stat().st_mtime_ns, formats)


@functools.lru_cache(maxsize=3)
def _cached_network(path: Path, _modified: int, formats: tuple[str, ...]) -> Network:
    return Network(path, formats)
