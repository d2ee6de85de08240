"""Runs the ONNX models, on the GPU where that is worth it."""

import functools
import threading
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import AutoSkinError
from ..geometry.arrays import Array
from ..models import FOLDER
from ..prior.distances import COARSE_GRID, FINE_GRID
from . import devices
from .gpu import GpuRunner

# A format names the inputs and their meaning; see docs/training.md. The newest is last.
SKINNING_FORMATS, GARMENT_FORMATS = ("skinning-2", "skinning-3"), ("garments-1",)
FORMAT_KEY, CANDIDATES_KEY, GRID_KEY = "autoskin_format", "autoskin_candidates", "autoskin_grid"
NETWORK_STAGE = "Running the network"
# With fewer input values than this the CPU needs about 10 ms, which is what starting the GPU's steps would take.
LEAST_GPU_JOB = 400_000
# The head of a last metadata entry, in protobuf, whose value is the length and CRC-32 of the bytes before it.
CHECKSUM_HEAD = b"\x72\x25\x0a\x11autoskin_checksum\x12\x10"
NO_MEMORY_WORDS = ("bad_alloc", "bad allocation", "Failed to allocate", "pthread_create failed")  # in its errors


@dataclass(frozen=True)
class Answer:
    values: Array
    device: str
    notes: list[str]


class Network:
    def __init__(self, path: Path, formats: tuple[str, ...]) -> None:
        self._path, model = path, path.read_bytes()
        devices.runtime()  # whose own errors are not the model's
        if not _is_intact(model):
            raise self._refusal("is damaged")
        try:
            self._cpu = devices.open_on_cpu(model)
            self.metadata: dict[str, str] = self._cpu.get_modelmeta().custom_metadata_map
            self._input_names = [entry.name for entry in self._cpu.get_inputs()]
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._blame(error, "is damaged or is not an ONNX model") from error
        self.format = self.metadata.get(FORMAT_KEY, "")
        if self.format not in formats:
            raise self._refusal(f"is not a {formats[0].partition('-')[0]} model for this version of Auto Skin")
        self._gpu, self._gpu_in_use = GpuRunner(path), threading.Lock()
        self._cpu_pace = np.inf  # the best seen, in seconds for each input value

    @property
    def candidate_count(self) -> int:
        if not self.metadata.get(CANDIDATES_KEY, "").isdecimal():
            raise self._refusal("is damaged")
        return int(self.metadata[CANDIDATES_KEY])

    @property
    def grid(self) -> int:
        """The one that its distances were measured on in training."""
        return COARSE_GRID if self.metadata.get(GRID_KEY) == str(COARSE_GRID) else FINE_GRID

    def run(self, inputs: dict[str, Array], device: str) -> Answer:
        """`device` is AUTO, GPU or CPU. A GPU that is missing or fails gives way to the CPU.

        AUTO never waits for the GPU. It is tried in the background, and gets the later jobs that it is quicker at.
        """
        if not inputs.keys() >= set(self._input_names):
            raise self._refusal("is damaged")
        inputs = {name: inputs[name] for name in self._input_names}
        size, gpu, on_cpu = sum(array.size for array in inputs.values()), self._gpu, None
        automatic = device == "AUTO" and size >= LEAST_GPU_JOB
        with self._gpu_in_use:
            if device == "GPU" or (automatic and gpu.beats(self._cpu_pace * size, size)):
                if not gpu.has_checked(size):  # drivers vary, and a wrong answer is silent
                    on_cpu = self._run_on_cpu(inputs, size)
                if (on_gpu := gpu.run(inputs, size, on_cpu)) is not None:
                    return Answer(on_gpu, f"GPU ({gpu.name})", [])
        if on_cpu is None:
            on_cpu = self._run_on_cpu(inputs, size)
        if automatic:
            with self._gpu_in_use:
                gpu.try_in_background(inputs, size, on_cpu)
        return Answer(on_cpu, "CPU", [gpu.failure] if device == "GPU" else [])

    def _run_on_cpu(self, inputs: dict[str, Array], size: int) -> Array:
        start = time.perf_counter()
        try:
            values = self._cpu.run(None, inputs)[0]
        except Exception as error:
            raise self._blame(error, "is damaged") from error
        self._cpu_pace = min(self._cpu_pace, (time.perf_counter() - start) / max(size, 1))
        if not np.isfinite(values).all() and all(np.isfinite(array).all() for array in inputs.values()):
            raise self._refusal("is damaged")
        return values

    def _blame(self, error: Exception, problem: str) -> Exception:
        out_of_memory = isinstance(error, MemoryError) or any(words in str(error) for words in NO_MEMORY_WORDS)
        return MemoryError() if out_of_memory else self._refusal(problem)

    def _refusal(self, problem: str) -> AutoSkinError:
        remedy = "Choose a model made by Auto Skin's training command, or clear the setting."
        shipped = self._path.parent == FOLDER
        return AutoSkinError(f'"{self._path}" {problem}. {"Install Auto Skin again." if shipped else remedy}')


def with_checksum(model: bytes) -> bytes:
    """Still an ONNX model. Damage to its parameters would otherwise give wrong weights that look valid."""
    return model + CHECKSUM_HEAD + b"%08x%08x" % (len(model), zlib.crc32(model))


def _is_intact(model: bytes) -> bool:
    """A model with no checksum passes, and so does one that another tool has saved at another length."""
    body, head, digits = model.rpartition(CHECKSUM_HEAD)
    return not head or not digits.startswith(b"%08x" % len(body)) or with_checksum(body) == model


def load_network(path: Path, formats: tuple[str, ...] = SKINNING_FORMATS) -> Network:
    if not path.is_file():
        raise AutoSkinError(f'The model file "{path}" does not exist. Choose another, or clear the setting.')
    return _cached_network(path, path.stat().st_mtime_ns, formats)


@functools.lru_cache(maxsize=6)
def _cached_network(path: Path, _modified: int, formats: tuple[str, ...]) -> Network:
    return Network(path, formats)
