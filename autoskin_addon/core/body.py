"""Chooses, among meshes that are already weighted, those that lie beneath the ones being skinned."""

import numpy as np

from . import kernels
from .arrays import Array
from .character import Character, PaintedMesh

REACH = 0.04  # of the size of everything together
PROBES = 2000


def meshes_beneath(character: Character, context: list[PaintedMesh], reach: float = REACH) -> list[PaintedMesh]:
    """Where two meshes are close, the one nearer the bones is beneath. Meshes that merely meet count too."""
    if not context:
        return []
    skeleton = character.skeleton
    bones = np.stack([skeleton.heads, skeleton.tails], axis=1)[skeleton.deform]
    everything = np.vstack([character.vertices, *(mesh.vertices for mesh in context)])
    centre, size = everything.mean(0), np.ptp(everything, axis=0).max()

    def placed(points: Array) -> Array:
        return (points - centre) / size

    def depths(points: Array) -> Array:
        return kernels.segment_distances(points, placed(bones), np.zeros(len(bones), int))[:, 0]

    probes = placed(character.vertices[:: len(character.vertices) // PROBES + 1])
    chosen = []
    for mesh in context:
        points = placed(mesh.vertices)
        hits, gaps = kernels.closest_points(points, mesh.triangles, probes, reach)
        close = np.isfinite(gaps)
        if close.any():
            rise = (depths(probes[close]) - depths(hits.interpolate(points)[close])) / (gaps[close] + 1e-4)
            if np.average(rise, weights=1 / (gaps[close] + 0.002)) > -0.25:
                chosen.append(mesh)
    return chosen
