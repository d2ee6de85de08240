"""Update Clothes: the clothes follow the body's present weights, and keep their own bones and hand work."""

from dataclasses import replace
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.character import Character, PaintedMesh
from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.geometry.layering import find_clothes_of, find_covering
from ...core.job import Edit, Result
from ...core.repairs.clothes import find_independent, over_selection, own_bones, update_clothes, with_locked
from ...core.weights.comparison import difference
from ...core.weights.influences import Influences
from ...worker import worker
from ..scene import read
from ..scene.character import Gathered, Options, gather_character, gather_job
from ..scene.hand_work import is_hand_work, is_recorded, is_untouched, mark_as_changed, record_weights
from ..scene.lost_bones import has_lost_bones
from ..scene.targets import Targets, bound_meshes, is_linked, quoted
from ..scene.write import write_weights
from .scope import Scope, count_vertices, describe_change
from .tasks import Task
from .validation import check_weights

NOTICEABLE = 0.01  # a vertex whose weights would move by less is left as it is


def plan_update(context: Context, scope: Scope, options: Options, keep_hand_work: bool) -> "UpdateClothesTask":
    """The clothes are the selected meshes that lie over a body, and the others that lie over a selected body."""
    own, others = scope.targets.meshes, scope.other_meshes(context)
    visible = list(dict.fromkeys(own + others + bound_meshes(context, scope.targets.armature)))
    visible = [obj for obj in visible if any(obj.matrix_world.to_scale())]
    gathered = gather_character(context, replace(scope.targets, meshes=visible))
    meshes = {obj: Character(m.vertices, m.triangles, gathered.character.skeleton) for obj, m, _ in gathered.each()}
    worn = worker.call(find_covering, [meshes[obj] for obj in own], [meshes[obj] for obj in visible if obj not in own])
    bodies = [obj for obj, is_worn in zip(own, worn, strict=True) if not is_worn or obj.name == options.body]
    clothes = [obj for obj in own if obj not in bodies]
    if scope.editing and not clothes:
        raise AutoSkinError("Edit Mode cannot undo changes to other meshes. Use Weight Paint or Object Mode.")
    if bodies and others and not scope.editing:
        clothes += compress(others, worker.call(find_clothes_of, *([meshes[o] for o in s] for s in (bodies, others))))
    if not clothes:
        raise AutoSkinError(f"No visible clothes lie over {quoted(own)}. Show the skinned clothes and their body.")
    leading = None if any(obj in own for obj in clothes) else {obj.name for obj in bodies}
    within = None
    if scope.masked:
        selected, placed = scope.selection(gathered), gathered.character
        rows = {obj: rows for obj, _, rows in gathered.each()}
        within = np.concatenate([selected[rows[obj]] for obj in clothes])
        if bodies:
            skin = placed.triangles[np.isin(placed.triangles[:, 0], np.concatenate([rows[obj] for obj in bodies]))]
            vertices = np.vstack([meshes[obj].vertices for obj in clothes])
            within |= worker.call(over_selection, vertices, placed.vertices, skin, selected)
    return UpdateClothesTask(replace(scope.targets, meshes=clothes), options, within, keep_hand_work, leading)


class UpdateClothesTask(Task):
    """It asks the worker questions while it reads the scene, so it cannot run in the background.

    The clothes change only over the meshes named in `leading`, or with None over any.
    """

    function = staticmethod(update_clothes)

    def __init__(
        self, targets: Targets, options: Options, within: Array | None, keep_hand_work: bool, leading: set[str] | None
    ) -> None:
        super().__init__(targets)
        self._options, self._within, self._keep_hand_work, self._leading = options, within, keep_hand_work, leading

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        job, armature = gather_job(context, gathered, self._options), gathered.targets.armature
        if not job.painted:
            raise AutoSkinError(f"The body beneath {quoted(gathered.targets.meshes)} has no weights. Skin it first.")
        everything, deform = np.ones(len(job.character.vertices), bool), job.character.skeleton.deform
        edit = job.edit or Edit(gathered.read_weights(), everything, deform, ~everything)
        recorded, by_hand, first, lacking = ~everything, ~everything, ~everything, ~everything
        for obj, mesh, rows in gathered.each():
            own = np.arange(mesh.own_count)
            recorded[rows] = mesh.repeat(is_recorded(obj, own))
            by_hand[rows] = mesh.repeat(is_hand_work(obj, armature, own, edit.current[rows[own]]))
            first[rows] = mesh.repeat(is_untouched(obj, by_hand[rows[own]]))
            lacking[rows] = mesh.repeat(has_lost_bones(obj, armature, edit.current.totals[rows[own]]))
        kept = by_hand & self._keep_hand_work
        if self._keep_hand_work and not recorded.all():
            kept |= ~recorded & worker.call(find_independent, job, edit.current)
        self._current, self._kept = edit.current, kept
        self._changed: dict[Object, Array] = {}
        edited, changed = map(np.concatenate, zip(*(self._edits(armature, body) for body in job.painted), strict=True))
        self._own_bones = worker.call(own_bones, job, edit.current, first, changed)
        selected = ~kept if self._within is None else self._within & ~kept
        self._lacking = lacking & selected & ~edit.pinned  # these change even where their shares match the skin's
        job = replace(job, edit=with_locked(replace(edit, selected_vertices=selected), self._own_bones))
        return job, edited, self._own_bones

    def _edits(self, armature: Object, body: PaintedMesh) -> tuple[Array, Array]:
        """Masks of its vertices: those that the clothes may lag behind, and those that are known to have changed."""
        obj = bpy.data.objects[body.name]
        count = len(obj.data.vertices)
        leads = self._leading is None or body.name in self._leading
        untouched = is_untouched(obj, is_hand_work(obj, armature, np.arange(count), body.weights[:count]))
        self._changed[obj] = leads & ~untouched & is_recorded(obj, np.arange(count))
        edited, copies = leads & ~(untouched & self._keep_hand_work), len(body.vertices) // count
        return np.tile(edited, copies), np.tile(self._changed[obj], copies)

    def check(self, arguments: tuple[Any, ...], result: Result) -> None:
        check_weights(arguments[0], result)

    def apply(self, context: Context, gathered: Gathered, result: Result) -> str:
        armature, counts = gathered.targets.armature, {}
        for obj, mesh, rows in gathered.each():
            rows = rows[: mesh.own_count]
            locked = read.bone_mask(armature, {group.name for group in obj.vertex_groups if group.lock_weight})
            old, new = self._current[rows].only(gathered.character.skeleton.deform & ~locked), result.weights[rows]
            own = old.only(self._own_bones)
            new = Influences(np.hstack([new.bones, own.bones]), np.hstack([new.weights, own.weights]))
            changed = (result.changed | self._lacking)[rows] & (difference(old, new) > NOTICEABLE)
            if changed.any():
                write_weights(obj, armature, new, changed)
                record_weights(obj, armature, np.flatnonzero(changed), new[changed])
                counts[obj] = int(changed.sum())
        for body, changed in self._changed.items():
            if counts and changed.any() and not is_linked(body.data):
                mark_as_changed(body, changed)  # so that the clothes also follow it back
        sentences = [describe_change("Updated", counts) if counts else "The clothes already follow the body."]
        if self._kept.any():
            sentences.append(f"Kept the hand work on {count_vertices(int(self._kept.sum()))}.")
        return " ".join(sentences + result.notes)
