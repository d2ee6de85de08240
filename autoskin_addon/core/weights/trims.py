"""A hem, a frill, a lining or an apron lies on another garment, far from the skin, and must go where that goes."""

from typing import NamedTuple

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by, norm, smoothstep, sum_by
from ..geometry.figures import Figure
from ..geometry.welding import WeldedMesh
from ..skeleton.purposes import branches_named
from .comparison import difference, rigid_parts
from .influences import Influences
from .transfer import CLOSE, lay_over, sewn_on

NEAR, OFF_THE_SKIN = 0.02, 0.025  # the gaps to the garment and to the skin, where a part lies on the one
LYING, HANGING, THIN = 0.5, 0.12, 0.7  # the least share of it that does: of a sheet, of a small sheet, and of a solid
SMALL = 0.35  # of the garment's area
LEAST_TRIM, LEAST_HEM = 0.15, 0.3  # across; below the second, what looks stiff on cloth is a pad or a mask
ASTRAY = 0.45  # the weight by which its one bone differs from the cloth
HOLLOW, STRIP = 0.08, 0.4  # the gap at a ring's middle over its extent, and a strip's width over its length
OF_ITS_OWN = 0.15  # a part with more weight than this on the head or on bones of its own is hair, or the like
ROUNDS = 3  # a frill on an apron on a skirt


def follow_garments(figure: Figure, weights: Influences, garments: Array, eligible: Array) -> tuple[Influences, Array]:
    """The eligible parts that lie on a larger one of the garments follow it. Also gives a mask of those."""
    mesh, carriers = figure.mesh, _carriers(figure, weights, garments, eligible)
    if not (trims := carriers >= 0).any():
        return weights, trims
    waiting = trims
    for _ in range(ROUNDS):
        ready = waiting & ~waiting[carriers]
        if not (layer := lay_over(mesh, ready[mesh.parts], mask_of(carriers[ready], len(ready))[mesh.parts])):
            break
        to_skin = kernels.closest_points(mesh.points, figure.skin_faces, layer.surface.points, OFF_THE_SKIN)[1]
        on_skin = (1 - smoothstep(CLOSE, OFF_THE_SKIN, np.minimum(to_skin, 1))) * (layer.gaps > NEAR)
        weights = weights.replaced(layer.rows, sewn_on(layer, weights, layer.gaps < NEAR, on_skin))
        waiting = waiting & ~ready
    return weights, trims


def _carriers(figure: Figure, weights: Influences, garments: Array, eligible: Array) -> Array:
    """For each part, the garment that it lies on, or -1."""
    mesh, carriers = figure.mesh, np.full(figure.mesh.part_count, -1)
    eligible = eligible & (mesh.extents_by_part > LEAST_TRIM) & (figure.stiffness <= 0)
    if not (garments.any() and eligible.any() and (garments | eligible).sum() > 1):
        return carriers
    eligible &= figure.part_shares(weights, branches_named(figure.rig, "head") | ~figure.body_bones) < OF_ITS_OWN
    if not (contacts := _contacts(figure, weights, garments, eligible)):
        return carriers
    parts, hosts, touching, free, astray = contacts
    sheets = np.where(mesh.areas_by_part[parts] < SMALL * mesh.areas_by_part[hosts], HANGING, LYING)
    lying = (touching > np.where(mesh.borders_by_part[parts] == 0, THIN, sheets)) & (free > 0.5)
    # What was judged rigid stays so, unless it is a band that its bone would take off the cloth.
    stiff = rigid_parts(mesh.parts, weights)
    hems = lying & stiff[parts] & ~stiff[hosts] & (mesh.extents_by_part[parts] > LEAST_HEM) & (astray > ASTRAY)
    if hems.any():
        hems &= _bands(mesh)[parts]
    lying &= ~stiff[parts] | stiff[hosts] | hems
    order = np.flatnonzero(lying)[np.argsort(touching[lying], kind="stable")]
    carriers[parts[order]] = hosts[order]
    return carriers


def _bands(mesh: WeldedMesh) -> Array:
    """A mask of the open strips, and of the rings, whose middle is in the air. A sword or a shield is neither."""
    edges = mesh.full_surface.edges
    parts, gaps = mesh.parts[edges[:, 0]], np.full(mesh.part_count, np.inf)
    np.minimum.at(gaps, parts, norm(mesh.points[edges].mean(1) - mesh.centres_by_part[parts]))
    first, second, _ = mesh.spreads_by_part[0].T
    return (gaps > HOLLOW * mesh.extents_by_part) | (mesh.borders_by_part > 0) & (second < STRIP * first)


class _Contacts(NamedTuple):
    """A row for each part and each larger garment that it touches."""

    parts: Array
    hosts: Array
    touching: Array  # the share of the part that does
    free: Array  # the share of that which is clear of the skin
    astray: Array  # the mean difference of their weights there


def _contacts(figure: Figure, weights: Influences, garments: Array, eligible: Array) -> _Contacts | None:
    mesh, rows = figure.mesh, np.flatnonzero(eligible[figure.mesh.parts])
    groups, areas = (mesh.parts, mesh.parts[rows]), mesh.areas_by_part
    hits, gaps = kernels.closest_points(mesh.points, mesh.faces_of(garments), mesh.points[rows], NEAR, groups)
    hosts = mesh.parts[hits.corners[:, 0]]
    if not (met := np.isfinite(gaps) & (areas[hosts] > areas[mesh.parts[rows]])).any():
        return None
    rows = rows[met]
    keys, pairs = np.unique(mesh.parts[rows].astype(np.int64) * len(areas) + hosts[met], return_inverse=True)
    free = np.isinf(kernels.closest_points(mesh.points, figure.skin_faces, mesh.points[rows], OFF_THE_SKIN)[1])
    shares = mesh.full_surface.areas[rows] / areas[mesh.parts[rows]]
    columns = np.column_stack([free, difference(weights[rows], weights.mixed(*hits.of(met)))])
    parts, hosts = np.divmod(keys, len(areas))
    return _Contacts(parts, hosts, sum_by(pairs, shares, len(keys)), *mean_by(pairs, columns, shares, len(keys)).T)
