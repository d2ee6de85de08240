"""The add-on's jobs, each in three steps: read the scene, compute in the worker, change the scene."""

import hashlib
import io
import pickle
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Scene

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.job import Result
from ...core.network.runtime import NETWORK_STAGE
from ...core.pipeline import skin
from ...core.weights.checking import find_faults
from ...worker import STARTING, Worker, WorkerDiedError
from ..scene.binding import bind, check_bindable
from ..scene.character import Gathered, Options, gather_character, gather_job
from ..scene.mirrors import choose_swaps, live_mirrors
from ..scene.selection import select_vertices
from ..scene.shape_keys import our_keys
from ..scene.targets import Targets, check_editable, quoted, rest_matrices
from ..scene.write import make_single_user, write_weights

worker = Worker()

FAULTS = {
    "UNWEIGHTED": "unweighted",
    "STRAY": "with weight on a far bone",
    "TOO_MANY": "with too many influences",
    "SEAMS": "on open seams",
}


def _fingerprint(value: Any) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.fast = True  # or equal values would differ by which of their parts are one object
    pickler.dump(value)
    return hashlib.sha1(stream.getbuffer(), usedforsecurity=False).digest()


@contextmanager
def _at_frame(scene: Scene, frame: int) -> Iterator[None]:
    """The user may have played the animation meanwhile, and that can move the objects."""
    now = scene.frame_current
    if now != frame:
        scene.frame_set(frame)
    try:
        yield
    finally:
        if now != frame:
            scene.frame_set(now)


class Task(ABC):
    """Holds names, not objects: an undo while the worker runs frees every object."""

    function: Callable[..., Any]
    changes_meshes = True

    def __init__(self, targets: Targets) -> None:
        self._names = [obj.name_full for obj in (targets.armature, *targets.meshes)]

    @abstractmethod
    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]: ...

    @abstractmethod
    def apply(self, context: Context, gathered: Gathered, result: Any) -> str:
        """Changes the scene, and says what was done."""

    def targets(self, context: Context) -> Targets:
        objects = {obj.name_full: obj for obj in context.scene.objects}
        for name in self._names:
            if name not in objects:
                raise AutoSkinError(f'"{name}" was renamed or removed meanwhile, so nothing was changed.')
        armature, *meshes = (objects[name] for name in self._names)
        return Targets(armature, meshes)

    def run(self, context: Context, before_writing: Callable[[], None]) -> str:
        gathered = self._gather(context)
        self._submit(self.arguments(context, gathered))
        while not self.collect():
            pass
        before_writing()
        return self.apply(context, gathered, self._result)

    def start(self, context: Context, watch_weights: bool) -> None:
        """Weights are slow to read, so they are watched only where there is time to paint."""
        gathered, self._watch_weights = self._gather(context), watch_weights
        self._submit(arguments := self.arguments(context, gathered))
        self._asked, self._frame = self._state(gathered, arguments), context.scene.frame_current

    def collect(self) -> bool:
        """False if the work has been handed over anew."""
        self._result = worker.result()
        return True

    def commit(self, context: Context, before_writing: Callable[[], None]) -> str:
        with _at_frame(context.scene, self._frame):
            gathered = self._gather(context)
            if self._state(gathered, self.arguments(context, gathered)) != self._asked:
                raise AutoSkinError("The character was edited meanwhile, so nothing was changed. Click again.")
            before_writing()
            return self.apply(context, gathered, self._result)

    def _state(self, gathered: Gathered, arguments: tuple[Any, ...]) -> bytes:
        return _fingerprint((arguments, self._watch_weights and gathered.read_weights()))

    def _submit(self, arguments: tuple[Any, ...]) -> None:
        worker.submit(self.function, *arguments)

    def _gather(self, context: Context) -> Gathered:
        context.view_layer.update()
        return gather_character(context, self.targets(context))


class NetworkTask(Task):
    """Its one argument is a job whose settings name a device."""

    gpu_crashed = False  # since Blender started

    def _submit(self, arguments: tuple[Any, ...]) -> None:
        (self._job,) = arguments
        self._avoids_gpu = NetworkTask.gpu_crashed and self._job.settings.device != "CPU"
        device = "CPU" if self._avoids_gpu else self._job.settings.device
        worker.submit(self.function, replace(self._job, settings=replace(self._job.settings, device=device)))

    def collect(self) -> bool:
        try:
            super().collect()
        except WorkerDiedError as error:
            # A crash before the first stage is that of the warm-up, which also tries the GPU.
            if self._avoids_gpu or self._job.settings.device == "CPU" or error.stage not in (STARTING, NETWORK_STAGE):
                raise
            NetworkTask.gpu_crashed = True
            self._submit((self._job,))
            return False
        if self._avoids_gpu:
            self._result.notes.append(
                "The background process crashed, so the CPU does the work until Blender restarts."
            )
        return True


class SkinTask(NetworkTask):
    function = staticmethod(skin)

    def __init__(self, targets: Targets, options: Options) -> None:
        check_editable(targets.meshes)
        super().__init__(targets)
        self._options = options

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        for obj in gathered.targets.meshes:
            check_bindable(obj, gathered.targets.armature)
        return (gather_job(context, gathered, self._options),)

    def apply(self, context: Context, gathered: Gathered, result: Result) -> str:
        armature, objects = gathered.targets.armature, gathered.targets.meshes
        swaps = {
            obj: choose_swaps(obj.name, mesh, result.weights[rows], armature) for obj, mesh, rows in gathered.each()
        }
        copied, written = make_single_user(objects), 0
        for (obj, mesh, rows), rest in zip(gathered.each(), rest_matrices(context, armature, objects), strict=True):
            own = rows[: mesh.own_count]
            write_weights(obj, armature, result.weights[own], result.changed[own])
            bind(obj, armature, rest)
            for mirror, swap in zip(live_mirrors(obj), swaps[obj], strict=True):
                mirror.use_mirror_vertex_groups = swap
            written += int(result.changed[own].sum())

        meshes = quoted(objects) if len(objects) == 1 else f"{len(objects)} meshes"
        sentences = [f'Skinned {written:,} vertices of {meshes} to "{armature.name}" on the {result.device}.']
        if result.body:
            sentences.append(f"Followed {quoted([bpy.data.objects[name] for name in result.body])}.")
        if copied:
            sentences.append(f"Made {quoted(copied)} single-user.")
        if corrected := [obj for obj in objects if our_keys(obj)]:
            sentences.append(f"The correctives of {quoted(corrected)} were fitted to the old weights.")
        return " ".join(sentences + result.notes)


class CheckTask(Task):
    function = staticmethod(find_faults)
    changes_meshes = False

    def __init__(self, targets: Targets, max_influences: int, selected_faults: set[str]) -> None:
        super().__init__(targets)
        self._max_influences, self._selected_faults = max_influences, selected_faults

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        return gathered.character, gathered.read_weights(), self._max_influences

    def apply(self, context: Context, gathered: Gathered, result: dict[str, Array]) -> str:
        counts: Counter[str] = Counter()
        for obj, mesh, rows in gathered.each():
            own = {fault: mask[rows[: mesh.own_count]] for fault, mask in result.items()}
            counts.update({fault: int(mask.sum()) for fault, mask in own.items()})
            if not obj.data.library:
                select_vertices(
                    obj, np.max([mask * (fault in self._selected_faults) for fault, mask in own.items()], axis=0)
                )
        found = [f"{counts[fault]:,} {words}" for fault, words in FAULTS.items() if counts[fault]]
        return f"Vertices found: {', '.join(found)}." if found else "No faults found."
