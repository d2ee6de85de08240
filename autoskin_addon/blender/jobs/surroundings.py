"""What the meshes around a region mean for a repair: which go with it, and which hold its seams."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Object

from ...core.character import Character
from ...core.geometry.arrays import Array
from ...core.geometry.layering import find_clothes_of, find_worn
from ...core.geometry.meshes import cells_within, cut_by
from ...core.repairs.clothes import over_selection
from ...core.repairs.cropping import surroundings
from ...core.repairs.joins import find_joins
from ...core.repairs.region import LAYER_GAP, SHUT
from ...core.weights.comparison import difference
from ...core.weights.influences import Influences
from ...worker import worker
from ..scene import read
from ..scene.mirrors import WholeMesh, read_whole_mesh
from ..scene.regions import Placed, SceneRegion
from ..scene.targets import rest_matrices
from .scope import Scope


@dataclass(frozen=True)
class _Neighbour:
    """The piece of another mesh that lies around a region."""

    obj: Object
    mesh: WholeMesh
    rows: Array
    piece: Character

    def read_weights(self, armature: Object, vertices: Array) -> Influences:
        copies, own = np.divmod(self.rows[vertices], self.mesh.own_count)
        distinct, places = np.unique(own, return_inverse=True)
        weights = read.read_weights(self.obj, read.bone_numbers(armature), distinct)
        return self.mesh.repeat_weights(weights, armature)[copies * len(distinct) + places]


def open_region(
    context: Context, scope: Scope, placed: Placed, near: Array, selected: Array, symmetry: bool
) -> SceneRegion:
    """Pins hidden vertices, and shut seams with other meshes. Clothes that change without their body are hand work."""
    neighbours = _neighbours(context, scope, placed, near)
    changing, around = list(_pieces(placed, near & selected).values()), [each.piece for each in neighbours]
    only_clothes = bool(around) and len(changing) > 1
    only_clothes = only_clothes and all(worker.call(find_worn, changing, around))
    scene = SceneRegion(placed, near, selected, scope.max_influences, symmetry, as_hand_work=only_clothes)
    region = scene.region
    region.pinned[scope.hidden(placed.gathered)[scene.near]] = True
    own = Character(region.vertices, region.triangles, placed.rig.skeleton)
    for neighbour, joins in zip(
        neighbours, worker.call(find_joins, own, region.cut, around) if around else (), strict=True
    ):
        if len(joins):
            theirs = placed.rig.own_weights(neighbour.read_weights(scope.targets.armature, joins[:, 1])).normalised()
            region.pinned[joins[difference(region.whole_weights[joins[:, 0]], theirs) < SHUT, 0]] = True
    return scene


def keep_to_companions(placed: Placed, scope: Scope, near: Array, selected: Array) -> None:
    """Of the meshes beyond the scope's, leaves in `near` those worn over it or joined to it, and selects them."""
    triangles, rows = placed.gathered.character.triangles, {obj: rows for obj, _, rows in placed.gathered.each()}
    own = near & (np.arange(len(near)) <= rows[scope.targets.meshes[-1]][-1])
    skin, others = _piece(placed, placed.vertices, triangles, own), _pieces(placed, near & ~own)
    near &= own.any()
    if not (own.any() and others):
        return
    worn = worker.call(find_clothes_of, list(_pieces(placed, own).values()), list(others.values()))
    joins = worker.call(find_joins, skin, cut_by(triangles, own), list(others.values()))
    for obj, is_worn, joined in zip(others, worn, joins, strict=True):
        near[rows[obj]] &= is_worn or len(joined) > 0
    companions = near & ~own
    selected[companions] = True
    if scope.masked and companions.any():
        selected[companions] = worker.call(
            over_selection, placed.vertices[companions], skin.vertices, skin.triangles, selected[own]
        )


def _piece(placed: Placed, vertices: Array, triangles: Array, chosen: Array) -> Character:
    return Character(vertices[chosen], cells_within(triangles, chosen), placed.rig.skeleton)


def _pieces(placed: Placed, chosen: Array) -> dict[Object, Character]:
    """Each mesh's, if it has vertices in the mask."""
    return {
        obj: _piece(placed, placed.vertices[rows], mesh.triangles, chosen[rows])
        for obj, mesh, rows in placed.gathered.each()
        if chosen[rows].any()
    }


def _neighbours(context: Context, scope: Scope, placed: Placed, near: Array) -> list[_Neighbour]:
    """They are not checked, so that a broken mesh stops no repair of another."""
    inside = [obj for obj, _, rows in placed.gathered.each() if near[rows].any()]
    if not (inside and (others := [obj for obj in scope.other_meshes(context) if obj not in inside])):
        return []
    known, neighbours = {obj: mesh for obj, mesh, _ in placed.gathered.each()}, []
    for obj, world in zip(others, rest_matrices(context, scope.targets.armature, others), strict=True):
        mesh = known.get(obj) or read_whole_mesh(obj, world)
        vertices = placed.place(mesh.vertices)
        if (close := surroundings(vertices, mesh.triangles, placed.vertices[near], LAYER_GAP)).any():
            close &= np.isfinite(vertices).all(1)
            piece = _piece(placed, vertices, mesh.triangles, close)
            neighbours.append(_Neighbour(obj, mesh, np.flatnonzero(close), piece))
    return neighbours
