"""Teeth, gums and tongues: the loose parts that are hidden in the head, close to the jaw's skin."""

import numpy as np

from . import kernels
from .arrays import Array, largest_of, norm, unit
from .meshes import all_in
from .welding import WeldedMesh

# In spreads of the jaw's skin: the size of a set of teeth, and how far one can be from that skin or the next tooth.
LARGEST, FURTHEST, NEXT_TOOTH = 3.0, 1.2, 0.5
LEAST_SPREAD, WIDEST_HEAD = 0.22, 0.3  # of the head's width, and the most that counts of that, as a person's
HIDDEN = 0.7  # the share of the rays from a part that meet the body
MANY, ALIKE = 6, 3.0  # separate teeth, and the ratio of areas within which parts are of a kind
MOST_TEETH, STRAY = 1000, 0.12  # a cluster with under this share of them is something else


def find_mouth(mesh: WeldedMesh, skin: Array, chin: Array, eligible: Array, head_width: float = WIDEST_HEAD) -> Array:
    """A mask of the eligible parts that lie in it. `skin` masks the body's points, and `chin` the jaw's among them."""
    centres = mesh.centres_by_part
    spread = max(np.sqrt(np.var(mesh.points[chin], axis=0).sum()), LEAST_SPREAD * min(head_width, WIDEST_HEAD))
    chin_faces = mesh.triangles[all_in(mesh.triangles, chin)]
    near = np.isfinite(kernels.closest_points(mesh.points, chin_faces, centres, FURTHEST * spread)[1])
    mouth = eligible & (mesh.extents_by_part < LARGEST * spread) & (near & eligible).any()
    if mouth.any():
        ends = np.stack([centres[near & eligible]] * 2, axis=1)
        mouth &= kernels.segment_distances(centres, ends, np.zeros(len(ends), int))[:, 0] < NEXT_TOOTH * spread
    if mouth.any():
        # A shell of beard curves round the chin, so its centre is in the flesh, but its surface is in the open.
        rows = np.flatnonzero(mouth[mesh.parts])
        rows = rows[largest_of(mesh.parts[rows], -norm(mesh.points[rows] - centres[mesh.parts[rows]]))]
        places = np.vstack([centres[mouth], mesh.points[rows[mesh.parts[rows].argsort()]]])
        faces = mesh.triangles[skin[mesh.triangles[:, 0]]]
        middles, surfaces = hidden_shares(mesh.points, faces, places).reshape(2, -1)
        mouth[mouth] = np.where((middles == 1) & (mesh.borders_by_part[mouth] > 0), surfaces, middles) > HIDDEN
    if MANY <= mouth.sum() <= MOST_TEETH:  # an eyelash can be as small and as hidden as a tooth, but it lies apart
        gaps, sizes = kernels.point_distances(centres[mouth], centres[mouth]), mesh.areas_by_part[mouth]
        clusters = kernels.components(len(gaps), np.argwhere(gaps < NEXT_TOOTH * spread))
        mouth[mouth] = (np.bincount(clusters)[clusters] > STRAY * len(gaps)) | (sizes > ALIKE * np.median(sizes))
    return mouth


def hidden_shares(points: Array, triangles: Array, places: Array) -> Array:
    """Of the rays from each place, those that meet a surface that is at most 2 across."""
    ways = unit(np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1).T + np.array([0.11, 0.07, 0.13]))
    met, _ = kernels.cast_rays(
        points, triangles, np.repeat(places, len(ways), axis=0), np.tile(2 * ways, (len(places), 1))
    )
    return (met >= 0).reshape(-1, len(ways)).mean(1)
