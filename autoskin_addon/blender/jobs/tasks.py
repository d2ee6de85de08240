"""The add-on's jobs, each in three steps: read the scene, compute in the worker, change the scene."""

import hashlib
import io
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Scene

from ...core.errors import AutoSkinError
from ...core.job import Result
from ...core.pipeline import skin
from ...worker import worker
from ..scene.binding import bind, check_bindable, check_not_carried
from ..scene.character import Gathered, Options, gather_character, gather_job
from ..scene.hand_work import is_recorded, mark_as_changed, record_weights_of
from ..scene.mirrors import choose_swaps, set_swaps
from ..scene.parenting import keeps_parent, reparent
from ..scene.rules import moves_unruled_part
from ..scene.shape_keys import our_keys
from ..scene.targets import Targets, bound_meshes, check_editable, quoted, rest_matrices
from ..scene.write import make_single_user, write_weights_of
from .validation import check_finite, check_weights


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

    def check(self, arguments: tuple[Any, ...], result: Any) -> None:
        """Raises if the result must not be written."""
        check_finite(result)

    def reads_weights(self, arguments: tuple[Any, ...]) -> bool:
        """Whether the arguments hold all the weights that `apply` depends on or overwrites."""
        return not self.changes_meshes

    def run(self, context: Context, before_writing: Callable[[], None]) -> str:
        gathered = self._gather(context)
        arguments = self.arguments(context, gathered)
        self.check(arguments, result := worker.call(self.function, *arguments))
        before_writing()
        return self.apply(context, gathered, result)

    def start(self, context: Context) -> None:
        gathered = self._gather(context)
        worker.submit(self.function, *(arguments := self.arguments(context, gathered)))
        try:  # while the worker computes
            self._asked, self._frame = self._state(gathered, arguments), context.scene.frame_current
        except BaseException:
            worker.stop()
            raise

    def collect(self) -> None:
        self._result = worker.result()

    def commit(self, context: Context, before_writing: Callable[[], None]) -> str:
        with _at_frame(context.scene, self._frame):
            gathered = self._gather(context)
            if self._state(gathered, arguments := self.arguments(context, gathered)) != self._asked:
                raise AutoSkinError(
                    "The character or its weights were edited meanwhile, so nothing was changed. Click again."
                )
            self.check(arguments, self._result)
            before_writing()
            return self.apply(context, gathered, self._result)

    def _state(self, gathered: Gathered, arguments: tuple[Any, ...]) -> bytes:
        return _fingerprint((arguments, None if self.reads_weights(arguments) else gathered.read_weights()))

    def _gather(self, context: Context) -> Gathered:
        context.view_layer.update()
        return gather_character(context, self.targets(context))


def _mark_unrecorded_changes(context: Context, targets: Targets) -> None:
    """Clothes that are left out of a click may follow earlier weights of which there is no record."""
    bound = set(bound_meshes(context, targets.armature))
    for obj in bound.intersection(targets.meshes) if bound.difference(targets.meshes) else ():
        if (unknown := ~is_recorded(obj, np.arange(len(obj.data.vertices)))).any():
            mark_as_changed(obj, unknown)


class SkinTask(Task):
    function = staticmethod(skin)

    def __init__(self, targets: Targets, options: Options) -> None:
        check_editable(targets.meshes)
        super().__init__(targets)
        self._options = options

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        armature, objects = gathered.targets.armature, set(gathered.targets.meshes)
        for obj in gathered.targets.meshes:
            check_bindable(obj, armature)
            check_not_carried(obj, armature, objects)
        self._keep_parents = [keeps_parent(obj, armature, objects) for obj in gathered.targets.meshes]
        job = gather_job(context, gathered, self._options)
        self._current = job.edit.current if job.edit else None
        return (job,)

    def check(self, arguments: tuple[Any, ...], result: Result) -> None:
        check_weights(arguments[0], result)

    def reads_weights(self, arguments: tuple[Any, ...]) -> bool:
        return arguments[0].edit is not None

    def apply(self, context: Context, gathered: Gathered, result: Result) -> str:
        armature, objects = gathered.targets.armature, gathered.targets.meshes
        changed, starts, swaps, unruled = result.changed.copy(), [], [], []
        for obj, mesh, rows in gathered.each():
            starts.append(rows[0])
            swaps.append(choose_swaps(obj.name, mesh, result.weights[rows], armature) if mesh.swaps else ())
            changed[rows[mesh.own_count :]] = False  # mirror images
            if moves_unruled_part(obj, armature, result.weights, rows):
                unruled.append(obj)
        copied, rests = make_single_user(objects), rest_matrices(context, armature, objects)
        _mark_unrecorded_changes(context, gathered.targets)
        write_weights_of(objects, np.array(starts), armature, result.weights, changed, self._current)
        for obj, rest, keep, own_swaps in zip(objects, rests, self._keep_parents, swaps, strict=True):
            if not keep:
                reparent(obj, armature, rest)
            bind(obj, armature)
            set_swaps(obj, own_swaps)
        record_weights_of(objects, np.array(starts), armature, result.weights, changed)

        meshes = quoted(objects) if len(objects) == 1 else f"{len(objects)} meshes"
        sentences = [f'Skinned {changed.sum():,} vertices of {meshes} to "{armature.name}" on the {result.device}.']
        if result.body:
            sentences.append(f"Followed {quoted([bpy.data.objects[name] for name in result.body])}.")
        if copied:
            sentences.append(f"Made {quoted(copied)} single-user.")
        if kept := list(compress(objects, self._keep_parents)):
            sentences.append(f"Kept the parent of {quoted(kept)}, which moves or shapes it.")
        if unruled:
            sentences.append(f"An assigned part of {quoted(unruled)} has lost its rule, and was guessed anew.")
        if corrected := [obj for obj in objects if our_keys(obj)]:
            sentences.append(f"The correctives of {quoted(corrected)} were fitted to the old weights.")
        return " ".join(sentences + result.notes)
