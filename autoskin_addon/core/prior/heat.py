"""Weights from distances, as heat that spreads over the skin from each point's nearest bone.

The model is that of Baran and Popović (2007), which most artists start from. Here distance is geodesic, so no
bone needs to be in sight, and nothing can leave a point without weight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, norm, normalise_rows
from ..geometry.surface import Surface
from ..skeleton.rig import Rig
from .distances import Distances

FALLOFF = 30  # the power of distance by which nearly tied bones share a point's heat
SCREENING = 6.0  # the higher, the narrower the blend at a joint
OVERSHOOT = 0.3  # the extra cost of the way past a bone's tail, where a child takes over
FAINT = 0.04  # weights fade out from twice this down to it: far from its joint, a faint weight still drags the skin
# On a regular mesh rays would meet edges and corners exactly, and rounding would pick among their triangles.
RAY_NUDGE = np.array([5.3e-5, 3.1e-5, 7.9e-5], np.float32)


@dataclass(frozen=True)
class Heat:
    surface: Surface
    rig: Rig
    distances: Distances
    radii: Array  # half the shape diameter at each node
    across: Array  # the node at the other end of that diameter, or -1
    facing_distance: Array  # (nodes, bones), longer where the skin does not face away from the bone
    medial_distance: Array  # node to medial point to bone; keeps thick parts off their neighbours' bones

    def spread(self, distances: Array, screening: float) -> Array:
        sources = kernels.nearness_shares(distances, FALLOFF, 0.5)
        spread = self.surface.smooth(sources, screening / self.nearest_facing**2)
        return normalise_rows(np.maximum(spread, 0))

    @cached_property
    def nearest_facing(self) -> Array:
        return self.facing_distance.min(1)

    @cached_property
    def soft(self) -> Array:
        return self.spread(self.medial_distance, SCREENING)

    @property
    def weights(self) -> Array:
        cut = np.minimum(FAINT, self.soft.max(1, keepdims=True) / 2)
        return normalise_rows(self.soft * np.clip(self.soft / cut - 1, 0, 1))


def compute_heat(surface: Surface, rig: Rig, distances: Distances) -> Heat:
    points, normals, nearest = surface.points, surface.normals, distances.nearest
    diameters, across = shape_diameter(surface, 4 * nearest)

    depths = np.minimum(diameters / 2, nearest)
    from_middles = kernels.segment_distances(points - depths[:, None] * normals, rig.spans, rig.span_bones)
    overshoots = OVERSHOOT * mask_of(rig.parents, len(rig))
    facing, medial = kernels.call(
        "heat_distances",
        (kernels.FLOAT,) * 2,
        *(points, normals, depths, len(points), np.stack([rig.heads, rig.tails], axis=1), overshoots, len(rig)),
        *(distances.geodesic, distances.straight, from_middles),
    )
    shape = from_middles.shape
    return Heat(surface, rig, distances, diameters / 2, across, facing.reshape(shape), medial.reshape(shape))


def shape_diameter(surface: Surface, longest: Array) -> tuple[Array, Array]:
    """How far a ray goes inwards from each node, up to `longest`, and the node where it comes out, or -1."""
    origins, rays = surface.points - 1e-3 * surface.normals + RAY_NUDGE, -longest[:, None] * surface.normals
    met, fractions = kernels.cast_rays(surface.points, surface.triangles, origins, rays)
    corners = np.vstack([surface.triangles, (-1, -1, -1)])[met]
    gaps = norm(surface.points[corners] - (origins + fractions[:, None] * rays)[:, None])
    return longest * fractions, corners[np.arange(len(met)), gaps.argmin(1)]
