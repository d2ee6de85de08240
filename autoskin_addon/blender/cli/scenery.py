"""Tells a character's own meshes from the floor, the walls and the props around it, before any is bound.

Lengths are shares of the character's size: the diagonal of the box around its bones or its body.
"""

from collections import Counter
from functools import cached_property

import numpy as np
from bpy.types import Context, Object
from mathutils.bvhtree import BVHTree

from ...core.geometry.arrays import Array
from ..scene.mirrors import read_whole_mesh
from ..scene.skeleton import read_skeleton
from ..scene.targets import rest_matrices

SAMPLES = 64  # points of a mesh or of the skeleton, by which distances are judged
LARGEST_PART = 2.0  # a spear or a train is smaller, and a room is larger
WIDEST_GAP = 0.1  # between a part and the rest of the character, as under a halo
GROUND_LAYER = 0.03  # above the soles
WIDEST_SOLES = 0.25  # what is wider both ways, and no higher than the soles, is the ground
FLATTEST_PART = 0.25  # height over width; a slab around the root bone does not say where the soles are
FARTHEST_CLOTH = 0.15  # most of a cape lies closer to the body, and most of a crate does not


class _Piece:
    def __init__(self, vertices: Array, triangles: Array) -> None:
        self._vertices, self._triangles = vertices, triangles
        self.low, self.high, self.samples = vertices.min(0), vertices.max(0), _some(vertices)
        self.size = float(np.linalg.norm(self.high - self.low))
        self.width, self.height = (self.high - self.low)[:2].min(), self.high[2] - self.low[2]

    @cached_property
    def _tree(self) -> BVHTree:
        return BVHTree.FromPolygons(self._vertices.tolist(), self._triangles.tolist())

    def distances(self, points: Array) -> Array:
        found = (self._tree.find_nearest(point)[3] for point in points.tolist())
        return np.array([np.inf if distance is None else distance for distance in found])

    def surrounds(self, points: Array) -> bool:
        return bool(((self.low < points) & (points < self.high)).all(1).any())

    def is_within(self, gap: float, other: "_Piece") -> bool:
        if (self.low - gap > other.high).any() or (other.low - gap > self.high).any():
            return False
        return bool(self.distances(other.samples).min() <= gap or other.distances(self.samples).min() <= gap)


def parts_of_character(context: Context, armature: Object, meshes: list[Object], known: list[Object]) -> set[Object]:
    """Those of `meshes` that belong to the armature, as the `known` ones do."""
    objects = [obj for obj in meshes + known if obj.data.polygons]
    whole = map(read_whole_mesh, objects, rest_matrices(context, armature, objects))
    pieces = {obj: _Piece(mesh.vertices, mesh.triangles) for obj, mesh in zip(objects, whole, strict=True)}
    skeleton = read_skeleton(armature)
    if not skeleton.deform.any() or not all(np.isfinite(piece.size) for piece in pieces.values()) or not pieces:
        return set(meshes)  # skinning names what is wrong with them
    heads, tails = skeleton.heads[skeleton.deform], skeleton.tails[skeleton.deform]
    bones = _some(np.vstack([heads + share * (tails - heads) for share in (0.25, 0.5, 0.75)]))
    candidates = [piece for piece in pieces.values() if piece.surrounds(bones)] or list(pieces.values())
    nearest = np.argmin([piece.distances(bones) for piece in candidates], axis=0)
    body = candidates[Counter(nearest.tolist()).most_common(1)[0][0]]
    reach = float(np.linalg.norm(np.ptp(np.vstack([heads, tails]), axis=0)))
    if not body.surrounds(bones) and np.median(body.distances(bones)) > WIDEST_GAP * reach:
        return set()
    size = max(body.size, reach)

    fitting = [piece for piece in pieces.values() if piece.size <= LARGEST_PART * size]
    upright = [piece for piece in candidates if piece in fitting and piece.height > FLATTEST_PART * piece.width]
    ground = min(piece.low[2] for piece in (body, *upright)) + GROUND_LAYER * size
    fitting = [p for p in fitting if p is body or p.high[2] > ground or p.width < WIDEST_SOLES * size]
    parts = [body, *(piece for piece in fitting if piece is not body and piece.surrounds(bones))]
    rest = [
        piece
        for piece in fitting
        if piece not in parts
        and (piece.low[2] > ground or np.median(_distances(parts, piece.samples)) < FARTHEST_CLOTH * size)
    ]
    for part in parts:  # which grows, so that a feather joins by way of its hat
        touching = [piece for piece in rest if piece.is_within(WIDEST_GAP * size, part)]
        rest = [piece for piece in rest if piece not in touching]
        parts += touching
    return {obj for obj, piece in pieces.items() if piece in parts} - set(known)


def _distances(pieces: list[_Piece], points: Array) -> Array:
    return np.min([piece.distances(points) for piece in pieces], axis=0)


def _some(points: Array) -> Array:
    return points[np.unique(np.linspace(0, len(points) - 1, SAMPLES).astype(int))]
