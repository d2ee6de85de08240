"""Finds faults in weights, whoever made them."""

import numpy as np

from ..character import Character
from ..geometry.arrays import Array, dot
from ..geometry.proxy import Proxy, build_proxy
from ..job import Progress, no_progress
from ..prior.distances import compute_prior
from .influences import Influences

NOTICEABLE = 0.01


def find_faults(
    character: Character, weights: Influences, max_influences: int, progress: Progress = no_progress
) -> dict[str, Array]:
    """A mask of the vertices with each kind of fault."""
    progress(0.2, "Checking weights")
    proxy = build_proxy(character)
    weights = weights.only(character.skeleton.deform)
    shares = weights.normalised()
    return {
        "UNWEIGHTED": weights.totals < 1e-4,
        "STRAY": _stray(proxy, shares),
        "TOO_MANY": (weights.weights > 0).sum(1) > max_influences,
        "SEAMS": _open_seams(proxy, shares),
    }


def _stray(proxy: Proxy, weights: Influences) -> Array:
    """Weight on a bone that is far off through the body, and is not one that the nearest bones hang from."""
    rig = proxy.rig
    distances = compute_prior(proxy.surface, rig).geodesic
    nearest = distances.min(1, keepdims=True)
    close = distances < 2 * nearest + 0.25
    nodes, near = np.nonzero((distances < 1.5 * nearest) & (rig.parents >= 0))
    close[nodes, rig.parents[near]] = True
    far = np.zeros((len(distances), len(rig.skeleton.deform)), np.float32)
    far[:, rig.bones] = ~close
    corners, shares = proxy.embedding.of(proxy.vertex_points)
    is_far = dot(far[corners[:, None, :], weights.bones[:, :, None]], shares[:, None, :]) > 0.99
    return (is_far * weights.weights).max(1) > NOTICEABLE


def _open_seams(proxy: Proxy, weights: Influences) -> Array:
    shared = np.flatnonzero(np.bincount(proxy.vertex_points)[proxy.vertex_points] > 1)
    count, firsts = len(proxy.rig.skeleton.deform), proxy.point_vertices[proxy.vertex_points[shared]]
    differing = np.abs(weights[shared].dense(count) - weights[firsts].dense(count)).sum(1) > NOTICEABLE
    return proxy.points_of(shared[differing])[proxy.vertex_points]
