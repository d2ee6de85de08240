"""A sword that lies on a cape, or a quiver under a ponytail, is strapped to the body and is none of their chains'."""

from dataclasses import replace

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, unit
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.welding import WIDE
from ..skeleton.purposes import branches_named
from ..skeleton.roles import HANGING_ROLES, named
from .chain_owners import OWNED, find_owners
from .chains import LARGEST_BEAD

# Extents, where the character is 2 across. What is smaller may be sewn on, as a button or a bead is.
LEAST_NAMED, LEAST_CLOSED = 0.1, LARGEST_BEAD
PARALLEL = 0.97  # the cosine between a pleat or a tassel and the chain beside it


def with_gear(figure: Figure) -> Figure:
    """Marks the solid accessories for which no chain was made, if there is any chain."""
    mesh, loose = figure.mesh, ~figure.body & ~figure.scenery
    if not figure.chain_bones.any():
        return figure
    stiffness = figure.stiffness
    solid = loose & ((stiffness > 0) | (stiffness == 0) & (mesh.borders_by_part == 0))
    large = mesh.extents_by_part > np.where(stiffness > 0, LEAST_NAMED, LEAST_CLOSED)
    if not (solid & large).any():
        return figure
    owners = find_owners(figure, figure.chain_bones)
    if hints := figure.hints:  # armour's other strips hang like those that have chains
        stiffness = stiffness * ~np.isin(hints.meshes, hints.meshes[owners])
    solid &= ~owners & ((stiffness > 0) | ~_hangs_like_a_chain(figure) & ~_hems(figure, solid & large, owners))
    if not (solid & large).any():
        return figure
    assemblies = find_assemblies(mesh, solid)  # a sword's pommel goes with its blade
    return replace(figure, gear=mask_of(assemblies[solid & large], mesh.part_count)[assemblies])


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
    mesh, rig = figure.mesh, figure.rig
    links, (spreads, axes) = rig.subset(figure.chain_bones), mesh.spreads_by_part
    nearest = kernels.segment_distances(mesh.centres_by_part, links.spans, links.span_bones).argmin(1)
    courses = (links.is_ancestor | links.is_ancestor.T) @ (links.tails - links.heads)
    parallel = np.abs(dot(axes, unit(courses)[nearest])) > PARALLEL
    parallel &= spreads[:, 1] < WIDE

    head, bones = branches_named(rig, "head"), rig.subset(figure.body_bones)
    closest = kernels.segment_distances(mesh.points, bones.spans, bones.span_bones).argmin(1)
    from_the_head = np.bincount(mesh.parts, head[figure.body_bones][closest]) > 0
    locks = from_the_head & head[figure.chain_bones][nearest]
    return parallel | mesh.thick_sheets | locks | ~named(links.names, *HANGING_ROLES)[nearest]
