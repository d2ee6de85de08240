"""A skull's or a robot's lower jaw is a part by itself, with its teeth on it. A beak is two such parts."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, unit
from ..geometry.figures import Figure
from .influences import Influences

WHOLLY = 0.9  # the jaw's share of such a part
MAIN = 0.25  # of all the area that the jaw carries
STACKED = 0.3  # the cosine with the way up, from one half of a beak to the other
APART = 0.4  # the most between their middles, in extents
TOOTH = 0.4  # its extent over the jaw's


def find_loose_sides(figure: Figure, weights: Influences, eligible: Array, jaw: int, skull: int) -> Array:
    """For each part 0 if it belongs on a loose jaw, 1 if on the skull over that, and else -1."""
    mesh, rig, sides = figure.mesh, figure.rig, np.full(figure.mesh.part_count, -1)
    shares, centres = figure.part_shares(weights, rig.is_ancestor[:, jaw]), mesh.centres_by_part
    loads = shares * mesh.areas_by_part
    if not len(pieces := np.flatnonzero((shares > WHOLLY) & (loads > MAIN * loads.sum()) & (eligible | figure.body))):
        return sides
    crown = figure.on_body * mesh.full_surface.areas * weights.only(mask_of(skull, len(rig))).totals
    along, upwards = unit(centres[pieces].mean(0) - rig.heads[jaw]), np.average(mesh.points, 0, crown + 1e-20)
    upwards = unit(np.cross(along, np.cross(upwards - rig.heads[jaw], along)))
    lower, upper = pieces[np.argsort(dot(centres[pieces], upwards))[[0, -1]]]
    between = centres[upper] - centres[lower]
    is_beak = dot(unit(between), upwards) > STACKED and norm(between) < APART * mesh.extents_by_part[upper]
    if is_beak and eligible[upper]:
        sides[upper], weights = 1, weights.riding(np.where(mesh.parts == upper, skull, -1))
    return np.maximum(sides, _sides_of_teeth(figure, weights, eligible, lower, jaw, skull))


def _sides_of_teeth(figure: Figure, weights: Influences, eligible: Array, piece: int, jaw: int, skull: int) -> Array:
    """The small parts around that piece go as the large part that they stand on does."""
    mesh, rig, sides = figure.mesh, figure.rig, np.full(figure.mesh.part_count, -1)
    extents, centres, lower = mesh.extents_by_part, mesh.centres_by_part, rig.is_ancestor[:, jaw]
    small = extents < TOOTH * extents[piece]
    teeth = eligible & small & (norm(centres - centres[piece]) < extents[piece])
    teeth &= figure.part_shares(weights, mask_of([jaw, skull], len(rig))) > 0.5
    if not len(rows := np.flatnonzero(teeth[mesh.parts])):
        return sides
    hosts = mesh.faces_of(figure.body | ~small & ~figure.scenery)
    hits, gaps = kernels.closest_points(mesh.points, hosts, mesh.points[rows])
    nearness = mesh.full_surface.areas[rows] / (gaps + 0.1 * extents[mesh.parts[rows]] + 1e-9) ** 2
    on_piece = mean_by(mesh.parts[rows], mesh.parts[hits.corners[:, 0]] == piece, nearness, len(sides))
    on_jaw = mean_by(mesh.parts[rows], weights.mixed(*hits).only(lower).totals, nearness, len(sides))
    sides[teeth & (on_jaw < 0.5) & (figure.part_shares(weights, lower) > 0)] = 1
    sides[teeth & (on_piece > 0.5)] = 0
    return sides
