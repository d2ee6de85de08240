"""Gives the selected garments their corrective shape keys."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils.kdtree import KDTree

from ...core.correctives.cloth.solve import solve
from ...core.correctives.job import ClothJob, ClothResult, ClothSettings
from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ..scene import read
from ..scene.character import Gathered, gather_painted
from ..scene.joints import read_actions, read_joints
from ..scene.mirrors import WholeMesh, live_mirrors
from ..scene.shape_keys import add_key, our_keys, remove_keys
from ..scene.targets import Targets, armatures_of, check_editable, quoted
from ..scene.write import make_single_user
from .tasks import NetworkTask


@dataclass(frozen=True)
class ClothOptions:
    settings: ClothSettings = field(default_factory=ClothSettings)
    body: str = ""
    pin_group: str = ""
    use_actions: bool = True
    apply_mirror: bool = False


class CorrectivesTask(NetworkTask):
    function = staticmethod(solve)

    def __init__(self, targets: Targets, options: ClothOptions) -> None:
        check_editable(targets.meshes)
        super().__init__(targets)
        self._options = options

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        armature, options, weights = gathered.targets.armature, self._options, gathered.read_weights()
        check_garments(gathered.targets, options)
        for obj, _, rows in gathered.each():
            bare = weights[rows].only(gathered.character.skeleton.deform).totals == 0
            if bare.any() or armature not in armatures_of(obj):
                what = "unweighted vertices" if bare.any() and not bare.all() else f'no weights for "{armature.name}"'
                raise AutoSkinError(f'Garment "{obj.name}" has {what}. Click Auto Skin first.')
        pins = [mesh.repeat(read.read_weights(obj, {options.pin_group: 0}).totals) for obj, mesh, _ in gathered.each()]
        job = ClothJob(
            gathered.character,
            weights,
            np.concatenate(pins),
            read_joints(armature),
            read_actions(armature) if options.use_actions else None,
            gather_painted(context, gathered.targets, options.body),
            bool(options.body),
            options.settings,
        )
        return (job,)

    def apply(self, context: Context, gathered: Gathered, result: ClothResult) -> str:
        for obj in (bpy.data.objects[name] for name in result.body):
            if our_keys(obj):
                raise AutoSkinError(
                    f'"{obj.name}" lies beneath and has correctives. Select it too, to solve the layers together.'
                )
        armature, garments, sculpted, added = gathered.targets.armature, gathered.targets.meshes, [], 0
        copied = make_single_user(garments)
        for obj, mesh, rows in gathered.each():
            sculpted += remove_keys(obj)[1]
            if live_mirrors(obj):
                _apply_mirrors(context, obj)
                rows = rows[_closest_vertices(mesh, read.read_geometry(obj, obj.matrix_world)[0])]
            to_local = np.array(obj.matrix_world.to_3x3().inverted_safe())
            for key in result.keys:
                if key.offsets[rows].any():
                    add_key(obj, armature, key.ramp, key.offsets[rows] @ to_local.T)
                    added += 1
        sentences = [
            f"Added {added} shape keys to {quoted(garments)}.",
            "Strain {:.1f}% to {:.1f}%, inside the body {:.1f}% to {:.1f}%.".format(*result.strain, *result.inside),
        ]
        if copied:
            sentences.append(f"Made {quoted(copied)} single-user.")
        return " ".join(sentences + describe_sculpted(sculpted) + result.notes)


def check_garments(targets: Targets, options: ClothOptions) -> None:
    """What can be told before the garments have weights."""
    if options.pin_group and not any(options.pin_group in obj.vertex_groups for obj in targets.meshes):
        raise AutoSkinError(f'No selected garment has the pin group "{options.pin_group}". Pick another, or none.')
    for obj in targets.meshes:
        keys, subject = obj.data.shape_keys, f'Garment "{obj.name}"'
        if live_mirrors(obj) and keys:
            raise AutoSkinError(f"{subject} has shape keys and a Mirror modifier. Make the mesh whole first.")
        if live_mirrors(obj) and not options.apply_mirror:
            raise AutoSkinError(
                f"{subject} has a Mirror modifier, so each key would move both sides. Turn on Apply Mirror."
            )
        if any(m.type == "ARMATURE" and m.use_deform_preserve_volume for m in obj.modifiers):
            raise AutoSkinError(
                f"{subject} uses Preserve Volume, and the keys are fitted to linear skinning, as in game engines. "
                "Turn it off in the Armature modifier."
            )
        if keys and not keys.use_relative:
            raise AutoSkinError(
                f"{subject} has absolute shape keys, which cannot be driven one by one. Make them relative."
            )


def describe_sculpted(names: list[str]) -> list[str]:
    return [f'Kept {len(names)} that you have edited, muted, such as "{names[0]}".'] if names else []


def _closest_vertices(mesh: WholeMesh, points: Array) -> Array:
    tree = KDTree(len(mesh.vertices))
    for number, vertex in enumerate(mesh.vertices.tolist()):
        tree.insert(vertex, number)
    tree.balance()
    return np.array([tree.find(point)[1] for point in points.tolist()])


def _apply_mirrors(context: Context, obj: Object) -> None:
    with context.temp_override(object=obj):
        for modifier in live_mirrors(obj):
            modifier.show_viewport = True
            bpy.ops.object.modifier_apply(modifier=modifier.name)
