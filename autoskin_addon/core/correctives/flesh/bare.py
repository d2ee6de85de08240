"""Tells the skin from what is worn over it, whether those are separate meshes or parts of one."""

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, closest_on_segments
from ...geometry.surface import Surface
from ...skeleton.rig import Rig

LEAST_PART = 0.01  # of the whole area: smaller loose parts are eyes, buttons and hair cards
COVERING = 0.6  # the share of a part that has another between it and the bones, if it is worn


def bare_nodes(rig: Rig, surface: Surface) -> Array:
    """A mask of the nodes that have flesh directly beneath them."""
    parts, areas = surface.parts, surface.areas
    bare = surface.part_areas >= min(LEAST_PART * areas.sum(), surface.part_areas.max())
    spans = rig.spans[kernels.segment_distances(surface.points, rig.spans, np.arange(len(rig.spans))).argmin(1)]
    rays, sizeable = closest_on_segments(surface.points, spans[:, 0], spans[:, 1]) - surface.points, bare.copy()
    for part in np.unique(parts[sizeable]):
        own = parts == part
        others = surface.triangles[(sizeable & ~own)[surface.triangles[:, 0]]]
        met, _ = kernels.cast_rays(surface.points, others, surface.points[own], rays[own])
        bare[own] = np.average(met >= 0, weights=areas[own]) < COVERING
    return bare if bare.any() else sizeable
