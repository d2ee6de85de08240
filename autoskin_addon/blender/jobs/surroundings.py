"""What the meshes around a region mean for a repair: which go with it, and which hold its seams."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object

from ...core.character import Character
from ...core.geometry.arrays import Array
from ...core.geometry.meshes import cells_within, cut_by
from ...core.repairs.clothes import find_clothes_of, over_selection
from ...core.repairs.cropping import surroundings, with_neighbours
from ...core.repairs.joins import find_joins
from ...core.repairs.region import LAYER_GAP
from ...worker import worker
from ..scene.character import gather_character
from ..scene.regions import Placed, SceneRegion
from .scope import Scope


def open_region(
    context: Context, scope: Scope, placed: Placed, near: Array, selected: Array, symmetry: bool
) -> SceneRegion:
    """Its seams with other meshes are pinned. Clothes that change along with their body get no hand work by it."""
    inside = _pieces(placed, near)
    outside = _pieces_around(context, scope, placed, near, list(inside))
    joined, changing = np.zeros_like(near), list(_pieces(placed, near & selected).values())
    if outside:
        joined[near] = _joins(placed, near, outside) >= 0
    with_body = len(changing) > 1 and not (
        outside and all(worker.call(find_clothes_of, None, changing + outside)[: len(changing)])
    )
    return SceneRegion(placed, near, selected, scope.max_influences, symmetry, joined=joined, with_body=with_body)


def keep_to_companions(placed: Placed, scope: Scope, near: Array, selected: Array) -> None:
    """Of the meshes beyond the scope's, leaves in `near` those worn over it or joined to it, and selects them."""
    pieces, rows = _pieces(placed, near), {obj: rows for obj, _, rows in placed.gathered.each()}
    own = near & (np.arange(len(near)) <= rows[scope.targets.meshes[-1]][-1])
    bodies = [pieces.pop(obj) for obj in scope.targets.meshes if obj in pieces]
    if bodies and pieces:
        worn = worker.call(find_clothes_of, bodies, list(pieces.values()))
        joins = _joins(placed, own, list(pieces.values()))
        pieces = {obj: piece for number, (obj, piece) in enumerate(pieces.items()) if worn[number] or number in joins}
    for obj in rows.keys() - scope.targets.meshes:
        near[rows[obj]] &= obj in pieces and bool(bodies)
    companions = near & ~own
    selected[companions] = True
    if scope.masked and companions.any():
        skin = _piece(placed, own)
        selected[companions] = worker.call(
            over_selection, placed.vertices[companions], skin.vertices, skin.triangles, selected[own]
        )


def _joins(placed: Placed, near: Array, others: list[Character]) -> Array:
    return worker.call(find_joins, _piece(placed, near), cut_by(placed.gathered.character.triangles, near), others)


def _piece(placed: Placed, near: Array) -> Character:
    triangles = cells_within(placed.gathered.character.triangles, near)
    return Character(placed.vertices[near], triangles, placed.rig.skeleton)


def _pieces(placed: Placed, near: Array) -> dict[Object, Character]:
    """Each mesh's, if it has vertices in the mask."""
    return {
        obj: Character(placed.vertices[rows][own], cells_within(mesh.triangles, own), placed.rig.skeleton)
        for obj, mesh, rows in placed.gathered.each()
        if (own := near[rows]).any()
    }


def _pieces_around(
    context: Context, scope: Scope, placed: Placed, near: Array, inside: list[Object]
) -> list[Character]:
    if not (inside and (others := [obj for obj in scope.other_meshes(context) if obj not in inside])):
        return []
    around = Placed(gather_character(context, replace(scope.targets, meshes=others)), placed.frame)
    close = surroundings(around.vertices, placed.vertices[near], LAYER_GAP)
    return list(_pieces(around, with_neighbours(close, around.gathered.character.triangles)).values())
