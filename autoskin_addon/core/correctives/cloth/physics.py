"""The losses that the keys minimise: stretch, bending, collision, layer order, gravity and staying put.

Every term is zero, with no gradient, in the rest pose. Terms are shared out by area, so a fabric
behaves the same however it is meshed. native/cloth.cpp evaluates them.
"""

import weakref

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, dot, norm, smoothstep, unit
from ...geometry.surface import Surface, area_normals
from ...weights.influences import Influences
from ..job import FABRICS, ClothSettings
from .outfit import Outfit

# Lengths are in the outfit's space, where 0.001 is about a millimetre on a person.
MARGIN = 0.004
BEND = 0.12
CONTACT = 70.0
ANCHOR = 3.0
GRAVITY = 0.15
TETHER = 3.0
CONTACT_REACH = 0.2
LAYER_REACH = 0.04


class Physics:
    def __init__(self, outfit: Outfit, settings: ClothSettings) -> None:
        cloth, fabric = outfit.cloth, FABRICS[settings.fabric]
        # Halfway between area and count: small faces mark the detail that the modeller cares about.
        shares = np.sqrt(cloth.areas) / np.sqrt(cloth.areas).sum()
        springs = shares[cloth.edges].sum(1)
        tables = [
            _skinned_points(cloth.points, outfit.cloth_weights),
            _skinned_points(outfit.body.points, outfit.body_weights),
            _nodes(outfit, shares, settings),
            _records(cloth.edges, cloth.edge_lengths, fabric.stretch * springs / springs.sum()),
            _hinges(cloth, BEND * fabric.bend * springs / springs.sum()),
            _layerings(outfit, shares),
            outfit.body.triangles,
        ]
        (self._handle,) = kernels.call("cloth_open", (kernels.INT,), *(x for t in tables for x in (t, len(t))))
        weakref.finalize(self, kernels.call, "cloth_close", (), self._handle)

    def evaluate(self, matrices: Array, offsets: Array) -> tuple[Array, Array]:
        """The gradient for the (poses, nodes, 3) offsets, and each pose's energy, mean strain and share inside."""
        gradient, figures = kernels.call(
            "cloth_gradient", (kernels.FLOAT, kernels.FLOAT), self._handle, matrices, *matrices.shape[:2], offsets
        )
        return gradient.reshape(offsets.shape), figures.reshape(-1, 3)


def _records(*columns: Array) -> Array:
    """Rows of 32-bit words, laid out as the kernel's structs."""
    words = [c.astype(np.float32).view(np.int32) if c.dtype.kind == "f" else c.astype(np.int32) for c in columns]
    return np.column_stack(words)


def _skinned_points(points: Array, weights: Influences) -> Array:
    heaviest = weights.sorted(8).normalised()
    return _records(points, heaviest.bones, heaviest.weights)


def _nodes(outfit: Outfit, shares: Array, settings: ClothSettings) -> Array:
    gravity = (GRAVITY * FABRICS[settings.fabric].weight * shares * outfit.looseness)[:, None] * np.array([0, 0, -1.0])
    anchors = ANCHOR * 6 ** (2 * settings.tightness - 1) * shares
    reach = 2 * norm(outfit.body.points[outfit.beneath.corners] - outfit.cloth.points[:, None]).max(1) + CONTACT_REACH
    # What was modelled inside the body, such as a tucked hem, may stay there.
    contacts = CONTACT * shares * (outfit.gaps > -MARGIN)
    return _records(gravity, anchors, contacts, np.minimum(outfit.gaps, MARGIN), reach, *outfit.beneath)


def _hinges(cloth: Surface, stiffness: Array) -> Array:
    """Edges between two faces, with their modelled angle, so that pleats survive."""
    sides = cloth.side_edges.ravel()
    order = np.argsort(sides, kind="stable")
    paired = np.flatnonzero(np.diff(sides[order]) == 0)
    edges, wings = sides[order[paired]], cloth.triangles.ravel()[np.column_stack([order[paired], order[paired + 1]])]
    origins, ends = cloth.points[cloth.edges[edges].T]
    along, (left, right) = ends - origins, cloth.points[wings.T] - origins
    first, second = unit(np.cross(unit(along), left)), unit(np.cross(right, unit(along)))
    sines = dot(np.cross(first, second), unit(along))
    return _records(cloth.edges[edges], wings, dot(first, second), sines, stiffness[edges])


def _layerings(outfit: Outfit, shares: Array) -> Array:
    """Each node with the cloth straight above and below it: another garment, a pocket, or its own lining."""
    cloth, outwards, blocks = outfit.cloth, unit(outfit.beneath.interpolate(outfit.body.normals)), []
    for direction, lengths in (
        (outwards, np.full(len(shares), LAYER_REACH)),
        (-outwards, outfit.gaps.clip(0, LAYER_REACH)),
    ):
        origins, rays = cloth.points + 2e-4 * direction, direction * lengths[:, None]
        met, fractions = kernels.cast_rays(cloth.points, cloth.triangles, origins, rays)
        nodes = np.flatnonzero(met >= 0)
        corners, hits = cloth.triangles[met[nodes]], (origins + rays * fractions[:, None])[nodes]
        normals = unit(area_normals(cloth.points, corners))
        heights = dot(cloth.points[nodes] - hits, normals)
        corners = np.where(heights[:, None] < 0, corners[:, ::-1], corners)
        spokes = cloth.points[corners] - hits[:, None]
        portions = norm(np.cross(np.roll(spokes, 1, axis=1), np.roll(spokes, -1, axis=1))) + 1e-20
        # Cloth across a gap, such as a sleeve beside the chest, moves with other bones and is no layer.
        count = len(outfit.rig)
        unlike = np.abs(
            outfit.cloth_weights[nodes].dense(count) - outfit.cloth_weights[corners[:, 0]].dense(count)
        ).sum(1)
        layered = (unlike < 0.6) & (corners != nodes[:, None]).all(1) & (np.abs(dot(normals, direction[nodes])) > 0.5)
        tethers = TETHER * shares[nodes] * (1 - smoothstep(0.003, 0.015, np.abs(heights)))
        margins = np.minimum(0.8 * np.abs(heights), MARGIN / 2)
        columns = (nodes, corners, portions / portions.sum(1, keepdims=True), margins, CONTACT * shares[nodes], tethers)
        blocks.append(_records(*columns)[layered])
    return np.vstack(blocks)
