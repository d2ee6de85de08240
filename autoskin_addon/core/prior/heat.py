"""Weights from the prior's distances, as heat that spreads over the skin from each point's nearest bone.

The model is that of Baran and Popović (2007), which most artists start from. Here distance is geodesic, so no
bone needs to be in sight, and nothing can leave a point without weight.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, normalise_rows, unit
from ..geometry.surface import Surface
from ..skeleton.rig import Rig
from .distances import Prior

FALLOFF = 30
STIFFNESS = 6.0  # the higher, the narrower the blend at a joint
OVERSHOOT = 0.3  # the extra cost of the way past a bone's tail, where a child takes over
FAINT = 0.04  # weights fade out from twice this down to it: far from its joint, a faint weight still drags the skin
NUDGE = np.array([5.3e-5, 3.1e-5, 7.9e-5], np.float32)


@dataclass(frozen=True)
class Heat:
    surface: Surface
    depths: Array  # from each node in to the middle of the flesh
    across: Array  # the node on the other side of the flesh, or -1
    facing: Array  # (nodes, bones) distances, longer where the skin does not face away from the bone
    central: Array  # (nodes, bones) distances by way of the middle, so that a belly is not taken for a thigh

    def spread(self, distances: Array, stiffness: float) -> Array:
        surface = self.surface
        sources = normalise_rows(np.maximum(distances.min(1, keepdims=True) / distances, 0.5) ** FALLOFF)
        anchors = stiffness * surface.areas / self.facing.min(1) ** 2
        return normalise_rows(
            np.maximum(kernels.solve_screened_poisson(surface.edges, surface.cotan_weights, anchors, sources), 0)
        )

    @cached_property
    def soft(self) -> Array:
        return self.spread(self.central, STIFFNESS)

    @property
    def weights(self) -> Array:
        cut = np.minimum(FAINT, self.soft.max(1, keepdims=True) / 2)
        return normalise_rows(self.soft * np.clip(self.soft / cut - 1, 0, 1))


def compute_heat(surface: Surface, rig: Rig, prior: Prior) -> Heat:
    points, normals, nearest = surface.points, surface.normals, prior.geodesic.min(1)
    depths, across = shape_diameter(surface, nearest)

    axes, lengths = unit(rig.tails - rig.heads), norm(rig.tails - rig.heads)
    along = np.einsum("ni,bi->nb", points, axes) - dot(rig.heads, axes)
    heights = dot(points, normals)[:, None] - np.einsum("ni,bi->nb", normals, rig.heads)
    heights -= np.clip(along, 0, lengths) * np.einsum("ni,bi->nb", normals, axes)
    facing = prior.geodesic / (0.52 + 0.5 * np.clip(heights / prior.straight, -1, 1))

    inwards = np.minimum(depths, nearest)[:, None]
    from_middle = kernels.segment_distances(points - inwards * normals, rig.spans, rig.span_bones)
    past_tail = np.maximum(along - lengths, 0) * np.isin(np.arange(len(rig)), rig.parents)
    central = inwards + from_middle + (prior.geodesic - prior.straight) + OVERSHOOT * past_tail + 1e-3
    return Heat(surface, depths, across, facing, central)


def shape_diameter(surface: Surface, nearest: Array) -> tuple[Array, Array]:
    # On a regular mesh the rays would meet edges and corners exactly, and rounding would pick among their triangles.
    origins, rays = surface.points - 1e-3 * surface.normals + NUDGE, -4 * nearest[:, None] * surface.normals
    met, fractions = kernels.cast_rays(surface.points, surface.triangles, origins, rays)
    corners = np.vstack([surface.triangles, (-1, -1, -1)])[met]
    gaps = norm(surface.points[corners] - (origins + fractions[:, None] * rays)[:, None])
    return 2 * nearest * fractions, corners[np.arange(len(met)), gaps.argmin(1)]
