"""With X symmetry, sides that mirror each other exactly must still do so after Adjust.

Measured one by one they would not: quads are cut along other diagonals, and the limit on influences magnifies that
wherever two weights nearly tie.
"""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, normalise_rows
from ..skeleton.symmetry import Mirror, find_twins
from ..weights.comparison import difference
from ..weights.influences import Influences
from .border import EDGE, Border
from .mirror_images import heights
from .pace import Pace
from .region import VISIBLE_CHANGE

ALIKE = 0.005  # the weight by which twins may differ
MOST_UNLIKE = 0.01  # the share of a loose part's territory that may have no such twin


def with_matched_sides(border: Border, pace: Pace, mirror: Mirror) -> tuple[Border, Pace]:
    """One side takes the other's measurements, and on the plane each bone is averaged with its twin."""
    twins, sides = _twin_rows(border, mirror), heights(border.patch.region.vertices[border.rows], mirror)
    copies, middle = (twins >= 0) & (sides < 0), np.flatnonzero((twins >= 0) & (sides == 0))
    sources = np.where(copies, twins, np.arange(len(twins)))

    def matched(division: Influences, *companions: Array) -> tuple[Influences, list[Array]]:
        """`companions` have the same slots, on their last axis."""
        bones = np.where(copies[:, None], mirror.partners[division.bones[sources]], division.bones)
        tables = [table.take(sources, -2) for table in (division.weights, *companions)]
        same = (mirror.partners[bones[middle], None] == bones[middle, None]) & (tables[0][middle, None] > 0)
        paired, slots = same.any(2) & (tables[0][middle] > 0), same.argmax(2)
        for table in tables:
            means = (table[..., middle, :] + table[..., middle[:, None], slots]) / 2
            table[..., middle, :] = np.where(paired, means, VISIBLE_CHANGE * table[..., middle, :])
        return Influences(bones, normalise_rows(tables[0])), tables[1:]

    chosen, (even_chosen,) = matched(border.chosen, border.even_chosen)
    others, (heirs, shifts) = matched(pace.others, pace.heirs, pace.shifts)
    fields = {name: getattr(border, name)[sources] for name in ("shares", "levels", "even_levels")}
    border = replace(border, chosen=chosen, even_chosen=normalise_rows(even_chosen), **fields)
    return border, Pace(others, normalise_rows(heirs), shifts)


def _twin_rows(border: Border, mirror: Mirror) -> Array:
    """Each row's, or -1. A loose part has them throughout or not at all, or its border would get a step."""
    surface, weights, points = border.patch.mesh.full_surface, border.patch.region.weights[border.rows], border.points
    twins = border.point_rows[find_twins(surface.points, mirror)[points]]
    parts = surface.parts[points]
    alike = (twins >= 0) & (difference(weights, weights[twins].renumbered(mirror.partners)) < ALIKE)
    # A rigid part that lies across the plane goes to one bone.
    alike &= (border.rigid == border.rigid[twins]) & ~(border.rigid & (parts == parts[twins]))
    territory = (border.levels > -EDGE) | border.rigid
    unlike = np.bincount(parts, territory & ~alike) > MOST_UNLIKE * np.bincount(parts, territory)
    return np.where(alike & ~unlike[parts] & ~unlike[parts[twins]], twins, -1)
