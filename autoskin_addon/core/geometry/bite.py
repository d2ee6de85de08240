"""The plane between two rows of teeth. In a shut mouth only that tells which row is which."""

import numpy as np

from .arrays import Array, dot, norm, unit
from .mouth import ALIKE, MANY
from .welding import WeldedMesh

BOTH_ROWS = 0.25  # the least share of each row in the teeth, or in a gum that joins them
LEAST_TEETH = 0.15  # of the mouth's area; lashes may be many and alike too
LEVEL, STACKED = 0.5, 0.2  # the least cosines with the way up: of the bite's normal, and from one row to the other


def heights_over_the_bite(mesh: WeldedMesh, mouth: Array, upwards: Array) -> Array | None:
    """For the points of the mouth's parts, in distances between the rows. None where two rows cannot be told."""
    centres, sizes = mesh.centres_by_part, mesh.areas_by_part
    typical = np.median(sizes[mouth])
    teeth = mouth & (sizes < ALIKE * typical) & (typical < ALIKE * sizes)
    # The bite is the plane in which an arch lies: that of many teeth together, or of each whole row.
    if many := teeth.sum() >= MANY and sizes[teeth].sum() > LEAST_TEETH * sizes[mouth].sum():
        arch = centres[teeth]
    elif (teeth := _whole_rows(mesh, mouth, upwards)).any():
        arch = (mesh.points - centres[mesh.parts])[teeth[mesh.parts]]
    else:
        return None
    normal = np.linalg.eigh(np.cov(arch.T))[1][:, 0]
    normal = normal * np.sign(dot(normal, upwards))
    levels = np.sort(dot(centres[teeth], normal))
    lower, upper = np.split(levels, [np.searchsorted(levels, levels.mean()) if many else 1])
    if min(len(lower), len(upper)) < BOTH_ROWS * len(levels) or dot(normal, upwards) < LEVEL:
        return None
    gap = upper.mean() - lower.mean()
    if gap < 2 * max(lower.std(), upper.std(), 1e-3):
        return None
    # A whole row may overlap the other, and is still all on its own side.
    places = np.where((teeth & (not many))[mesh.parts, None], centres[mesh.parts], mesh.points)[mouth[mesh.parts]]
    return (dot(places, normal) - (upper.mean() + lower.mean()) / 2) / gap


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
