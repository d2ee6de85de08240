"""The user's overrides: rigid parts, and parts kept to some bones."""

import numpy as np

from ..geometry.arrays import Array, mean_by, normalise_rows
from ..geometry.proxy import Proxy
from ..job import Job
from ..prior.distances import Prior
from .influences import Influences


def restrict(job: Job, proxy: Proxy, prior: Prior, weights: Influences) -> Influences:
    """Applies the RIGID and BONES rules to the vertices' weights. They reach across seams, which so stay shut."""
    points = proxy.vertex_points[: len(weights)]
    for rule in (rule for rule in job.rules if rule.kind != "FOLLOW"):
        beneath = proxy.doubling(job.character.triangles, np.isin(np.arange(len(weights)), rule.vertices))
        rows = np.flatnonzero(proxy.points_of(rule.vertices)[points] & ~beneath)
        kept = keep_to_bones(proxy, prior, weights[rows], points[rows], rule.bones[proxy.rig.bones])
        weights = weights.replaced(rows, _make_rigid(proxy, kept, points[rows]) if rule.kind == "RIGID" else kept)
    return weights


def keep_to_bones(proxy: Proxy, prior: Prior, weights: Influences, points: Array, bones: Array) -> Influences:
    """The weights of `points`, shared among the bones of a mask. Where they have none, the nearest take over."""
    allowed = prior.geodesic[:, bones]
    nearness = normalise_rows((allowed.min(1, keepdims=True) / allowed) ** 6)
    nearest = Influences.from_dense(nearness).renumbered(np.flatnonzero(bones))
    fallback = nearest.mixed(*proxy.embedding.of(points))
    kept = weights.only(bones)
    return (kept + fallback.scaled(np.maximum(0.05 - kept.totals, 0)[:, None])).normalised()


def _make_rigid(proxy: Proxy, weights: Influences, points: Array) -> Influences:
    """Each loose part among `points` goes wholly to the bone that has most of it."""
    surface = proxy.full_surface
    labels, parts = np.unique(surface.parts[points], return_inverse=True)
    bones = mean_by(parts, weights.dense(len(proxy.rig)), surface.areas[points], len(labels)).argmax(1)
    return Influences(bones[parts, None].astype(np.int32), np.ones((len(points), 1), np.float32))
