"""Blender's glTF and FBX importers. They leave the file's own pose, with each clip stashed in NLA tracks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.errors import AutoSkinError
from ..scene.actions import action_curves
from ..scene.read import read_attribute
from .clips import Track, animated_data, unassign_actions
from .gltf.document import Json

USUAL_RATES = (24, 25, 30, 48, 50, 60)  # frames a second
LEAF_SUFFIX = "_end"  # of the bones that mark a chain's tip in FBX, and which engines may strip
NEUTRAL_BONE = "neutral_bone"  # which Blender's glTF exporter adds to hold the unweighted vertices


def last_line(error: Exception) -> str:
    """An operator's error holds its whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else repr(error)


@contextmanager
def blender_reading() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise AutoSkinError(f"Blender cannot read it: {last_line(error)}") from error


def import_gltf(path: Path, root: Json, rate: int, **options: Any) -> None:
    _import(bpy.ops.import_scene.gltf, path, rate, loglevel=50, **options)
    for armature in bpy.data.armatures:
        if (bone := armature.bones.get(NEUTRAL_BONE)) and len(armature.bones) > 1:
            bone.use_deform = False
    # A skinned node that is animated or has children becomes an empty, which takes the name from its mesh.
    meshes = {obj.data.name: obj for obj in bpy.data.objects if obj.type == "MESH" and obj.modifiers}
    for node in (node for node in root.get("nodes", ()) if "skin" in node and "mesh" in node):
        empty = bpy.data.objects.get(node.get("name", ""))
        obj = meshes.get(root["meshes"][node["mesh"]].get("name", f"Mesh_{node['mesh']}"))
        if empty and obj and empty.type == "EMPTY":
            name, empty.name = empty.name, f"{empty.name} Node"
            obj.name = name
            if not (empty.children or empty.animation_data or empty.keys()):
                bpy.data.objects.remove(empty)


def import_gltf_on_frames(path: Path, root: Json) -> None:
    """glTF has times and no frame rate, and exporters sample whole frames. The keys must land on them."""
    import_gltf(path, root, USUAL_RATES[0])
    curves = [curve for action in bpy.data.actions for curve in action_curves(action)]
    frames = np.concatenate([[0], *(read_attribute(c.keyframe_points, "co", np.float32, 2)[:, 0] for c in curves)])
    seconds = frames / USUAL_RATES[0]
    rate = min(USUAL_RATES, key=lambda rate: round(np.mean(np.abs((seconds * rate + 0.5) % 1 - 0.5) > 0.02), 1))
    if rate != USUAL_RATES[0]:
        import_gltf(path, root, rate)


def import_fbx(path: Path, takes: list[str], **options: Any) -> None:
    """The importer makes an action named OWNER|TAKE|LAYER for each thing that a take moves."""
    _import(bpy.ops.import_scene.fbx, path, USUAL_RATES[0], **options)
    groups = {group.name for obj in bpy.data.objects for group in obj.vertex_groups}
    for bone in (bone for armature in bpy.data.armatures for bone in armature.bones):
        if bone.parent and not bone.children and bone.name.lower().endswith(LEAF_SUFFIX) and bone.name not in groups:
            bone.use_deform = False
    owners = sorted(animated_data(), key=lambda owner: -len(owner.name))
    by_length, found = sorted(takes, key=len, reverse=True), []
    for action in bpy.data.actions:
        slot = next(iter(getattr(action, "slots", ())), None)
        named = (Track(owner, action, slot) for owner in owners if action.name.startswith(f"{owner.name}|"))
        if track := next((track for track in named if track.moves_owner()), None):  # a camera is named as its object
            rest = action.name.removeprefix(f"{track.owner.name}|")
            whole = [take for take in by_length if f"{rest}|".startswith(f"{take}|")]
            take = (whole or [take for take in by_length if take.startswith(rest)] or [rest])[0]  # a name may be cut
            found.append((take, track))
    places = {take: place for place, take in enumerate(takes)}
    for take, track in sorted(found, key=lambda pair: -places.get(pair[0], len(takes))):  # the first goes on top
        track.stash(take)


def _import(operator: Callable[..., Any], path: Path, rate: int, **options: Any) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = rate
    # Importers assign the first clip, which would overwrite the pose as soon as the scene is evaluated.
    bpy.app.handlers.depsgraph_update_pre.append(unassign_actions)
    try:
        with blender_reading():
            operator(filepath=str(path), **options)
    finally:
        bpy.app.handlers.depsgraph_update_pre.remove(unassign_actions)
    unassign_actions()
