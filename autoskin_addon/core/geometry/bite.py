"""The plane between two rows of teeth. In a shut mouth only that tells which row is which."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, dot, mean_by, norm, unit
from .mouth import ALIKE, MANY
from .welding import WeldedMesh

BOTH_ROWS = 0.25  # the least share of each row in the teeth, or in a gum that joins them
LEAST_TEETH = 0.15  # of the mouth's area; lashes may be many and alike too
LEVEL, STACKED = 0.5, 0.2  # the least cosines with the way up: of the bite's normal, and from one row to the other
CLEAR = 2.0  # the gap between the rows, in spreads of either


class _Bite(NamedTuple):
    normal: Array
    level: float
    gap: float
    clearance: float


def heights_over_the_bite(mesh: WeldedMesh, mouth: Array, upwards: Array) -> Array | None:
    """For the points of the mouth's parts, in distances between the rows. None where two rows cannot be told."""
    centres, sizes, places = mesh.centres_by_part, mesh.areas_by_part, mesh.points
    typical = np.median(sizes[mouth])
    teeth = mouth & (sizes < ALIKE * typical) & (typical < ALIKE * sizes)
    # The bite is the plane in which an arch lies: that of many teeth together, or of each whole row.
    if teeth.sum() >= MANY and sizes[teeth].sum() > LEAST_TEETH * sizes[mouth].sum():
        starts = _flattest(centres[teeth], upwards), upwards
        bites = [_between_rows(centres[teeth], _parting(centres[teeth], start)) for start in starts]
    elif (teeth := _whole_rows(mesh, mouth, upwards)).any():
        bites = [_between_rows(centres[teeth], _flattest((places - centres[mesh.parts])[teeth[mesh.parts]], upwards))]
        # A whole row may overlap the other, and is still all on its own side.
        places = np.where(teeth[mesh.parts, None], centres[mesh.parts], places)
    else:
        return None
    bite = max(bites, key=lambda bite: bite.clearance * (dot(bite.normal, upwards) > LEVEL))
    if bite.clearance < CLEAR or dot(bite.normal, upwards) <= LEVEL:
        return None
    return (dot(places[mouth[mesh.parts]], bite.normal) - bite.level) / bite.gap


def _flattest(points: Array, upwards: Array) -> Array:
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    return normal * np.sign(dot(normal, upwards))


def _parting(teeth: Array, normal: Array) -> Array:
    """Turns a normal until it parts two rows best, as Fisher's discriminant does. An open mouth's rows are a wedge."""
    for _ in range(4):
        upper = dot(teeth - teeth.mean(0), normal) > 0
        means = mean_by(upper, teeth, np.ones(len(teeth)), 2)
        scatter = np.cov((teeth - means[upper.astype(int)]).T)
        normal = unit(np.linalg.solve(scatter + (1e-3 * np.trace(scatter) + 1e-12) * np.eye(3), means[1] - means[0]))
    return normal


def _between_rows(teeth: Array, normal: Array) -> _Bite:
    levels = np.sort(dot(teeth, normal))
    lower, upper = np.split(levels, [np.searchsorted(levels, levels.mean())])
    if min(len(lower), len(upper)) < BOTH_ROWS * len(levels):
        return _Bite(normal, 0, 0, 0)
    gap = upper.mean() - lower.mean()
    return _Bite(normal, upper.mean() - gap / 2, gap, gap / max(lower.std(), upper.std(), 1e-3))


def _whole_rows(mesh: WeldedMesh, mouth: Array, upwards: Array) -> Array:
    """A mask of the two parts that are most alike, and lie one over the other. A tongue is like neither."""
    parts, rows = np.flatnonzero(mouth), np.zeros_like(mouth)
    parts = parts[np.argsort(-mesh.areas_by_part[parts], kind="stable")[:MANY]]
    offsets, extents = mesh.centres_by_part[parts, None] - mesh.centres_by_part[parts], mesh.extents_by_part[parts]
    shapes = np.log(np.column_stack([mesh.spreads_by_part[0][parts], np.sqrt(mesh.areas_by_part[parts])]) + 1e-4)
    differences = np.abs(shapes[:, None] - shapes).mean(2) + norm(offsets) / (extents + 1e-6)
    differences[
        (dot(unit(offsets), upwards) < STACKED) | (np.abs(shapes[:, None, 3] - shapes[:, 3]) > np.log(ALIKE) / 2)
    ] = np.inf
    if np.isfinite(differences.min()):
        rows[parts[list(np.unravel_index(differences.argmin(), differences.shape))]] = True
    return rows
