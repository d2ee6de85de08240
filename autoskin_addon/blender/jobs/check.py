"""Check Weights, and the list of findings that it leaves for the panel."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.checks.faults import CheckJob, find_faults
from ...core.checks.survey import Finding
from ...core.geometry.arrays import Array
from ...core.weights.mesh_names import named_as_solid
from ..scene import read
from ..scene.character import Gathered
from ..scene.joints import read_actions
from ..scene.selection import reveal_selection, select_vertices
from ..scene.shape_keys import our_keys
from ..scene.targets import Targets, armatures_of, bound_meshes
from .scope import count_vertices
from .tasks import Task

MOST_REPORTED = 3


@dataclass(frozen=True)
class Kind:
    label: str  # for the list
    sentence: str
    fix: str  # the button's text
    remedy: str  # and its tooltip


# The flags of `select` are numbered in this order, so new kinds go at the end.
KINDS = {
    "UNWEIGHTED": Kind(
        "{count:,} unweighted",
        "no bone moves {vertices}",
        "Fill",
        "Fill them from the weights around them",
    ),
    "STRAY": Kind(
        "Far bone: {bone}",
        'the far bone "{bone}"{more} drags {vertices}',
        "Remove",
        "Give that bone's share to the bones around these vertices",
    ),
    "TOO_MANY": Kind(
        "{count:,} over the limit",
        "too many bones move {vertices}",
        "Limit",
        "Fade out their weakest bones",
    ),
    "SEAMS": Kind(
        "{count:,} on open seams",
        "seams open at {vertices}",
        "Close",
        "Give the vertices at each place the same weights",
    ),
    "IDLE": Kind(
        "No weight: {bone}",
        'bone "{bone}"{more} carries none of the skin around it',
        "Re-skin",
        "Skin the vertices around the bone again",
    ),
    "BENT": Kind(
        "Part bends: {bone}",
        'a solid part near "{bone}" bends',
        "Assign",
        "Put the part wholly on that bone, with a Rigid rule",
    ),
    "STRETCH": Kind(
        "Stretch: {bone}",
        'edges at "{bone}" grow to {figure:.1f} times their length in {pose}',
        "Smooth",
        "Smooth the weights there",
    ),
    "SHOWING": Kind(
        "Skin shows: {bone}",
        'the skin comes through at "{bone}" in {pose}',
        "Follow",
        "Make the clothes follow the body there",
    ),
}


@dataclass(frozen=True)
class Listed:
    """A finding on one mesh. It holds names, since an undo frees every object."""

    kind: str
    armature: str
    mesh: str
    vertex_count: int  # of the whole mesh; once that changes, the indices mean nothing
    vertices: Array
    bones: tuple[str, ...]
    label: str
    sentence: str
    fixed: bool = False

    @property
    def mask(self) -> Array:
        mask = np.zeros(self.vertex_count, bool)
        mask[self.vertices] = True
        return mask


findings: list[Listed] = []


class CheckTask(Task):
    """The rig's other visible meshes are read too: they are the body under these clothes, or the reverse."""

    function = staticmethod(find_faults)
    changes_meshes = False

    def __init__(self, context: Context, targets: Targets, max_influences: int, selected_kinds: set[str]) -> None:
        others = [obj for obj in bound_meshes(context, targets.armature) if any(obj.matrix_world.to_scale())]
        super().__init__(replace(targets, meshes=list(dict.fromkeys(targets.meshes + others))))
        self._own_count, self._max_influences, self._selected_kinds = (
            len(targets.meshes),
            max_influences,
            selected_kinds,
        )

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        armature, meshes = gathered.targets.armature, gathered.targets.meshes
        sizes = [len(mesh.vertices) for mesh in gathered.meshes]
        poses, self._poses = _read_poses(armature)
        hard = np.repeat([named_as_solid(obj.name) for obj in meshes], sizes)
        # Correctives, simulations and masks decide what is seen of a mesh, whatever its weights do.
        plain = [not our_keys(obj) and not any(m.type in ("MASK", "CLOTH") for m in obj.modifiers) for obj in meshes]
        numbers = np.repeat(np.arange(len(meshes), dtype=np.int32), sizes)
        weights, limit = gathered.read_weights(), self._max_influences
        return (
            CheckJob(
                gathered.character, weights, limit, poses, numbers, self._own_count, hard, np.repeat(plain, sizes)
            ),
        )

    def apply(self, context: Context, gathered: Gathered, result: list[Finding]) -> str:
        armature, findings[:] = gathered.targets.armature, []
        names = armature.data.bones.keys()
        result = [
            f for f in result if f.kind != "IDLE" or not _carry_hidden(context, gathered, [names[b] for b in f.bones])
        ]
        start = 0
        for number, (obj, mesh) in enumerate(zip(gathered.targets.meshes, gathered.meshes, strict=True)):
            selected, own = np.zeros(mesh.own_count, bool), number < self._own_count
            for found in result:
                vertices = found.vertices[(found.vertices >= start) & (found.vertices < start + mesh.own_count)] - start
                # A bone that carries nothing is listed once, under the mesh that has most of its skin.
                least = len(found.vertices) // (2 * len(mesh.reflections)) if found.kind == "IDLE" else 0
                if len(vertices) > least and (own or found.kind == "SHOWING"):
                    findings.append(self._listed(found, armature, obj, vertices, tuple(names[b] for b in found.bones)))
                    selected[vertices] |= found.kind in self._selected_kinds
            if own and not obj.data.library:
                select_vertices(obj, selected)
            if selected.any():
                reveal_selection(context, obj)
            start += len(mesh.vertices)
        if not findings:
            return "No faults found."
        more = [f"{len(findings) - MOST_REPORTED} more are listed under Inspect."] * (len(findings) > MOST_REPORTED)
        return " ".join([found.sentence for found in findings[:MOST_REPORTED]] + more)

    def _listed(self, found: Finding, armature: Object, obj: Object, vertices: Array, bones: tuple[str, ...]) -> Listed:
        words = {
            "count": len(vertices),
            "vertices": count_vertices(len(vertices)),
            "bone": bones[0] if bones else "",
            "more": f" (and {len(bones) - 1} more)" * (len(bones) > 1),
            "figure": found.figure,
            "pose": self._poses[found.pose] if found.pose >= 0 else "",
        }
        kind = KINDS[found.kind]
        label, sentence = kind.label.format(**words), f'On "{obj.name}", {kind.sentence.format(**words)}.'
        return Listed(
            found.kind, armature.name_full, obj.name_full, len(obj.data.vertices), vertices, bones, label, sentence
        )


def _read_poses(armature: Object) -> tuple[Array, list[str]]:
    """The skinning matrices of the present pose and the rig's actions, and what to call each."""
    world = np.array(armature.matrix_world)
    posed = np.array([armature.pose.bones[bone.name].matrix for bone in armature.data.bones])
    rest = np.array([bone.matrix_local for bone in armature.data.bones])
    present = (world @ posed @ np.linalg.pinv(world @ rest))[None, :, :3]
    matrices, labels = (present, ["the present pose"]) if np.abs(posed - rest).max() > 1e-3 else (present[:0], [])
    if actions := read_actions(armature):
        return np.concatenate([matrices, actions.matrices]), labels + list(actions.labels)
    return matrices, labels


def _carry_hidden(context: Context, gathered: Gathered, bones: list[str]) -> bool:
    armature = gathered.targets.armature
    unread = [obj for obj in context.scene.objects if obj.type == "MESH" and obj not in gathered.targets.meshes]
    return any(len(read.read_cells(obj, dict.fromkeys(bones, 0))[0]) for obj in unread if armature in armatures_of(obj))
