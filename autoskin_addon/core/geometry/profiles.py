"""A head's outline as seen from the side, and the slit of the mouth in it.

Lips lie close together, but far apart over the skin. So along the outline, the slit is a long way round.
"""

from dataclasses import dataclass

import numpy as np

from . import kernels
from .arrays import Array, dot, norm
from .surface import Surface, area_normals

RAYS, FAN = 48, 1.9  # and radians to either side of the way ahead
STEP = 2 * FAN / RAYS
FAR = 4.0  # from outside a character that is 2 across
DETOUR = 2.0  # the way over the skin between two lips is at least so many times their gap
LEAST_SLIT = 0.2  # what is left of it then, over the way from the hinge to the lips
ALIKE = 0.6  # of those two ways, and of that to the jaw's furthest skin; a ray may go in between the lips
MOST_GAINED, MOST_LOST = 0.45, 0.7  # radians of the profile that the jaw would take from the skull, and give to it
DEPTH_SHARE = 0.5  # how much the way round counts beside those


@dataclass(frozen=True)
class Profile:
    """Where a fan of rays meets the head on its way to the origin, in order."""

    places: Array
    samples: Array  # the head's nearest point to each
    paths: Array  # (the head's points, samples), over the skin

    def slit(self, jaw: Array, skull: Array) -> tuple[int, int] | None:
        """The samples on the lower lip and the upper. An estimate of those bones' weights tells it from other folds."""
        reaches, in_order = norm(self.places), np.triu(np.ones((len(jaw),) * 2, bool))
        reaches /= reaches[jaw > 0.5].max(initial=1e-9)
        depths = self._fold_depths(reaches > ALIKE)
        jaw, skull = (weights * np.minimum(reaches, 1) for weights in (jaw, skull))  # the throat counts for little
        # Each row is a lower lip and each column an upper one.
        (jaw_before, jaw_after), (skull_before, skull_after) = _arcs_beside(jaw), _arcs_beside(skull)
        kept = np.where(in_order, jaw_before[:, None], jaw_after[:, None])
        gained = np.where(in_order, skull_before[:, None], skull_after[:, None])
        lost = np.where(in_order, jaw_after, jaw_before)
        likely = (depths > LEAST_SLIT) & (gained < np.minimum(MOST_GAINED, kept))
        likely &= lost < np.minimum(MOST_LOST, 1.5 * kept)
        scores = np.where(likely, DEPTH_SHARE * np.minimum(depths, 1) - gained - lost, -np.inf)
        return divmod(int(scores.argmax()), len(jaw)) if likely.any() else None

    def _fold_depths(self, in_front: Array) -> Array:
        """For two samples with a hollow between them, the way round it over their reach. Loose parts have none."""
        reaches = norm(self.places)
        longer, shorter = np.maximum.outer(reaches, reaches), np.minimum.outer(reaches, reaches)
        between = np.maximum.accumulate(np.triu(np.tile(reaches, (len(reaches), 1))), axis=1)
        lips = (shorter > ALIKE * longer) & (in_front[:, None] | in_front)
        ways = np.nan_to_num(self.paths[self.samples], posinf=0) - DETOUR * norm(self.places[:, None] - self.places)
        return (lips & (np.maximum(between, between.T) <= longer)) * ways / (longer + 1e-9)


def _arcs_beside(weights: Array) -> tuple[Array, Array]:
    """The radians of the profile that a bone has up to each sample, and from it on."""
    return STEP * np.cumsum(weights), STEP * np.cumsum(weights[::-1])[::-1]


def profile_of(head: Surface, points: Array, body: Array, ahead: Array, around: Array) -> Profile | None:
    """In the plane of two axes. The whole `body`'s triangles keep the rays from coming in by the neck."""
    angles = np.linspace(-FAN, FAN, RAYS)
    starts = FAR * (np.outer(np.cos(angles), ahead) + np.outer(np.sin(angles), around)) + 1e-4 * np.cross(ahead, around)
    faces, _ = kernels.orient(len(head.points), head.triangles)
    met, fractions = kernels.cast_rays(head.points, faces, starts, -starts)
    in_view = (met >= 0) & (fractions < kernels.cast_rays(points, body, starts, -starts)[1] + 1e-4)
    # On a bust they do come in, and meet the mouth's lining from behind.
    facings = np.sign(dot(area_normals(head.points, faces[met]), starts)) * in_view
    if (outer := facings * np.sign(facings.sum()) > 0).sum() < 2:
        return None
    corners, places = faces[met[outer]], (starts * (1 - fractions[:, None]))[outer]
    samples = corners[np.arange(len(corners)), norm(head.points[corners] - places[:, None]).argmin(1)]
    seeds, shape = np.column_stack([np.arange(len(samples)), samples]), (len(head.points), len(samples))
    paths = kernels.shortest_paths(shape[0], head.edges, head.edge_lengths, seeds, np.zeros(len(seeds)), shape)
    return Profile(head.points[samples], samples, paths)
