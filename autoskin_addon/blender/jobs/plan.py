"""The steps of one click: weights alone, or weights and then correctives."""

from dataclasses import replace

from bpy.types import Context, Object

from ...core.character import Character, PaintedMesh
from ...core.errors import AutoSkinError
from ...core.geometry.layering import is_worn_over
from ..scene.character import Options, gather_character, gather_painted
from ..scene.targets import Targets, armatures_of, outside_edit_mode, quoted
from .correctives import ClothOptions, CorrectivesTask, check_garments
from .tasks import SkinTask, Task


def plan_tasks(context: Context, targets: Targets, options: Options, cloth: ClothOptions | None) -> list[Task]:
    """With correctives, whatever lies beneath is skinned first, so that the garments can follow it."""
    if options.only_selected_vertices and context.object in targets.meshes and context.object.mode != "OBJECT":
        # The vertex selections of the other meshes are out of sight.
        targets = replace(targets, meshes=[obj for obj in targets.meshes if obj.mode == context.object.mode])
    if options.body and (options.follow_body or cloth) and len(targets.meshes) > 1:
        # A picked body that has weights keeps them, selected or not.
        bound = [obj for obj in targets.meshes if obj.name == options.body and targets.armature in armatures_of(obj)]
        targets = replace(targets, meshes=[obj for obj in targets.meshes if obj not in bound or not obj.vertex_groups])
    if not cloth:
        return [SkinTask(targets, options)]
    garments = find_garments(context, targets, options.body)
    check_garments(garments, cloth)
    rest = replace(targets, meshes=[obj for obj in targets.meshes if obj not in garments.meshes])
    first = [SkinTask(rest, replace(options, follow_body=False))] if rest.meshes else []
    return [*first, SkinTask(garments, options), CorrectivesTask(garments, cloth)]


def find_garments(context: Context, targets: Targets, body_name: str) -> Targets:
    """The meshes that lie over a skinned one, or over another of the selection."""
    with outside_edit_mode(context):
        gathered, painted = gather_character(context, targets), gather_painted(context, targets, body_name)
    own = [Character(mesh.vertices, mesh.triangles, gathered.character.skeleton) for mesh in gathered.meshes]
    beneath: list[Character | PaintedMesh] = [*painted, *own]

    def is_garment(obj: Object, mesh: Character) -> bool:
        if body_name:
            return obj.name != body_name
        return any(is_worn_over(mesh, other) for other in beneath if other is not mesh)

    garments = [obj for obj, mesh in zip(targets.meshes, own, strict=True) if is_garment(obj, mesh)]
    if not garments:
        raise AutoSkinError(f"No body lies beneath {quoted(targets.meshes)}. Show a skinned body, or pick it.")
    return replace(targets, meshes=garments)
