"""A chain of bones was made for some parts, and must not swing the others that it happens to lie on."""

from collections.abc import Iterator

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, unit
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.parts import bone_samples
from ..skeleton.purposes import branches_named
from .accessories import host_parts
from .chains import strand_parts
from .influences import Influences
from .rules import keep_to_bones

OWNED = 0.06  # the greatest gap from a chain to its own cloth, and from that to its hem
ALONG = 0.9  # the cosine between a rod and a bone that is its own
BRUSHED, MOSTLY = 0.08, 0.6  # the chains' mean shares: of a garment that does not swing, and of a part that surely does
ON_HEAD = 0.5  # the head's weight at the root of a lock


def find_owners(figure: Figure, chains: Array) -> Array:
    """A mask of the accessories closest to most of some bone of the chains, but for rods that cross it."""
    mesh, samples = figure.mesh, bone_samples(figure.rig)[chains]
    faces = mesh.triangles[all_in(mesh.triangles, figure.worn)]
    hits, gaps = kernels.closest_points(mesh.points, faces, samples.reshape(-1, 3), OWNED)
    closest = np.where(np.isfinite(gaps), mesh.parts[hits.corners[:, 0]], -1).reshape(len(samples), -1)
    axes, ways = mesh.spreads_by_part[1], unit(samples[:, -1:] - samples[:, :1])
    crossing = mesh.rods[closest] & (np.abs(dot(axes[closest], ways)) < ALONG)
    return mask_of(closest[~crossing & ((closest[:, None] == closest[..., None]).mean(2) > 0.5)], mesh.part_count)


def off_the_chains(figure: Figure, weights: Influences) -> Influences:
    """What a part may not have goes to its own chains, or else to the skin beneath."""
    mesh, chains = figure.mesh, figure.chain_bones
    for parts, barred in _barred(figure, weights) if chains.any() else ():
        strayed = weights.only(barred).totals
        if not len(rows := np.flatnonzero(parts[mesh.parts] & (strayed > 0))):
            continue
        own, points, others = weights[rows], mesh.points[rows], chains & ~barred
        heirs = figure.nearest_skin(weights, points)[0].only(~chains).normalised()
        if (swinging := (figure.part_shares(weights, others) > BRUSHED)[mesh.parts[rows]]).any():
            heirs = heirs.towards(keep_to_bones(figure.rig, own, points, others), swinging)
        weights = weights.replaced(rows, (own.only(~barred) + heirs.scaled(strayed[rows, None])).sorted())
    return weights


def _barred(figure: Figure, weights: Influences) -> Iterator[tuple[Array, Array]]:
    """Masks of some parts, and of the chains that they may not have.

    Gear takes none, and leggings none of a skirt's. Hair and a cape keep off each other's.
    """
    mesh, rig, chains = figure.mesh, figure.rig, figure.chain_bones
    head, garments = branches_named(rig, "head"), figure.holding(figure.body_bones) & ~figure.body
    if figure.gear is not None:
        yield figure.gear, chains
    rooted = mask_of(mesh.parts[weights.only(head & ~chains).totals > ON_HEAD], mesh.part_count) & ~figure.body
    strands, kinds = strand_parts(mesh), (chains & head, chains & ~head)
    on_hair, on_cloth = (figure.part_shares(weights, kind) for kind in kinds)
    capes = host_parts(figure) & ~figure.body & ~rooted & ~strands & ~figure.holding(kinds[0])
    locks = rooted & (strands | (on_cloth < MOSTLY) & ~garments)
    # Where there is hair for a chain, it is not the cape's, even if it runs through that.
    yield capes & (on_hair[rooted] > BRUSHED).any() | (on_cloth > on_hair), kinds[0]
    yield on_hair > on_cloth, kinds[1]
    for kind, shares, strangers in zip(kinds, (on_hair, on_cloth), (capes, locks), strict=True):
        if (strangers := (shares > 0) & (strangers | garments & (shares < BRUSHED))).any():
            yield strangers & ~find_owners(figure, kind), kind
