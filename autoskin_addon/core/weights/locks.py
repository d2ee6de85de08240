"""Hair on chains of its own. A lock follows the chain that runs along it, and what only lies near one does not."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, normalise_rows, pick, reduce_by, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.surface import Surface
from ..skeleton.purposes import branches_named
from ..skeleton.rig import Rig, nearest_kept
from ..skeleton.roles import named
from .chains import HANDOVER, strand_parts
from .influences import Influences
from .transfer import lay_over

LYING = (0.02, 0.04)  # the mean gaps over which a part comes free of the head's skin
ASIDE = (0.03, 0.06)  # the mean distances from a chain's joints over which such a part comes to be none of its locks
HAIR = 0.6  # a strand's least share on the head and its chains; a strap that a ponytail brushes has less
LATE = 0.2  # of a chain's length
FAINT = 0.1  # what the other bones have of a point, under which the chain's root takes it
SHARPNESS = 4  # the power of nearness by which a lock between two chains divides itself


def comb_hair(figure: Figure, weights: Influences) -> Influences:
    """Or locks would crumple between their neighbours' chains, and glasses and teeth would swing with a fringe."""
    mesh, rig, head = figure.mesh, figure.rig, branches_named(figure.rig, "head")
    chains = _unforked(rig, figure.chain_bones & head & named(rig.names, "hair"))
    if not chains.any():
        return weights
    upper = (np.bincount(mesh.parts, weights.only(chains).totals) > 0)[mesh.parts] & figure.worn
    if not (layer := lay_over(mesh, upper, figure.on_body & (weights.only(head).totals > 0.5))):
        return weights
    surface, links, own, parts = layer.surface, rig.subset(chains), weights[layer.rows], layer.surface.parts
    numbers = np.unique((links.is_ancestor & (links.parents < 0)).argmax(1), return_inverse=True)[1]
    members = numbers[:, None] == np.arange(numbers.max() + 1)
    # (parts, chains): how far from the part each chain's joints lie
    aside = (
        reduce_by(np.minimum, parts, kernels.point_distances(surface.points, links.tails)) @ members / members.sum(0)
    )
    columns, owners = np.column_stack([layer.gaps, own.only(head).totals]), mesh.parts[layer.rows]
    gaps, on_head = mean_by(parts, columns, surface.areas, surface.part_count).T

    anchors = np.where(chains, nearest_kept(rig.parents, ~chains), np.arange(len(rig)))
    still = own.renumbered(np.where(anchors < 0, np.arange(len(rig)), anchors))
    if members.shape[1] > 1:
        swinging = 1 - (1 - smoothstep(*LYING, gaps)) * smoothstep(*ASIDE, aside.min(1))
        carried = _along_chains(surface, links, members, aside).renumbered(np.flatnonzero(chains))
        carried = carried.scaled(swinging[parts, None])
        combed = still.scaled(1 - carried.totals[:, None]) + carried
        own = own.towards(combed, strand_parts(mesh)[owners] & (on_head > HAIR)[parts])
    # What begins part of the way down a chain is a bead or a ribbon of it, unless it is worn on the skin.
    late = _starts(surface, links, members, aside.argmin(1)) > LATE
    lying = (gaps < LYING[0])[parts] & ~(figure.holding(chains) & (mesh.borders_by_part == 0))[owners]
    worn = late[parts] & (lying | figure.holding(figure.body_bones & ~head)[owners])
    others = own.only(~chains)
    return weights.replaced(layer.rows, own.towards(others.towards(still, others.totals < FAINT).normalised(), worn))


def _unforked(rig: Rig, bones: Array) -> Array:
    """Those of a mask that lead on to no fork within it."""
    forks = bones & (np.bincount(rig.parents[bones] + 1, minlength=len(rig) + 1)[1:] > 1)
    return bones & ~rig.is_ancestor[forks].any(0)


def _along_chains(surface: Surface, links: Rig, members: Array, aside: Array) -> Influences:
    """Each point's weights on its part's two nearest chains. They sum to less than 1 before the chains' roots."""
    spans, is_root = links.tails - links.heads, links.parents < 0
    lengths, befores = norm(spans) + 1e-6, np.where(is_root, np.arange(len(links)), links.parents)
    normals = unit(unit(spans) + unit(spans[befores]))
    starts = np.where(is_root, HANDOVER[0] * lengths, -lengths[befores] / 2)
    ends = np.where(is_root, HANDOVER[1], 0.5) * lengths
    # (chains, places) from root to tip; those past a chain's end are masked
    depths = np.where(members, links.is_ancestor.sum(1)[:, None], len(links) + 1).T
    order = depths.argsort(1, kind="stable")[:, : members.sum(0).max()]
    present = pick(members.T, order)
    nearest = aside.argsort(1, kind="stable")[:, :2]
    shares, halves = normalise_rows((pick(aside, nearest) + 1e-3) ** -SHARPNESS), []
    for chain, share in zip(nearest[surface.parts].T, shares[surface.parts].T, strict=True):
        bones = order[chain]
        past = dot(surface.points[:, None] - links.heads[bones], normals[bones])
        carried = np.minimum.accumulate(smoothstep(starts[bones], ends[bones], past) * present[chain], axis=1)
        weights = -np.diff(carried, axis=1, append=0) * share[:, None]
        halves.append(Influences(bones.astype(np.int32), weights.astype(np.float32)))
    return halves[0] + halves[1]


def _starts(surface: Surface, links: Rig, members: Array, nearest: Array) -> Array:
    """How far along its nearest chain each part begins, from 0 at the root to 1 at the tip."""
    roots, spans = members.T @ (links.heads * (links.parents < 0)[:, None]), members.T @ (links.tails - links.heads)
    chains = nearest[surface.parts]
    along = dot(surface.points - roots[chains], spans[chains]) / (dot(spans, spans) + 1e-12)[chains]
    return reduce_by(np.minimum, surface.parts, along)
