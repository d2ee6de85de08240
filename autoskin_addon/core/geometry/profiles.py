"""A head's outline as seen from the side, and the slit of the mouth in it.

Lips lie close together, but far apart over the skin. So along the outline, the slit is the longest way round.
"""

from dataclasses import dataclass

import numpy as np

from . import kernels
from .arrays import Array, dot, norm
from .surface import Surface, area_normals

RAYS, FAN = 48, 1.9  # and radians to either side of the way ahead
FAR = 4.0  # from outside a character that is 2 across
DETOUR = 2.0  # the way over the skin between two lips is at least so many times their gap


@dataclass(frozen=True)
class Profile:
    """Where a fan of rays meets the head on its way to the origin, in order."""

    angles: Array
    places: Array
    samples: Array  # the head's nearest point to each
    paths: Array  # (the head's points, samples), over the skin

    @property
    def detours(self) -> Array:
        """(samples, samples). Loose parts have no way round, and so no slit."""
        gaps = kernels.point_distances(self.places, self.places)
        return np.nan_to_num(self.paths[self.samples], posinf=0) - DETOUR * gaps


def profile_of(head: Surface, body: Surface, ahead: Array, around: Array) -> Profile | None:
    """In the plane of two axes. The rest of the body keeps the rays from coming in by the neck."""
    angles = np.linspace(-FAN, FAN, RAYS)
    starts = FAR * (np.outer(np.cos(angles), ahead) + np.outer(np.sin(angles), around)) + 1e-4 * np.cross(ahead, around)
    faces, _ = kernels.orient(len(head.points), head.triangles)
    met, fractions = kernels.cast_rays(head.points, faces, starts, -starts)
    in_view = (met >= 0) & (fractions < kernels.cast_rays(body.points, body.triangles, starts, -starts)[1] + 1e-4)
    # On a bust they do come in, and meet the mouth's lining from behind.
    facings = np.sign(dot(area_normals(head.points, faces[met]), starts)) * in_view
    if (outer := facings * np.sign(facings.sum()) > 0).sum() < 2:
        return None
    corners, places = faces[met[outer]], (starts * (1 - fractions[:, None]))[outer]
    samples = corners[np.arange(len(corners)), norm(head.points[corners] - places[:, None]).argmin(1)]
    seeds, shape = np.column_stack([np.arange(len(samples)), samples]), (len(head.points), len(samples))
    paths = kernels.shortest_paths(shape[0], head.edges, head.edge_lengths, seeds, np.zeros(len(seeds)), shape)
    return Profile(angles[outer], head.points[samples], samples, paths)
