"""Reads a piece of a character for a repair, and writes back only the weights that change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array, unit
from ...core.geometry.meshes import any_in, cells_within, cut_by
from ...core.repairs.border import FAINT
from ...core.repairs.cropping import bounding_frame
from ...core.repairs.mirror_images import pair_bones
from ...core.repairs.region import Allowance, Change, Region
from ...core.skeleton.rig import Rig, prepare_rig
from ...core.skeleton.symmetry import Mirror
from ...core.weights.influences import Influences
from . import read
from .character import PIN_GROUP, Gathered, gather_rules
from .hand_work import is_hand_work, is_recorded, record_weights
from .write import rounded, set_weights


@dataclass(frozen=True)
class Placed:
    """A character in the repairs' space, where it is 2 across."""

    gathered: Gathered

    @cached_property
    def frame(self) -> tuple[Array, float]:
        return bounding_frame(self.gathered.character.vertices)

    @cached_property
    def vertices(self) -> Array:
        return self.place(self.gathered.character.vertices)

    @cached_property
    def rig(self) -> Rig:
        return prepare_rig(self.gathered.character.skeleton, *self.frame)

    @cached_property
    def mirror(self) -> Mirror:
        """Its plane faces the armature's +X side."""
        world, (centre, scale) = np.array(self.gathered.targets.armature.matrix_world), self.frame
        return pair_bones(self.rig, unit(world[:3, 0]), (world[:3, 3] - centre) * scale)

    def place(self, points: Array) -> Array:
        centre, scale = self.frame
        return ((points - centre) * scale).astype(np.float32)

    def bone_mask(self, names: list[str]) -> Array:
        return read.bone_mask(self.gathered.targets.armature, set(names))[self.rig.bones]

    def carried_by(self, bones: Array, meshes: list[Object]) -> Array:
        """A mask of the vertices of some meshes that the bones of a mask move, with their mirror images."""
        columns = {name: 0 for name, chosen in zip(self.rig.names, bones, strict=True) if chosen}
        carried = np.zeros(len(self.vertices), bool)
        for obj, mesh, rows in self.gathered.each():
            if obj in meshes:
                vertices, _, values = read.read_cells(obj, columns)
                images = np.arange(0, len(rows), mesh.own_count)[:, None]
                carried[rows[vertices[values >= FAINT] + images]] = True
        return carried


class _MeshWriter:
    """Keeps track of what one mesh's vertices in a region hold, so that a rewrite sets only what differs."""

    def __init__(self, obj: Object, names: list[str], vertices: Array, start: int, original: Influences) -> None:
        self.obj, self.vertices, self.start, self.original = obj, vertices, start, original
        self.changed = np.zeros(len(vertices), bool)
        self._names, self._added = names, list[str]()
        self.present = original

    def write(self, change: Change) -> None:
        """Vertices that an earlier call changed, and this one does not, get their original weights back."""
        own = (change.rows >= self.start) & (change.rows < self.start + len(self.vertices))
        rows, weights = change.rows[own] - self.start, change.weights[own]
        touched, self.changed = self.changed, np.zeros_like(self.changed)
        touched[rows] = self.changed[rows] = True
        if not touched.any():
            return
        wanted = self.original.replaced(rows, Influences(weights.bones, rounded(weights.weights)))
        vertices, old, new = self.vertices[touched], self.present[touched], wanted[touched]
        stale, fresh = old.weights > 0, new.weights > 0
        for slot in range(old.bones.shape[1]):
            same_bone = (new.bones == old.bones[:, slot, None]) & (new.weights > 0)
            stale[:, slot] &= ~same_bone.any(1)
            fresh &= ~(same_bone & (new.weights == old.weights[:, slot, None]))
        groups = {bone: self._group(bone) for bone in np.union1d(old.bones[stale], new.bones[fresh]).tolist()}
        emptied, bones = vertices[stale.nonzero()[0]], old.bones[stale]
        for bone in np.unique(bones).tolist():
            groups[bone].remove(emptied[bones == bone].tolist())
        set_weights(groups, vertices[fresh.nonzero()[0]], new.bones[fresh], new.weights[fresh])
        self.present = wanted
        self.obj.data.update_tag()

    def remove_added_groups(self) -> None:
        while self._added:
            self.obj.vertex_groups.remove(self.obj.vertex_groups[self._added.pop()])

    def _group(self, bone: int) -> Object:
        name = self._names[bone]
        if name not in self.obj.vertex_groups:
            self._added.append(add_group(self.obj, name))
        return self.obj.vertex_groups[name]


