"""Finds what holds a garment on: waistbands, collars, cuffs and straps."""

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, mean_by, smoothstep
from .outfit import Outfit

# Lengths are in the outfit's space.
TOP_BAND = 0.04  # a garment hangs from this much of its top
SNUG = 0.02  # an opening that lies this close to the skin, on average, grips it
CUFF = 0.45  # the longest opening that is a cuff or a collar; longer ones are hems, which slide
FADE = 0.06  # along the cloth
LEAST_GARMENT = 0.1  # of the cloth's area: smaller pieces are pockets and buttons


def find_holds(outfit: Outfit) -> Array:
    """For each node, from 0 where it may slide to 1 where it is held."""
    cloth = outfit.cloth
    heights, tops = cloth.points[:, 2], np.full(cloth.part_count, -np.inf)
    np.maximum.at(tops, cloth.parts, heights)
    sizeable = cloth.part_areas > LEAST_GARMENT * cloth.areas.sum()
    on_top = heights > np.where(sizeable, tops[cloth.parts], heights.max()) - TOP_BAND

    border = np.bincount(cloth.side_edges.ravel(), minlength=len(cloth.edges)) == 1
    openings, count = kernels.components(len(heights), cloth.edges[border]), len(heights)
    lengths = np.bincount(openings[cloth.edges[border, 0]], cloth.edge_lengths[border], count)[openings]
    snug = mean_by(openings, np.abs(outfit.gaps), np.ones(count), count)[openings] < SNUG
    # A waistband is held all the way round, though only its back may be the garment's highest part.
    level = np.abs(mean_by(openings, heights, np.ones(count), count)[openings] - tops[cloth.parts]) < 2 * TOP_BAND
    held = on_top | (sizeable & (lengths > 0) & (level | (snug & (lengths < CUFF))))
    return 1 - smoothstep(0, FADE, cloth.distances_from(held, cloth.edge_lengths))
