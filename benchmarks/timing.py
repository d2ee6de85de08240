"""What the benchmarks inside Blender share: clocks, memory, and the installed add-on."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from sample.extension import installed

automatic_weights = partial(bpy.ops.object.parent_set, type="ARMATURE_AUTO")


def script_arguments() -> list[str]:
    return sys.argv[sys.argv.index("--") + 1 :]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def shell(*words: Any) -> float:
    """The seconds that a new Blender takes, given these arguments."""
    return seconds(partial(subprocess.run, [bpy.app.binary_path, *words], check=True, capture_output=True))


def unbind() -> None:
    for obj in bpy.context.selected_objects:
        if obj.type == "MESH":
            obj.vertex_groups.clear()
            obj.modifiers.clear()


def best_of(runs: int, action: Callable[[], object]) -> float:
    times = []
    for _ in range(runs):
        unbind()
        times.append(seconds(action))
    return min(times)


def megabytes(field: str) -> tuple[float, ...]:
    """Of Blender and of the worker, on Linux. VmHWM is the peak, and VmRSS what is in use now."""
    processes = ("self", installed("blender.jobs.tasks").worker.start().pid)
    reports = [Path(f"/proc/{process}/status").read_text() for process in processes]
    return tuple(int(report.partition(f"{field}:")[2].split()[0]) / 1024 for report in reports)