class SceneRegion:
    """The vertices of a mask, read as a `Region`. Each write takes the place of the one before.

    A change to several meshes at once is no hand work on any of them, unless it is made `as_hand_work`.
    """

    def __init__(
        self,
        placed: Placed,
        near: Array,
        selected: Array,
        max_influences: int,
        symmetry: bool,
        use_rules: bool = True,
        as_hand_work: bool = False,
    ) -> None:
        gathered, rig = placed.gathered, placed.rig
        self._armature, self._rig, self._as_hand_work = gathered.targets.armature, rig, as_hand_work
        near, numbers = near.copy(), read.bone_numbers(self._armature)
        pieces, pins, locks = [], [], []
        for obj, mesh, rows in gathered.each():
            own = near[rows].reshape(-1, mesh.own_count).max(0)
            near[rows], vertices = mesh.repeat(own), np.flatnonzero(own)
            weights = mesh.repeat_weights(read.read_weights(obj, numbers, vertices), self._armature)
            pieces.append((obj, vertices, rig.own_weights(weights)))
            pins.append(mesh.repeat(read.read_weights(obj, {PIN_GROUP: 0}, vertices).totals > 0))
            locks.append(placed.bone_mask([group.name for group in obj.vertex_groups if group.lock_weight]))
        self.near = near  # with the images under a Mirror modifier
        weights, pinned = Influences.stack([piece for _, _, piece in pieces]), np.concatenate(pins)
        sizes = [len(piece) for _, _, piece in pieces]
        cases, places = np.repeat(np.arange(len(pieces)), sizes), np.cumsum(near) - 1
        for rule in gather_rules(gathered) if use_rules else ():
            rows = places[rule.vertices[near[rule.vertices]]]
            if rule.kind == "RIGID":
                pinned[rows] = True
            if rule.kind != "FOLLOW":
                earlier, cases[rows] = np.unique(cases[rows], return_inverse=True)
                cases[rows] += len(locks)
                locks += [locks[case] | ~rule.bones[rig.bones] for case in earlier]

        held = np.array(locks)[cases[:, None], weights.bones] & (weights.weights > 0)
        free, kept = weights.scaled(~held), weights.scaled(held).totals
        # Beside held weights the sum stays what it was, or the held ones would count for more or less than they did.
        room = np.where((kept > 0) & (free.totals > 0), free.totals, 1 - kept)
        allowance = Allowance(np.array(locks), cases, room, max_influences - held.sum(1))
        triangles = gathered.character.triangles[any_in(gathered.character.triangles, near)]
        self.region = Region(
            vertices=placed.vertices[near],
            triangles=cells_within(triangles, near),
            rig=rig,
            weights=free.normalised(),
            whole_weights=weights.normalised(),
            allowance=allowance,
            selected=selected[near],
            pinned=pinned,
            cut=cut_by(triangles, near),
            mirror=placed.mirror if symmetry else None,
        )
        self._writers = [
            _MeshWriter(obj, list(rig.names), vertices, start, free[start : start + len(vertices)])
            for (obj, vertices, _), start in zip(pieces, np.cumsum([0, *sizes]).tolist(), strict=False)
        ]

    def write(self, change: Change) -> None:
        for writer in self._writers:
            writer.write(change)

    def restore(self) -> None:
        self.write(Change(np.empty(0, int), Influences.empty(0)))
        for writer in self._writers:
            writer.remove_added_groups()

    def record(self, only_ours: bool = False) -> None:
        """Marks what was written as no hand work, so that Update Clothes may change it again.

        With `only_ours`, just where the weights were Auto Skin's before.
        """
        for writer in self._writers:
            if not len(rows := np.flatnonzero(writer.changed)):
                continue
            if only_ours:
                before = self.region.whole_weights[writer.start + rows].renumbered(self._rig.bones)
                by_hand = is_hand_work(writer.obj, self._armature, writer.vertices[rows], before)
                rows = rows[is_recorded(writer.obj, writer.vertices[rows]) & ~by_hand]
            weights = writer.present[rows].renumbered(self._rig.bones)
            record_weights(writer.obj, self._armature, writer.vertices[rows], weights)

    def finish(self) -> dict[Object, int]:
        """Counts each mesh's changed vertices."""
        writers = [writer for writer in self._writers if writer.changed.any()]
        if len(writers) > 1 and not self._as_hand_work:
            self.record(only_ours=True)
        return {writer.obj: int(writer.changed.sum()) for writer in writers}


def add_group(obj: Object, name: str) -> str:
    """The group being painted stays the active one. Returns the name that Blender gave the new one."""
    groups = obj.vertex_groups
    active = groups.active_index
    name = groups.new(name=name).name
    groups.active_index = max(active, 0)
    return name
