"""Finds a character's mirror plane from its joints, and makes the two sides agree. Names play no part."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, smoothstep, sum_by, unit
from ..geometry.proxy import Proxy
from ..weights.influences import WIDTH, Influences
from .rig import Rig

JOINT_TOLERANCE = 0.006
SURFACE_TOLERANCE = 0.012  # the two sides may be meshed differently
TWIN_TOLERANCE = 1e-4
PLANES_TRIED = 8
LEAST_MATCHED = 0.6  # of the bones


@dataclass(frozen=True)
class Mirror:
    normal: Array
    offset: float
    partners: Array  # each bone's image: itself on the plane, and also where it has none
    matched: Array

    def reflect(self, points: Array) -> Array:
        return _reflect(points, self.normal, self.offset)


def find_mirror(rig: Rig) -> Mirror | None:
    """Tries the planes halfway between bones that look like a pair, the widest apart first."""
    depths, sizes = rig.is_ancestor.sum(1), rig.is_ancestor.sum(0)
    reach = np.where(rig.parents >= 0, norm(rig.heads - rig.heads[rig.parents]), 0)
    alike = (depths[:, None] == depths) & (sizes[:, None] == sizes) & (np.abs(reach[:, None] - reach) < 1e-3)
    left, right = np.nonzero(np.triu(alike, 1))
    spans = norm(rig.heads[left] - rig.heads[right])
    pairs = np.argsort(-spans, kind="stable")[: min(PLANES_TRIED, int((spans > 4 * JOINT_TOLERANCE).sum()))]
    ones, others = rig.heads[left[pairs]], rig.heads[right[pairs]]
    normals = unit(ones - others)
    planes = list(zip(normals, dot(normals, (ones + others) / 2).tolist(), strict=True))
    images = np.array([_reflect(rig.heads, *plane) for plane in planes]).reshape(-1, 3)
    found = kernels.coincident_points(rig.heads, images, JOINT_TOLERANCE).reshape(-1, len(rig)) >= 0
    mirrors: list[Mirror] = []
    for plane, most in zip(planes, found.mean(1), strict=True):
        if most >= LEAST_MATCHED and all(most > mirror.matched.mean() for mirror in mirrors):
            mirrors.append(_match_bones(rig, *plane))
        if mirrors and mirrors[-1].matched.all():
            break
    best = max(mirrors, key=lambda mirror: mirror.matched.sum(), default=None)
    return best if best and best.matched.mean() >= LEAST_MATCHED else None


def symmetrise_nodes(proxy: Proxy, mirror: Mirror, weights: Influences) -> Influences:
    """Averages each node with the surface at its image, for parts that have an image."""
    surface = proxy.surface
    parts, count = surface.parts, surface.part_count
    images, gaps = kernels.closest_points(
        surface.points, surface.triangles, mirror.reflect(surface.points), 2 * SURFACE_TOLERANCE
    )
    image_parts = parts[images.corners[:, 0]]
    # A pouch on one hip lies near the other hip's skin, but that skin does not map back to the pouch.
    links, link_of = np.unique(parts.astype(np.int64) * count + image_parts, return_inverse=True)
    shares = sum_by(link_of, gaps < SURFACE_TOLERANCE, len(links)) / np.bincount(parts)[links // count]
    mutual = np.isin(links % count * count + links // count, links[shares > 0.5]) & (shares > 0.5)
    facing = dot(_reflect(surface.normals, mirror.normal, 0), images.interpolate(surface.normals)) > -0.2
    amounts = mutual[link_of] * facing * (1 - smoothstep(SURFACE_TOLERANCE / 2, 2 * SURFACE_TOLERANCE, gaps))
    return _average(mirror, weights, weights.mixed(*images), np.arange(len(amounts)), amounts, WIDTH)


def symmetrise_points(points: Array, mirror: Mirror, weights: Influences, width: int) -> Influences:
    """Gives exactly mirrored points exactly mirrored weights. The rows must be sorted."""
    twins = find_twins(points, mirror)
    # Where two bones share a joint the mirror may pair them wrongly, and an average would bend a rigid eye.
    rigid = weights.weights[:, 0] > 0.9999
    return _average(mirror, weights, weights, np.maximum(twins, 0), (twins >= 0) & ~(rigid & rigid[twins]), width)


def find_twins(points: Array, mirror: Mirror) -> Array:
    """The point at each one's image, or -1."""
    twins = kernels.coincident_points(points, mirror.reflect(points), TWIN_TOLERANCE)
    return np.where(twins.take(twins) == np.arange(len(points)), twins, -1)


def _average(
    mirror: Mirror, own: Influences, opposite: Influences, images: Array, amounts: Array, width: int
) -> Influences:
    """Each row with the row `images` of `opposite`."""
    if not mirror.matched.all():
        # Near a bone that only one side has, the sides are meant to differ.
        one_sided = own.only(~mirror.matched).totals + opposite.only(~mirror.matched).totals[images]
        amounts = amounts * (1 - smoothstep(0.02, 0.2, one_sided))
        opposite = opposite.only(mirror.matched).normalised()
    halves, both = amounts.astype(np.float32) / 2, Influences.stack([own, opposite.renumbered(mirror.partners)])
    sources = np.column_stack([np.arange(len(own)), len(own) + images])
    return both.mixed(sources, np.column_stack([1 - halves, halves]), width)


def _match_bones(rig: Rig, normal: Array, offset: float) -> Mirror:
    bones, depths = np.arange(len(rig)), rig.is_ancestor.sum(1, dtype=np.float32)
    head_gaps, tail_gaps = (
        kernels.point_distances(_reflect(ends, normal, offset), ends) for ends in (rig.heads, rig.tails)
    )
    # Tails and depth only tell apart bones that share a head.
    partners = (head_gaps + 0.02 * tail_gaps + 1e-3 * np.abs(depths[:, None] - depths)).argmin(1)
    matched = (head_gaps[bones, partners] < JOINT_TOLERANCE) & (partners[partners] == bones)
    matched &= matched[partners]
    return Mirror(normal, offset, np.where(matched, partners, bones), matched)


def _reflect(points: Array, normal: Array, offset: float) -> Array:
    return points - 2 * (points @ normal - offset)[:, None] * normal
