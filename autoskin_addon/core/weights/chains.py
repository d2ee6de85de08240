"""Hair, skirts and capes with bones of their own: past a chain's root, the chain has all of the weight."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, reduce_by, smoothstep
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.welding import WeldedMesh
from ..skeleton.purposes import chains_among
from ..skeleton.rig import Rig
from ..skeleton.roles import HANGING_ROLES, named
from .influences import Influences
from .rules import keep_to_bones
from .transfer import Layer, lay_over

HANDOVER = (0.1, 0.9)  # along the chain's first bone
SERVED = (0.15, 0.25)  # the chains' estimated share of what lies past their roots, for that to be theirs
NARROW, AS_LONG = 0.25, 0.7  # a strand's width over its length, and its length over that of those that swing
ALONGSIDE, MOST_OF_IT = 0.06, 0.75  # the gap to a swinging strand, and the share of a strand that is so near
LEADING = 0.35  # the chains' share of a strand that leaves no doubt
SPREADS = 6  # strands deep
LARGEST_BEAD = 0.2  # the extent of a closed part that is no layer


def swing_together(figure: Figure, estimate: Influences) -> Influences:
    """The outer strands of a head of hair lie far from its chains, and go as the strands alongside them do."""
    mesh = figure.mesh
    for _ in range(SPREADS):
        if not (swinging := swinging_parts(figure, estimate, LEADING) & ~figure.body).any():
            break
        lengths = mesh.extents_by_part
        strands = strand_parts(mesh) & (lengths > AS_LONG * np.median(lengths[swinging]))
        if not (layer := lay_over(mesh, (strands & ~swinging)[mesh.parts] & figure.worn, swinging[mesh.parts])):
            break
        parts = mesh.parts[layer.rows]
        near = mean_by(parts, layer.gaps < ALONGSIDE, layer.surface.areas, mesh.part_count)[parts] > MOST_OF_IT
        if not near.any():
            break
        estimate = estimate.replaced(layer.rows[near], estimate.mixed(*layer.hits.of(near)))
    return estimate


def thread_beads(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """A small solid that a chain runs through, as a hair tie or a braid's lobe, must not be left behind by it."""
    mesh, chains = figure.mesh, figure.chain_bones & named(figure.rig.names, *HANGING_ROLES)
    if not chains.any():
        return weights
    shares, eligible = figure.part_shares(weights, chains), eligible & ~figure.barred_from(chains)
    parts = np.flatnonzero(
        eligible & (mesh.borders_by_part == 0) & (mesh.extents_by_part < LARGEST_BEAD) & (shares < 0.5)
    )
    if not len(parts):
        return weights
    links, centres, bones = figure.rig.subset(chains), mesh.centres_by_part[parts], np.full(mesh.part_count, -1)
    distances = kernels.segment_distances(centres, links.spans, links.span_bones)
    nearest = distances.argmin(1)
    # One on the root holds the chain to the head.
    threaded = (distances.min(1) < mesh.spreads_by_part[0][parts, 1]) & (links.parents[nearest] >= 0)
    bones[parts[threaded]] = np.flatnonzero(chains)[nearest[threaded]]
    return weights.riding(bones[mesh.parts])


def strand_parts(mesh: WeldedMesh) -> Array:
    return mesh.areas_by_part < NARROW * mesh.extents_by_part**2


def swinging_parts(figure: Figure, estimate: Influences, least: float = SERVED[0]) -> Array:
    """A mask of the parts that run along a chain, and so must bend."""
    mesh, chains = figure.mesh, figure.chain_bones
    if not chains.any():
        return np.zeros(mesh.part_count, bool)
    chained = estimate.only(chains)
    shares = mean_by(mesh.parts, chained.totals, mesh.full_surface.areas, mesh.part_count)
    leaders, firm = chained.sorted(1).bones[:, 0], chained.totals > 0.5
    lowest, highest = (
        reduce_by(extreme, mesh.parts, np.where(firm, leaders, -1)) for extreme in (np.minimum, np.maximum)
    )
    return (shares > least) & (lowest < highest)


def hand_over_to_chains(layer: Layer, rig: Rig, estimate: Influences, own_bones: Array) -> Influences:
    if not (in_chain := chains_among(rig, own_bones) & estimate.in_use(len(rig), 0.3)).any():
        return estimate
    surface, chains = layer.surface, rig.subset(in_chain)
    to_chains = kernels.segment_distances(surface.points, chains.spans, chains.span_bones)
    nearest = to_chains.argmin(1)
    roots = (chains.is_ancestor & (chains.parents < 0)).argmax(1)[nearest]
    axes = chains.tails[roots] - chains.heads[roots]
    along = np.where(roots == nearest, dot(surface.points - chains.heads[roots], axes) / (norm(axes) ** 2 + 1e-12), 1)

    # A sleeve that hangs as low as the skirt is another piece of what lies past the roots.
    past, shares = along > HANDOVER[0], estimate.only(in_chain).totals
    pieces = kernels.components(len(past), surface.edges[all_in(surface.edges, past)])

    def over(groups: Array, values: Array) -> Array:
        return mean_by(groups, values, surface.areas, groups.max() + 1)[groups]

    to_others = np.inf if in_chain.all() else rig.subset(~in_chain).distances_to(surface.points)
    # One that runs along the chains goes as the rest of its part does.
    alongside = over(pieces, to_chains.min(1) < to_others) > MOST_OF_IT
    served = smoothstep(*SERVED, np.maximum(over(pieces, shares), alongside * over(surface.parts, shares)))
    chained = keep_to_bones(rig, estimate, surface.points, in_chain)
    return estimate.towards(chained, served * smoothstep(*HANDOVER, along))
