"""Runs a network on the GPU, in a process of its own.

A driver that is slow to start, or that crashes, then never holds up the CPU's work.
"""

import functools
import time
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...worker import Worker
from ..errors import AutoSkinError
from ..geometry.arrays import Array
from . import devices

TOLERANCE = 0.01  # of the largest output. Sound drivers agree with the CPU a thousand times better.
HANDOVER_SECONDS = 0.005  # to pass a job to the other process and get the answer back
# A check or a timing holds for jobs up to this many times as large as the one that it was made on.
REACH = 2
LEAST_GAIN = 1.25  # how many times as quick as the CPU it must be, which allows for noise in the timings
NO_GPU = "No usable GPU was found, so the CPU did the work."


class GpuAnswer(NamedTuple):
    values: Array
    name: str
    seconds: float


class GpuRunner:
    """Sizes are numbers of input values."""

    def __init__(self, model: Path) -> None:
        self.name = self.failure = ""
        self._model, self._worker = model, Worker(unobtrusive=True)
        self._checked_size = self._timed_size = 0
        self._seconds = np.inf
        self._trial: tuple[int, Array] | None = None  # the size and the CPU's answer of the job being tried
        weakref.finalize(self, self._worker.stop)

    def has_checked(self, size: int) -> bool:
        return size <= REACH * self._checked_size

    def beats(self, cpu_seconds: float, size: int) -> bool:
        """Whether it is warm, checked and quicker for a job of this size. Never waits."""
        if self._trial and self._worker.done():
            self._finish_trial()
        if self.failure or self._trial or not self.has_checked(size):
            return False
        if LEAST_GAIN * self._seconds * max(1, size / self._timed_size) < cpu_seconds:
            return True
        if size >= self._timed_size:  # it is of no use, so its memory is freed until a far larger job comes
            self._worker.stop()
            self._seconds = np.inf
        return False

    def try_in_background(self, inputs: dict[str, Array], size: int, expected: Array) -> None:
        """Warms the GPU on a job that the CPU has done, then times it on that job."""
        if not (self.failure or self._trial or self.has_checked(size)):
            try:
                self._worker.submit(_run, self._model, inputs, 2)
                self._trial = size, expected
            except (AutoSkinError, OSError) as error:
                self._fail(str(error))

    def run(self, inputs: dict[str, Array], size: int, expected: Array | None) -> Array | None:
        """Waits for the answer, and checks it against the CPU's if that is given. None if the GPU has failed."""
        if self._trial:
            self._finish_trial()
        if self.failure:
            return None
        start = time.perf_counter()
        self._worker.submit(_run, self._model, inputs, 1)
        answer = self._collect(size, expected)
        self._timed_size, self._seconds = size, time.perf_counter() - start
        return answer.values if answer else None

    def _finish_trial(self) -> None:
        assert self._trial
        (size, expected), self._trial = self._trial, None
        if answer := self._collect(size, expected):
            self._timed_size, self._seconds = size, answer.seconds + HANDOVER_SECONDS

    def _collect(self, size: int, expected: Array | None) -> GpuAnswer | None:
        try:
            answer = self._worker.result()
        except AutoSkinError as error:
            self._fail(str(error))
            return None
        if not (np.isfinite(answer.values).all() and (expected is None or _agree(answer.values, expected))):
            self._fail("Its result differs from the CPU's.")
            return None
        self.name, self._checked_size = answer.name, max(self._checked_size, size * (expected is not None))
        return answer

    def _fail(self, reason: str) -> None:
        self._worker.stop()
        self.failure = reason if reason == NO_GPU else f"The GPU failed, so the CPU did the work. {reason}"


def _agree(values: Array, expected: Array) -> bool:
    return values.shape == expected.shape and np.allclose(values, expected, atol=TOLERANCE * np.abs(expected).max())


def _run(model: Path, inputs: dict[str, Array], repeats: int, progress: object = None) -> GpuAnswer:
    """In the GPU's process. The last run is timed, as the first also compiles the shaders."""
    try:
        name, session = _open(model)
        for _ in range(repeats):
            start = time.perf_counter()
            values = session.run(None, inputs)[0]
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise AutoSkinError(" ".join(str(error).split())[:200] or type(error).__name__) from error
    return GpuAnswer(values, name, time.perf_counter() - start)


@functools.cache
def _open(model: Path) -> tuple[str, Any]:
    if not (gpu := devices.find_gpu()):
        raise AutoSkinError(NO_GPU)
    return gpu.name, devices.open_on_gpu(model.read_bytes(), gpu)
