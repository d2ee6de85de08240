"""The steps of one click: weights alone, or weights and then correctives."""

from dataclasses import replace
from itertools import compress

from bpy.types import Context, Object

from ...core.character import Character
from ...core.correctives.layers import find_worn
from ...core.errors import AutoSkinError
from ..scene import read
from ..scene.character import Options, gather_character, gather_painted
from ..scene.targets import Targets, armatures_of, outside_edit_mode, quoted
from .correctives import ClothOptions, CorrectivesTask, check_garments
from .tasks import SkinTask, Task, worker


def plan_tasks(context: Context, targets: Targets, options: Options, cloth: ClothOptions | None) -> list[Task]:
    """With correctives, whatever lies beneath is skinned first, so that the garments can follow it."""
    if options.only_selected_vertices and context.object in targets.meshes and context.object.mode != "OBJECT":
        # The vertex selections of the other meshes are out of sight.
        targets = replace(targets, meshes=[obj for obj in targets.meshes if obj.mode == context.object.mode])
    if options.body and (options.follow_body or cloth) and len(targets.meshes) > 1:
        # A picked body keeps its weights, unless it is selected alone.
        kept = [
            obj for obj in targets.meshes if obj.name == options.body and _is_skinned(context, obj, targets.armature)
        ]
        targets = replace(targets, meshes=[obj for obj in targets.meshes if obj not in kept])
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
    if body_name:
        worn = [obj.name != body_name for obj in targets.meshes]
    else:
        own = [Character(mesh.vertices, mesh.triangles, gathered.character.skeleton) for mesh in gathered.meshes]
        worn = worker.call(find_worn, own, painted)
    garments = list(compress(targets.meshes, worn))
    if not garments:
        raise AutoSkinError(f"No body lies beneath {quoted(targets.meshes)}. Show a skinned body, or pick it.")
    return replace(targets, meshes=garments)


def _is_skinned(context: Context, obj: Object, armature: Object) -> bool:
    with outside_edit_mode(context):
        weights = read.read_weights(obj, {bone.name: 0 for bone in armature.data.bones if bone.use_deform})
    return armature in armatures_of(obj) and bool(weights.weights.any())
