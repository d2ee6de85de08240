"""A sword that lies on a cape, or a quiver under a ponytail, is strapped to the body and is none of their chains'."""

from dataclasses import replace

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, sum_by, unit
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.parts import bone_samples
from ..skeleton.purposes import branches_named
from ..skeleton.roles import HANGING_ROLES, named
from .chains import LARGEST_BEAD
from .influences import Influences

# Extents, where the character is 2 across. What is smaller may be sewn on, as a button or a bead is.
LEAST_NAMED, LEAST_CLOSED = 0.1, LARGEST_BEAD
THIN, WIDE = 0.015, 0.04  # the thickness and the second spread of cloth that has two sides
BRUSHED = 0.08  # the chains' greatest mean share of a garment that does not swing
OWNED = 0.06  # the greatest gap from a chain to its own cloth, and from that to its hem
ALONG = 0.9  # the cosine between a rod and a bone that is its own
PARALLEL = 0.97  # the cosine between a pleat or a tassel and the chain beside it


def with_gear(figure: Figure) -> Figure:
    """Marks the solid accessories for which no chain was made, if there is any chain."""
    mesh, loose = figure.mesh, ~figure.body & ~figure.scenery
    if not figure.chain_bones.any():
        return figure
    stiffness = figure.hints.stiffness if figure.hints else np.zeros(mesh.part_count)
    solid = loose & ((stiffness > 0) | (stiffness == 0) & (mesh.borders_by_part == 0))
    large = mesh.extents_by_part > np.where(stiffness > 0, LEAST_NAMED, LEAST_CLOSED)
    if not (solid & large).any():
        return figure
    owners = _owners(figure)
    if hints := figure.hints:  # armour's other strips hang like those that have chains
        stiffness = stiffness * ~np.isin(hints.meshes, hints.meshes[owners])
    solid &= ~owners & ((stiffness > 0) | ~_hangs_like_a_chain(figure) & ~_hems(figure, solid & large, owners))
    if not (solid & large).any():
        return figure
    assemblies = find_assemblies(mesh, solid)  # a sword's pommel goes with its blade
    return replace(figure, gear=mask_of(assemblies[solid & large], mesh.part_count)[assemblies])


def off_the_chains(figure: Figure, estimate: Influences) -> Influences:
    """Gear, and leggings that a skirt's chains only brush, give the chains' weights to the skin beneath."""
    mesh = figure.mesh
    if not figure.chain_bones.any():
        return estimate
    shares = figure.part_shares(estimate, figure.chain_bones)
    chosen = (shares > 0) & (shares < BRUSHED) & figure.holding(figure.body_bones) & ~figure.body
    if chosen.any():
        chosen &= ~_owners(figure)
    if not len(rows := np.flatnonzero((chosen if figure.gear is None else chosen | figure.gear)[mesh.parts])):
        return estimate
    kept = estimate[rows].only(~figure.chain_bones)
    beneath = figure.nearest_skin(estimate, mesh.points[rows])[0].only(~figure.chain_bones).normalised()
    return estimate.replaced(rows, (kept + beneath.scaled(1 - kept.totals[:, None])).sorted())


def _owners(figure: Figure) -> Array:
    """A mask of the accessories that are the closest to most of some bone of a chain, but for rods that cross it."""
    mesh, samples = figure.mesh, bone_samples(figure.rig)[figure.chain_bones]
    faces = mesh.triangles[all_in(mesh.triangles, figure.worn)]
    hits, gaps = kernels.closest_points(mesh.points, faces, samples.reshape(-1, 3), OWNED)
    closest = np.where(np.isfinite(gaps), mesh.parts[hits.corners[:, 0]], -1).reshape(len(samples), -1)
    axes, ways = mesh.spreads_by_part[1], unit(samples[:, -1:] - samples[:, :1])
    crossing = mesh.rods[closest] & (np.abs(dot(axes[closest], ways)) < ALONG)
    return mask_of(closest[~crossing & ((closest[:, None] == closest[..., None]).mean(2) > 0.5)], mesh.part_count)


def _hems(figure: Figure, chosen: Array, owners: Array) -> Array:
    """Those of the chosen parts that lie all along the chains' own cloth, and nowhere as high as a chain's root."""
    mesh, links, rows = figure.mesh, figure.rig.subset(figure.chain_bones), chosen[figure.mesh.parts]
    cloth = mesh.faces_of(owners)
    if not len(cloth):
        return np.zeros_like(chosen)
    _, gaps = kernels.closest_points(mesh.points, cloth, mesh.points[rows])
    nearest = kernels.segment_distances(mesh.points[rows], links.spans, links.span_bones).argmin(1)
    return chosen & ~mask_of(mesh.parts[rows][(gaps > OWNED) | (links.parents[nearest] < 0)], len(chosen))


def _hangs_like_a_chain(figure: Figure) -> Array:
    """A mask of the parts that may be thick cloth, pleats or locks. Beside a chain of no known use, any may be."""
    mesh, rig, surface = figure.mesh, figure.rig, figure.mesh.full_surface
    links, (spreads, axes) = rig.subset(figure.chain_bones), mesh.spreads_by_part
    nearest = kernels.segment_distances(mesh.centres_by_part, links.spans, links.span_bones).argmin(1)
    courses = (links.is_ancestor | links.is_ancestor.T) @ (links.tails - links.heads)
    parallel = np.abs(dot(axes, unit(courses)[nearest])) > PARALLEL
    parallel &= spreads[:, 1] < WIDE

    heights = dot(mesh.points - mesh.centres_by_part[mesh.parts], surface.normals)
    volumes = np.abs(sum_by(mesh.parts, surface.areas * heights, mesh.part_count)) / 3
    cloth = (2 * volumes < THIN * mesh.areas_by_part) & (spreads[:, 1] > WIDE)

    head, bones = branches_named(rig, "head"), rig.subset(figure.body_bones)
    closest = kernels.segment_distances(mesh.points, bones.spans, bones.span_bones).argmin(1)
    from_the_head = np.bincount(mesh.parts, head[figure.body_bones][closest]) > 0
    locks = from_the_head & head[figure.chain_bones][nearest]
    return parallel | cloth | locks | ~named(links.names, *HANGING_ROLES)[nearest]
