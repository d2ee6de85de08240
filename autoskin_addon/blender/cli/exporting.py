"""Blender's glTF and FBX exporters, with each clip as one animation or take. They spoil the scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import AutoSkinError
from ..scene.mirrors import live_mirrors
from ..scene.targets import armatures_of, widgets_of
from .clips import Clip, all_clips, animated_data, frame_range, player, unassign_actions


def export_scene(path: Path) -> list[str]:
    """Returns a sentence for each modifier that had to be left out."""
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    notes = _prepare_meshes(path.suffix)
    rigs = {armature for obj in bpy.data.objects if obj.users_scene for armature in armatures_of(obj)}
    clips = all_clips(sorted((rig for rig in rigs if not rig.library), key=lambda rig: rig.name))
    (_export_fbx if path.suffix.lower() == ".fbx" else _export_gltf)(path, clips)
    return notes


def _prepare_meshes(suffix: str) -> list[str]:
    objects, notes = {obj for scene in bpy.data.scenes for obj in scene.objects}, []
    widgets = {widget for obj in objects if obj.type == "ARMATURE" and obj.pose for widget in widgets_of(obj)}
    for obj in sorted(objects - widgets, key=lambda obj: obj.name):
        # These formats have no modifiers, and applying them drops shape keys. The keys matter more.
        if obj.type != "MESH" or not obj.data.shape_keys or len(obj.data.shape_keys.key_blocks) < 2:
            continue
        if live_mirrors(obj):
            raise AutoSkinError(
                f'Mesh "{obj.name}" has shape keys under a Mirror modifier, which {suffix} cannot hold. '
                "Write a .blend, or make the mesh whole first."
            )
        for modifier in [modifier for modifier in obj.modifiers if modifier.type != "ARMATURE"]:
            notes.append(f'Left out modifier "{modifier.name}" of "{obj.name}", to keep its shape keys.')
            obj.modifiers.remove(modifier)
    bpy.data.batch_remove(widgets)
    return notes


def _export_gltf(path: Path, clips: dict[str, Clip]) -> None:
    unassign_actions()
    _drop_own_properties()
    for owner in animated_data():
        for track in list(owner.animation_data.nla_tracks):
            owner.animation_data.nla_tracks.remove(track)
    for name, clip in clips.items():
        for track in clip:
            track.stash(name)
    # Since Blender 4.4, tracks of one name are merged only on request.
    settings = bpy.ops.export_scene.gltf.get_rna_type().properties
    merging = {"export_merge_animation": "NLA_TRACK"} if "export_merge_animation" in settings else {}
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix.lower() == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures",
        export_apply=True,
        export_extras=True,
        export_cameras=True,
        export_lights=True,
        export_tangents=True,
        export_attributes=True,
        export_all_influences=True,
        export_anim_single_armature=False,
        **merging,
    )


def _drop_own_properties() -> None:
    """The glTF exporter would write them among the user's custom properties."""
    bones = [bone for armature in bpy.data.armatures for bone in armature.bones]
    owners = {"auto_skin": [*bpy.data.scenes, *bpy.data.objects], "auto_skin_checksums": bpy.data.meshes}
    for name, blocks in (owners | {"auto_skin_name": bones}).items():
        for block in blocks:
            block.property_unset(name)


def _export_fbx(path: Path, clips: dict[str, Clip]) -> None:
    with _as_takes(clips):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            apply_scale_options="FBX_SCALE_ALL",  # or a file in metres would have objects of scale 100
            add_leaf_bones=False,
            use_tspace=True,
            use_custom_props=True,
            path_mode="COPY",
            embed_textures=True,
        )


@contextmanager
def _as_takes(clips: dict[str, Clip]) -> Iterator[None]:
    """The exporter's options make a take of the timeline, or of one object's action. This has it bake each clip."""
    from io_scene_fbx import export_fbx_bin as exporter

    def bake_takes(scene_data: Any) -> tuple[list[Any], set[Any], float, float]:
        scene, title = scene_data.scene, scene_data.scene.name
        takes: list[Any] = []
        with player(clips) as play:
            for number, (name, clip) in enumerate(clips.items()):
                play(clip)
                scene.name = f"Auto Skin take {number}"  # the ids of the take's parts are made from it
                if take := exporter.fbx_animations_do(scene_data, None, *frame_range(clip), True, force_keep=True):
                    takes.append((*take[:3], name.encode(), *take[4:]))
        scene.name = title
        scene.frame_set(scene.frame_current)
        animated = {(key, attribute) for take in takes for key, (_, curves) in take[1].items() for attribute in curves}
        return takes, animated, 0.0, max((take[5] for take in takes), default=0.0)

    original, exporter.fbx_animations = exporter.fbx_animations, bake_takes
    try:
        yield
    finally:
        exporter.fbx_animations = original
