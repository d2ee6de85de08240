"""Opens and saves character files with Blender's own importers and exporters."""

import tempfile
from pathlib import Path

import bpy

from ..core.errors import AutoSkinError
from .mirrors import live_mirrors


def open_file(path: Path) -> None:
    suffix = path.suffix.lower()
    try:
        if suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
            return
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        if suffix == ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path))
        else:
            bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50)
    except RuntimeError as error:
        raise AutoSkinError(f"Blender cannot read it: {_last_words(error)}") from error


def save_file(path: Path) -> None:
    """The file appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".blend":  # Blender renames it into place, and remaps relative paths
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".autoskin-") as folder:
            _export(Path(folder, path.name))
            # A .gltf's buffers and textures go first, so that the file itself marks the job as finished.
            for file in sorted(Path(folder).rglob("*"), key=lambda file: file.name == path.name):
                if file.is_file():
                    destination = path.parent / file.relative_to(folder)
                    destination.parent.mkdir(exist_ok=True)
                    file.replace(destination)
    except (RuntimeError, OSError) as error:
        raise AutoSkinError(f'"{path}" cannot be written: {_last_words(error)}') from error


def _export(path: Path) -> None:
    for obj in bpy.context.scene.objects:
        # These formats have no modifiers, and applying them drops shape keys. The keys matter more.
        if obj.type == "MESH" and obj.data.shape_keys and len(obj.data.shape_keys.key_blocks) > 1:
            if live_mirrors(obj):
                raise AutoSkinError(
                    f'Mesh "{obj.name}" has shape keys under a Mirror modifier, which {path.suffix} cannot hold. '
                    "Write a .blend, or make the mesh whole first."
                )
            for modifier in [modifier for modifier in obj.modifiers if modifier.type != "ARMATURE"]:
                obj.modifiers.remove(modifier)
    if path.suffix.lower() == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, path_mode="COPY", embed_textures=True)
        return
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB" if path.suffix.lower() == ".glb" else "GLTF_SEPARATE",
        export_texture_dir=f"{path.stem}_textures",
        export_apply=True,
        export_all_influences=True,
    )


def _last_words(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ") if lines else repr(error)
