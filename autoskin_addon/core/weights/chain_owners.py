"""A chain of bones was made for some parts, and must not swing the others that it happens to lie on."""

from collections.abc import Iterator

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, unit
from ..geometry.figures import Figure
from ..geometry.parts import bone_samples
from ..skeleton.purposes import branches_named
from ..skeleton.roles import HANGING_ROLES, named, words_of
from .accessories import host_parts
from .chains import strand_parts
from .influences import Influences
from .rules import keep_to_bones

OWNED = 0.06  # the greatest gap from a chain to its own cloth, and from that to its hem
ALONG = 0.9  # the cosine between a rod and a bone that is its own
BRUSHED, MOSTLY = 0.08, 0.6  # the chains' mean shares: of a garment that does not swing, and of a part that surely does
NARROW_THINGS = {"tie", "necktie", "scarf", "ribbon", "necklace", "pendant", "drawstring", "tassel", "sash", "strap"}
ON_HEAD = 0.5  # the head's weight at the root of a lock


def find_owners(figure: Figure, chains: Array) -> Array:
    """A mask of the accessories closest to most of some bone of the chains, but for rods that cross it."""
    mesh, samples = figure.mesh, bone_samples(figure.rig)[chains]
    faces = mesh.faces_of(~figure.body & ~figure.scenery)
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


def _nameless_hair(figure: Figure, weights: Influences, rooted: Array, strands: Array) -> Array:
    """A mask of the chains with no telling name that swing only strands, of which some are rooted on the head."""
    if not (nameless := figure.chain_bones & ~named(figure.rig.names, *HANGING_ROLES)).any():
        return nameless
    return _swinging(figure, weights, nameless, rooted & strands) & ~_swinging(figure, weights, nameless, ~strands)


def _swinging(figure: Figure, weights: Influences, chains: Array, parts: Array) -> Array:
    """Those of the chains of a mask that have a link which swings one of the parts of another."""
    rig = figure.rig
    links = chains & weights[parts[figure.mesh.parts]].in_use(len(rig), MOSTLY)
    return chains & (rig.is_ancestor[:, links].any(1) | rig.is_ancestor[links].any(0))


def _barred(figure: Figure, weights: Influences) -> Iterator[tuple[Array, Array]]:
    """Masks of some parts, and of the chains that they may not have."""
    mesh, rig, chains = figure.mesh, figure.rig, figure.chain_bones
    if figure.gear is not None:
        yield figure.gear, chains
    head, strands = branches_named(rig, "head"), strand_parts(mesh)
    rooted = mask_of(mesh.parts[weights.only(head & ~chains).totals > ON_HEAD], mesh.part_count) & ~figure.body
    hair = chains & (head | named(rig.names, "hair") | _nameless_hair(figure, weights, rooted, strands))
    cloth = chains & ~hair
    on_hair, on_cloth = figure.part_shares(weights, hair), figure.part_shares(weights, cloth)
    yield on_cloth > on_hair, hair
    yield on_hair > on_cloth, cloth

    garments = figure.holding(figure.body_bones) & ~figure.body
    if (ties := chains & [not NARROW_THINGS.isdisjoint(words_of(name)) for name in rig.names]).any():
        shirts = figure.holding(figure.body_bones & named(rig.names, "hips", "spine", "chest")) & ~figure.body
        yield shirts, _swinging(figure, weights, ties, ~shirts & ~figure.body)
    capes = host_parts(figure) & ~(figure.body | rooted | strands | figure.holding(hair))
    locks = rooted & (strands | (~garments & (on_cloth < MOSTLY)))
    # A chain that swings some hair is not the cape's, even if it runs through that.
    yield capes, _swinging(figure, weights, hair, rooted)
    for kind, shares, strangers in ((hair, on_hair, capes), (cloth, on_cloth, locks)):
        leggings = garments & (shares < BRUSHED)
        if (strangers := (strangers | leggings) & (shares > 0)).any():
            yield strangers & ~find_owners(figure, kind), kind
