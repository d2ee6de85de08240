"""Gives garments and bodies their corrective shape keys."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils.kdtree import KDTree

from ...core.correctives.cloth import solve as cloth
from ...core.correctives.flesh import solve as flesh
from ...core.correctives.job import (
    ClothJob,
    ClothResult,
    ClothSettings,
    Corrective,
    FleshJob,
    FleshResult,
    FleshSettings,
)
from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.weights.influences import Influences
from ..scene import read
from ..scene.character import PIN_GROUP, Gathered, gather_painted
from ..scene.joints import read_actions, read_joints
from ..scene.mirrors import WholeMesh, live_mirrors
from ..scene.shape_keys import CLOTH, VOLUME, add_key, has_cloth_keys, read_keys, remove_keys
from ..scene.targets import Targets, armatures_of, check_editable, quoted
from ..scene.write import make_single_user, write_weights
from .tasks import Task


@dataclass(frozen=True)
class ClothOptions:
    settings: ClothSettings = field(default_factory=ClothSettings)
    body: str = ""
    pin_group: str = ""
    use_actions: bool = True
    apply_mirror: bool = False


@dataclass(frozen=True)
class FleshOptions:
    settings: FleshSettings = field(default_factory=FleshSettings)
    use_actions: bool = True
    apply_mirror: bool = False


class _KeysTask(Task):
    def __init__(self, targets: Targets) -> None:
        check_editable(targets.meshes)
        super().__init__(targets)

    def reads_weights(self, _arguments: tuple[Any, ...]) -> bool:
        return True


class CorrectivesTask(_KeysTask):
    function = staticmethod(cloth.solve)

    def __init__(self, targets: Targets, options: ClothOptions) -> None:
        super().__init__(targets)
        self._options = options

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        armature, options = gathered.targets.armature, self._options
        check_garments(gathered.targets, options)
        weights = _read_skinned(gathered, "Garment")
        pins = [mesh.repeat(read.read_weights(obj, {options.pin_group: 0}).totals) for obj, mesh, _ in gathered.each()]
        painted = gather_painted(context, gathered.targets, options.body)
        beneath = [obj for mesh in painted if not live_mirrors(obj := context.scene.objects[mesh.name])]
        job = ClothJob(
            gathered.character,
            weights,
            np.concatenate(pins),
            read_joints(armature),
            read_actions(armature) if options.use_actions else None,
            painted,
            bool(options.body),
            options.settings,
            {obj.name: read_keys(obj, armature) for obj in beneath},
            _fixed_weights(gathered) if options.settings.fit_weights else None,
        )
        return (job,)

    def apply(self, context: Context, gathered: Gathered, result: ClothResult) -> str:
        for obj in (bpy.data.objects[name] for name in result.body):
            if has_cloth_keys(obj):
                raise AutoSkinError(
                    f'"{obj.name}" lies beneath and has correctives. Select it too, to solve the layers together.'
                )
        figures = "Skin showing {:.2f}% to {:.2f}%, strain {:.1f}% to {:.1f}%.".format(*result.showing, *result.strain)
        added, *rest = _replace_keys(context, gathered, CLOTH, result.keys, result.weights)
        return " ".join([added, figures, *rest, *result.notes])


class BodyCorrectivesTask(_KeysTask):
    function = staticmethod(flesh.solve)

    def __init__(self, targets: Targets, options: FleshOptions, garments: list[Object]) -> None:
        """`garments` are those over the body that this click leaves as they are."""
        super().__init__(targets)
        self._options, self._garments = options, quoted(garments)

    def arguments(self, context: Context, gathered: Gathered) -> tuple[Any, ...]:
        armature, options = gathered.targets.armature, self._options
        check_body(gathered.targets, options)
        weights, recorded = _read_skinned(gathered, "Mesh"), read_actions(armature) if options.use_actions else None
        return (FleshJob(gathered.character, weights, read_joints(armature), recorded, options.settings),)

    def apply(self, context: Context, gathered: Gathered, result: FleshResult) -> str:
        for obj, _, rows in gathered.each():
            if any(key.offsets[rows].any() for key in result.keys):
                _check_takes_keys(obj, "Mesh", self._options.apply_mirror)
        added, *rest = _replace_keys(context, gathered, VOLUME, result.keys)
        figures = "Thickness lost at the joints {:.0f}% to {:.0f}%.".format(*result.collapse)
        advice = [f"Click Add Correctives for {self._garments}, to fit the new shape."] if self._garments else []
        return " ".join([added, figures, *rest, *advice])


def check_garments(targets: Targets, options: ClothOptions) -> None:
    """What can be told before the garments have weights."""
    if options.pin_group and not any(options.pin_group in obj.vertex_groups for obj in targets.meshes):
        raise AutoSkinError(f'No selected garment has the pin group "{options.pin_group}". Pick another, or none.')
    for obj in targets.meshes:
        _check_takes_keys(obj, "Garment", options.apply_mirror)


def check_body(targets: Targets, options: FleshOptions) -> None:
    """The main mesh. The others, such as mirrored lashes, are checked only if they get keys."""
    _check_takes_keys(max(targets.meshes, key=lambda obj: obj.dimensions.length), "Mesh", options.apply_mirror)


def describe_sculpted(names: list[str]) -> list[str]:
    return [f'Kept {len(names)} that you have edited, muted, such as "{names[0]}".'] if names else []


def _check_takes_keys(obj: Object, noun: str, apply_mirror: bool) -> None:
    keys, subject = obj.data.shape_keys, f'{noun} "{obj.name}"'
    if live_mirrors(obj) and keys:
        raise AutoSkinError(f"{subject} has shape keys and a Mirror modifier. Make the mesh whole first.")
    if live_mirrors(obj) and not apply_mirror:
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


def _read_skinned(gathered: Gathered, noun: str) -> Influences:
    armature, weights = gathered.targets.armature, gathered.read_weights()
    for obj, _, rows in gathered.each():
        bare = weights[rows].only(gathered.character.skeleton.deform).totals == 0
        if bare.any() or armature not in armatures_of(obj):
            what = "unweighted vertices" if bare.any() and not bare.all() else f'no weights for "{armature.name}"'
            raise AutoSkinError(f'{noun} "{obj.name}" has {what}. Click Auto Skin first.')
    return weights


def _fixed_weights(gathered: Gathered) -> Array:
    return np.concatenate([mesh.repeat(_is_hand_work(obj)) for obj, mesh, _ in gathered.each()])


def _is_hand_work(obj: Object) -> Array:
    """A mask of the vertices that are pinned, or in a locked group."""
    names = [group.name for group in obj.vertex_groups if group.lock_weight or group.name == PIN_GROUP]
    return read.read_weights(obj, dict.fromkeys(names, 0)).totals > 0


def _replace_keys(
    context: Context, gathered: Gathered, kind: str, keys: list[Corrective], weights: Influences | None = None
) -> list[str]:
    """Says what was done, the keys first."""
    armature, objects, sculpted = gathered.targets.armature, gathered.targets.meshes, []
    copied, keyed = make_single_user(objects), []
    for obj, mesh, rows in gathered.each():
        sculpted += remove_keys(obj)[1]
        own = [key for key in keys if key.offsets[rows].any()]
        if not own and not weights:
            continue
        if live_mirrors(obj):
            _apply_mirrors(context, obj)
            rows = rows[_closest_vertices(mesh, read.read_geometry(obj, obj.matrix_world)[0])]
        if weights:
            write_weights(obj, armature, weights[rows], ~_is_hand_work(obj))
        to_local = np.array(obj.matrix_world.to_3x3().inverted_safe())
        for key in own:
            add_key(obj, armature, kind, key.ramp, key.offsets[rows] @ to_local.T)
            keyed.append(obj)
    fitted = ", and fitted the weights" if weights else ""
    sentences = [f"Added {len(keyed)} shape keys to {quoted(set(keyed or objects))}{fitted}."]
    if copied:
        sentences.append(f"Made {quoted(copied)} single-user.")
    return sentences + describe_sculpted(sculpted)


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
