"""The steps of one click: weights alone, or weights and then correctives."""

from dataclasses import replace

from bpy.types import Context

from ..core.body import meshes_beneath
from ..core.character import Character, PaintedMesh
from ..core.errors import AutoSkinError
from ..core.influences import Influences
from .garments.task import ClothOptions, CorrectivesTask, check_garments
from .gathering import Options, gather_character, gather_context
from .targets import Targets, check_editable, outside_edit_mode, quoted
from .tasks import SkinTask, Task


def plan_tasks(context: Context, targets: Targets, options: Options, cloth: ClothOptions | None) -> list[Task]:
    """With correctives, whatever lies beneath is skinned first, so that the garments can follow it."""
    if not cloth:
        return [SkinTask(targets, options)]
    check_editable(targets.meshes)
    garments = find_garments(context, targets, options.body)
    check_garments(garments, cloth)
    rest = replace(targets, meshes=[obj for obj in targets.meshes if obj not in garments.meshes])
    first = [SkinTask(rest, replace(options, follow_body=False))] if rest.meshes else []
    return [*first, SkinTask(garments, options), CorrectivesTask(garments, cloth)]


def find_garments(context: Context, targets: Targets, body_name: str) -> Targets:
    """The meshes that lie over another one, which does not also lie over them."""
    with outside_edit_mode(context):
        gathered, painted = gather_character(context, targets), gather_context(context, targets, body_name)
    skeleton = gathered.character.skeleton
    own = [PaintedMesh(obj.name, m.vertices, m.triangles, Influences.empty(0)) for obj, m, _ in gathered.each()]

    def lies_over(upper: PaintedMesh, lower: PaintedMesh) -> bool:
        return bool(meshes_beneath(Character(upper.vertices, upper.triangles, skeleton), [lower]))

    def is_garment(mesh: PaintedMesh) -> bool:
        if body_name:
            return mesh.name != body_name
        return any(
            lies_over(mesh, other) and not lies_over(other, mesh) for other in (*own, *painted) if other is not mesh
        )

    garments = [obj for obj, mesh in zip(targets.meshes, own, strict=True) if is_garment(mesh)]
    if not garments:
        raise AutoSkinError(f"No body lies beneath {quoted(targets.meshes)}. Show a skinned body, or pick it.")
    return replace(targets, meshes=garments)
