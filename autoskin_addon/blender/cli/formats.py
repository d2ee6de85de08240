"""Opens and saves whole scenes with Blender itself: for .blend files, and from one format to another."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ...core.errors import AutoSkinError
from ..scene.targets import Targets
from . import blend
from .characters import show_here
from .clips import stashed_clips
from .exporting import export_scene
from .fbx.document import Document, name_of
from .gltf.document import linked_file, reading, split_container
from .importing import blender_reading, import_fbx, import_gltf_on_frames, last_line
from .losses import describe, lost_from_fbx, lost_from_gltf, lost_from_scene
from .outputs import move_into_place, staged_files, staging, writing


class BlenderFile:
    def __init__(self, source: Path, output: Path) -> None:
        self._output, self._imported = output, source.suffix.lower() != ".blend"
        self._lost: list[str] = []
        self.linked_files: list[Path] = []
        suffix = output.suffix.lower()
        if not self._imported:
            _open_blend(source)
        elif source.suffix.lower() == ".fbx":
            document = Document.load(source)
            self._lost = lost_from_fbx(document)
            import_fbx(source, list(map(name_of, document.of_kind(b"AnimationStack"))))
        else:
            with reading():
                root, _ = split_container(source.read_bytes())
                files = (linked_file(item, source.parent) for item in root.get("buffers", []) + root.get("images", []))
                self.linked_files = list(filter(None, files))
            import_gltf_on_frames(source, root)
            self._lost = lost_from_gltf(root, suffix)
        if suffix != ".blend":  # these are copied into the output
            self.linked_files += [Path(path) for path in bpy.utils.blend_paths(absolute=True)]

    def save(self, characters: list[Targets], stage: Path) -> list[str]:
        suffix, context = self._output.suffix.lower(), bpy.context
        if suffix == ".blend":
            if self._imported:
                _assign_first_clip()
        elif suffix == ".fbx":  # which holds one scene
            others = [scene for scene in bpy.data.scenes if scene != context.scene and not scene.library]
            whole = context.scene.objects if self._imported else ()
            show_here(context, [*whole, *(obj for scene in others for obj in scene.view_layers[0].objects)])
            show_here(context, [obj for targets in characters for obj in (targets.armature, *targets.meshes)])
        lost = self._lost + (lost_from_scene(suffix) if suffix != ".blend" else [])
        return _save(self._output, stage) + describe(lost, suffix)


def open_file(path: Path) -> None:
    """As Blender's menu would, with the first clip playing."""
    BlenderFile(path, path.with_suffix(".blend"))
    if path.suffix.lower() != ".blend":
        _assign_first_clip()


def save_file(path: Path) -> list[str]:
    """The file appears whole or not at all. Returns a sentence for each modifier that had to be left out."""
    with staging(path) as stage, writing(path), blender_writing(path):
        notes = _save(path, stage)
        move_into_place(staged_files(stage, path))
    return notes


@contextmanager
def blender_writing(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise AutoSkinError(f'"{path}" cannot be written: {last_line(error)}') from error


def _open_blend(path: Path) -> None:
    with blender_reading():  # without its interface, a file would lose its workspaces
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=True, use_scripts=False)
    if (version := tuple(bpy.data.version[:2])) > bpy.app.version[:2]:
        raise AutoSkinError("It was saved by Blender {}.{}, and an older one would lose data.".format(*version))
    for block in bpy.data.user_map():
        if not block.users and not block.library:
            block.use_extra_user = True  # or saving would drop it


def _save(path: Path, stage: Path) -> list[str]:
    if path.suffix.lower() != ".blend":
        return export_scene(stage / path.name)
    beside = stage.with_suffix(".blend")  # Blender makes links relative to the folder that it saves in
    bpy.ops.wm.save_as_mainfile(filepath=str(beside), copy=True)
    if not blend.is_whole(beside):
        raise AutoSkinError(f'"{path}" cannot be written: it was cut off. Check that the disk has room.')
    beside.replace(stage / path.name)
    return []


def _assign_first_clip() -> None:
    for track in next(iter(stashed_clips().values()), ()):
        track.assign(track.owner.animation_data)
