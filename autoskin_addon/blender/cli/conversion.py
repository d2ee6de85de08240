"""Skins one file. Runs in a Blender of its own, so that a file that crashes Blender fails alone."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Context, Object

from ...core.errors import AutoSkinError
from ...core.job import Progress
from ...core.network.runtime import load_network
from ..jobs.correctives import ClothOptions
from ..jobs.plan import plan_tasks
from ..jobs.runner import run_tasks
from ..jobs.tasks import worker
from ..scene.character import Options
from ..scene.targets import Targets, armatures_of, generated_rig, hangs_from_bone, quoted, widgets_of
from .formats import open_file, save_file
from .preview import render_preview


@dataclass(frozen=True)
class Conversion:
    source: Path
    output: Path
    preview: Path | None


def convert(
    conversion: Conversion, options: Options, cloth: ClothOptions | None, mesh_names: list[str], progress: Progress
) -> list[str]:
    """What was done, in sentences."""
    worker.prepare(load_network, options.settings.model)  # while the file is read
    open_file(conversion.source)
    context = bpy.context
    characters = characters_in(context, mesh_names, options.body)
    messages = [run_tasks(context, plan_tasks(context, targets, options, cloth)) for targets in characters]
    messages += save_file(conversion.output)
    if conversion.preview:
        render_preview(context, characters, conversion.preview)
    return messages


def characters_in(context: Context, mesh_names: list[str], body_name: str = "") -> list[Targets]:
    """The meshes bound to each armature, or all of them where none is bound, less props and bone widgets."""
    objects = sorted(context.scene.objects, key=lambda obj: obj.name)
    armatures = [obj for obj in objects if obj.type == "ARMATURE"]
    if not armatures:
        raise AutoSkinError("It has no armature. Add one, or leave the file out.")
    meshes = [obj for obj in objects if obj.type == "MESH" and obj.name != body_name]
    if mesh_names:
        if missing := set(mesh_names) - {obj.name for obj in meshes}:
            raise AutoSkinError(f'It has no mesh named "{min(missing)}". Its meshes are {quoted(meshes)}.')
        meshes = [obj for obj in meshes if obj.name in mesh_names]
    else:
        widgets = {widget for armature in armatures for widget in widgets_of(armature)}
        meshes = [obj for obj in meshes if obj.data.polygons and obj not in widgets]
        meshes = [obj for obj in meshes if armatures_of(obj)] or [obj for obj in meshes if not hangs_from_bone(obj)]
    owners = {obj: armatures_of(obj) or [_only_rig(armatures, obj)] for obj in meshes}
    characters = [Targets(armature, [obj for obj in meshes if armature in owners[obj]]) for armature in armatures]
    if not meshes:
        raise AutoSkinError("It has no mesh to skin. Name one with --mesh if it hangs from a bone.")
    return [targets for targets in characters if targets.meshes]


def _only_rig(armatures: list[Object], obj: Object) -> Object:
    if obj.parent in armatures:
        return obj.parent
    rigs = [armature for armature in armatures if not generated_rig(armature)]
    if len(rigs) != 1:
        raise AutoSkinError(f'Mesh "{obj.name}" could belong to any of {quoted(armatures)}. Parent it to one.')
    return rigs[0]
