"""The steps of one click: weights, then the body's correctives, then the garments'."""

from dataclasses import replace
from itertools import compress

from bpy.types import Context, Object

from ...core.character import Character
from ...core.errors import AutoSkinError
from ...core.geometry.layering import find_worn
from ..scene import read
from ..scene.character import Options, gather_character, gather_painted
from ..scene.shape_keys import has_cloth_keys
from ..scene.targets import Targets, outside_edit_mode, quoted
from .correctives import BodyCorrectivesTask, ClothOptions, CorrectivesTask, FleshOptions, check_body, check_garments
from .tasks import SkinTask, Task, worker


def plan_tasks(
    context: Context, targets: Targets, options: Options, cloth: ClothOptions | None, flesh: FleshOptions | None = None
) -> list[Task]:
    """With correctives, whatever lies beneath is skinned first, so that the garments can follow it."""
    if options.only_selected_vertices and context.object in targets.meshes and context.object.mode != "OBJECT":
        # The vertex selections of the other meshes are out of sight.
        targets = replace(targets, meshes=[obj for obj in targets.meshes if obj.mode == context.object.mode])
    selection = targets
    if options.body and (options.follow_body or cloth) and len(targets.meshes) > 1:
        # A picked body keeps its weights, unless it is selected alone.
        kept = [
            obj for obj in targets.meshes if obj.name == options.body and _is_skinned(context, obj, targets.armature)
        ]
        targets = _without(targets, kept)
    if not cloth:
        return [SkinTask(targets, options), *([body_task(context, selection, flesh)] if flesh else [])]
    garments = find_garments(context, targets, options.body)
    check_garments(garments, cloth)
    rest, bodies = (_without(meshes, garments.meshes) for meshes in (targets, selection))
    tasks: list[Task] = [SkinTask(rest, replace(options, follow_body=False))] if rest.meshes else []
    tasks.append(SkinTask(garments, options))
    if flesh and bodies.meshes:
        check_body(bodies, flesh)
        tasks.append(BodyCorrectivesTask(bodies, flesh, []))
    return [*tasks, CorrectivesTask(garments, cloth)]


def body_task(context: Context, targets: Targets, options: FleshOptions) -> Task:
    """Selected garments follow the body, unless they have correctives of their own, which stay."""
    fitted = [obj for obj in targets.meshes if has_cloth_keys(obj)]
    if fitted == targets.meshes:
        raise AutoSkinError(f"{quoted(fitted)} has garment correctives. Select the body, or remove them first.")
    bodies = _without(targets, fitted)
    check_body(bodies, options)
    return BodyCorrectivesTask(bodies, options, _left_behind(context, bodies))


def _left_behind(context: Context, bodies: Targets) -> list[Object]:
    """The other skinned meshes that lie over the bodies."""
    with outside_edit_mode(context):
        if not (others := gather_painted(context, bodies, "")):
            return []
        body = gather_character(context, bodies).character
    worn = worker.call(find_worn, [Character(mesh.vertices, mesh.triangles, body.skeleton) for mesh in others], [body])
    return [context.scene.objects[mesh.name] for mesh in compress(others, worn)]


def _without(targets: Targets, meshes: list[Object]) -> Targets:
    return replace(targets, meshes=[obj for obj in targets.meshes if obj not in meshes])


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
        return read.is_skinned(obj, armature)
