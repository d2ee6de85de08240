"""What the role network is told of each bone. Only the body's skin counts, so that the selection changes no guess."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, in_32_bits, mask_of, mean_by, norm, normalise_rows, unit
from ..geometry.figures import Figure
from ..skeleton.rig import Rig
from .falloff import log_length

BONE_FEATURES = 31
MOST_BONES, PROBES = 256, 2000  # the network looks at every pair of bones
TOUCH = 0.004  # added to distances, in a space where the body is 2 across


def main_bones(rig: Rig) -> Array:
    """A mask of those with the longest branches, where there are too many."""
    lengths = rig.carried(norm(rig.tails - rig.heads)[None])[0]
    return mask_of(np.argsort(-lengths, kind="stable")[:MOST_BONES], len(rig))


def role_features(figure: Figure, rig: Rig, known: Array) -> dict[str, Array]:
    """For some of the figure's bones. `known` is (bones, guesses): what the names say already."""
    rows = np.flatnonzero(figure.on_body)
    rows = rows[:: len(rows) // PROBES + 1]
    points, areas = figure.mesh.points[rows], normalise_rows(figure.mesh.full_surface.areas[rows] + 1e-12)
    centre = np.average(points, 0, areas)
    columns = _hierarchy(rig) + _skin(rig, points, areas) + _placement(rig, points - centre, areas, centre)
    return in_32_bits(
        {
            "bone_features": np.column_stack(columns),
            "known": known.astype(np.float32),
            "heads": rig.heads - centre,
            "tails": rig.tails - centre,
            "is_ancestor": rig.is_ancestor.astype(np.float32),
        }
    )


def _hierarchy(rig: Rig) -> list[Array]:
    parents, rooted = rig.parents, rig.parents >= 0
    lengths, axes, steps = norm(rig.tails - rig.heads), unit(rig.tails - rig.heads), rig.heads - rig.heads[parents]
    children, sizes = np.bincount(parents + 1, minlength=len(rig) + 1)[1:], rig.is_ancestor.sum(0)
    return [
        log_length(lengths),
        log_length((rig.is_ancestor * kernels.point_distances(rig.tails, rig.heads)).max(0)),
        dot(rig.is_ancestor, rooted * norm(steps)) - 0.7,
        np.log(rig.is_ancestor.sum(1)) - 1.5,
        np.log(sizes) / 2,
        2 * sizes / len(rig),
        np.log1p(children),
        children == 0,
        ~rooted,
        rooted * np.log1p(children[parents]),
        rooted * log_length(norm(steps)),
        rooted * dot(axes, axes[parents]),
        rooted * dot(axes, unit(steps)),
        rooted * np.exp(-8 * norm(rig.heads - rig.tails[parents]) / (lengths[parents] + TOUCH)),
        np.full(len(rig), rig.as_imported),
    ]


def _skin(rig: Rig, points: Array, areas: Array) -> list[Array]:
    distances = kernels.segment_distances(points, rig.spans, rig.span_bones) + TOUCH
    nearest, count = distances.argmin(1), len(rig)
    owned = np.bincount(nearest, areas, count)
    branches = rig.carried(owned[None])[0] + 1e-5
    columns = [np.log(owned + 1e-4) / 3 + 1.7, np.log(branches) / 3 + 1.3, 2 * branches, owned / branches]
    columns += [log_length(mean_by(nearest, distances.min(1), areas, count)), log_length(distances.min(0))]
    # From inside, the skin nearby lies all around. From outside it lies to one side.
    for ends in (rig.heads, rig.tails):
        gaps = kernels.point_distances(ends, points) + TOUCH
        shares = normalise_rows(areas / np.square(gaps * gaps))
        depths = dot(shares, gaps)
        columns += [log_length(depths), 3 * norm(shares @ points - ends) / depths - 1]
    return columns


def _placement(rig: Rig, points: Array, areas: Array, centre: Array) -> list[Array]:
    spread = (points.T * areas) @ points
    heads, axes = rig.heads - centre, unit(rig.tails - rig.heads)
    return [
        2 * norm(heads) - 1,
        2 * norm(rig.tails - centre) - 1,
        dot(unit(heads), axes),
        *(2 * dot(ways @ spread, ways) / (np.trace(spread) + 1e-12) - 1 for ways in (unit(heads), axes)),
        np.full(len(rig), 3 * np.linalg.eigvalsh(spread)[0] / (np.trace(spread) + 1e-12)),
    ]
