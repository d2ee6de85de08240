"""Opens and saves character files with Blender's own importers and exporters."""

import filecmp
import shutil
import uuid
from pathlib import Path

import bpy
import numpy as np

from ...core.errors import AutoSkinError
from ..scene.actions import action_curves, stash_actions
from ..scene.mirrors import live_mirrors
from ..scene.read import read_attribute
from ..scene.targets import armatures_of, widgets_of


def open_file(path: Path) -> None:
    suffix = path.suffix.lower()
    try:
        if suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
            return
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        if suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path))
            return
        bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50)
        # glTF has times and no frame rate, and exporters sample whole frames. The keys must land on them.
        if (rate := _key_rate()) != bpy.context.scene.render.fps:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            bpy.context.scene.render.fps = rate
            bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50)
    except RuntimeError as error:
        raise AutoSkinError(f"Blender cannot read it: {_last_words(error)}") from error


def _key_rate() -> int:
    """The lowest usual frame rate at which the animation's keys fall on frames."""
    curves = [curve for action in bpy.data.actions for curve in action_curves(action)]
    frames = np.concatenate([[0], *(read_attribute(c.keyframe_points, "co", np.float32, 2)[:, 0] for c in curves)])
    seconds, rates = frames / bpy.context.scene.render.fps, (24, 25, 30, 48, 50, 60)
    return min(rates, key=lambda rate: round(np.mean(np.abs((seconds * rate + 0.5) % 1 - 0.5) > 0.02), 1))


def save_file(path: Path) -> list[str]:
    """The file appears whole or not at all. Returns a sentence for each modifier that had to be left out."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".blend":  # Blender renames it into place, and remaps relative paths
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
            return []
        notes = _prepare_export(path.suffix)
        folder = path.with_name(f".autoskin-{uuid.uuid4().hex}")
        folder.mkdir()  # on Windows, files made in one of tempfile's folders would stay private to their owner
        try:
            _export(folder / path.name)
            _move_into_place(folder, path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except (RuntimeError, OSError) as error:
        raise AutoSkinError(f'"{path}" cannot be written: {_last_words(error)}') from error
    return notes


def _move_into_place(folder: Path, path: Path) -> None:
    """A .gltf's buffers and textures go first, so that the file itself marks the job as finished."""
    files = sorted((file for file in folder.rglob("*") if file.is_file()), key=lambda file: file.name == path.name)
    moves = {file: path.parent / file.relative_to(folder) for file in files}
    for file, place in moves.items():
        if place.exists() and not path.exists() and not filecmp.cmp(file, place, shallow=False):
            raise AutoSkinError(f'"{path}" would replace "{place}", which is not its own. Choose another name.')
    for file, place in moves.items():
        place.parent.mkdir(exist_ok=True)
        file.replace(place)


def _prepare_export(suffix: str) -> list[str]:
    objects, notes = bpy.context.scene.objects, []
    bpy.data.batch_remove({widget for obj in objects if obj.type == "ARMATURE" for widget in widgets_of(obj)})
    for obj in objects:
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
    return notes


def _export(path: Path) -> None:
    if path.suffix.lower() == ".fbx":
        bpy.ops.export_scene.fbx(
            filepath=str(path), add_leaf_bones=False, use_custom_props=True, path_mode="COPY", embed_textures=True
        )
        return
    for armature in {armature for obj in bpy.context.scene.objects for armature in armatures_of(obj)}:
        stash_actions(armature)
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix.lower() == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures",
        export_apply=True,
        export_extras=True,
        export_cameras=True,
        export_lights=True,
        export_all_influences=True,
    )


def _last_words(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else repr(error)
