"""Hair on chains of its own. A lock follows the chain that runs along it, and what only lies near one does not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import (
    Array,
    closest_on_segments,
    dot,
    mean_by,
    norm,
    normalise_rows,
    pick,
    reduce_by,
    smoothstep,
)
from ..geometry.figures import Figure
from ..geometry.surface import Surface
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.purposes import branches_named
from ..skeleton.rig import Rig
from ..skeleton.roles import named
from .chains import HANDOVER, strand_parts
from .influences import Influences
from .transfer import lay_over

LYING = (0.02, 0.04)  # the mean gaps over which a part comes free of the head's skin
ASIDE = (0.03, 0.06)  # the mean distances from a chain's joints over which such a part comes to be none of its locks
HAIR = 0.6  # a strand's least share on the head and its hair; a strap that a ponytail brushes has less
LATE = 0.2  # of a chain's length
FAINT = 0.1  # what the other bones have of a point, under which the chain's root takes it
SHARPNESS = 4  # the power of nearness by which a lock between two chains divides itself


@dataclass(frozen=True)
class _Hairdo:
    """Some loose parts, and some chains with no forks."""

    surface: Surface
    links: Rig

    @cached_property
    def members(self) -> Array:
        """A mask of (links, chains)."""
        return self.links.is_ancestor[:, self.links.parents < 0] > 0

    @cached_property
    def distances(self) -> tuple[Array, Array]:
        """(parts, chains) means: from the chain's joints to the part, and from the part to the nearest of those."""
        surface, members = self.surface, self.members
        table = kernels.point_distances(surface.points, self.links.tails)
        outwards = np.column_stack([table[:, own].min(1) for own in members.T])
        return (
            reduce_by(np.minimum, surface.parts, table) @ members / members.sum(0),
            mean_by(surface.parts, outwards, surface.areas, surface.part_count),
        )

    def along_chains(self) -> Influences:
        """Each point's weights on its part's two nearest chains. They sum to less than 1 at the chains' roots."""
        surface, links, members = self.surface, self.links, self.members
        lengths, is_root = norm(links.tails - links.heads) + 1e-6, links.parents < 0
        joints = links.is_ancestor @ lengths - lengths  # along the chain
        starts = joints + np.where(is_root, HANDOVER[0] * lengths, -lengths[links.parents] / 2)
        ends = joints + np.where(is_root, HANDOVER[1], 0.5) * lengths
        # (chains, places) from root to tip, with a mask of the places before a chain's end
        order = np.where(members.T, joints, np.inf).argsort(1, kind="stable")[:, : members.sum(0).max()]
        present, (inwards, outwards) = pick(members.T, order), self.distances
        costs = (inwards + 1e-3) * (outwards + 1e-3)
        nearest, halves = costs.argsort(1, kind="stable")[:, :2], []
        shares = normalise_rows(pick(costs, nearest) ** -SHARPNESS)
        for chain, share in zip(nearest[surface.parts].T, shares[surface.parts].T, strict=True):
            bones, points = order[chain], surface.points[:, None]
            feet = closest_on_segments(points, links.heads[bones], links.tails[bones])
            closest = np.where(present[chain], norm(feet - points), np.inf).argmin(1)[:, None]
            along = pick(joints[bones] + norm(feet - links.heads[bones]), closest)
            carried = np.minimum.accumulate(smoothstep(starts[bones], ends[bones], along) * present[chain], axis=1)
            weights = -np.diff(carried, axis=1, append=0) * share[:, None]
            halves.append(Influences(bones.astype(np.int32), weights.astype(np.float32)))
        return halves[0] + halves[1]

    def beginnings(self) -> Array:
        """How far along its nearest chain each part begins, from 0 at the root to 1 at the tip."""
        surface, links = self.surface, self.links
        roots, spans = links.heads[links.parents < 0], self.members.T @ (links.tails - links.heads)
        chains = self.distances[0].argmin(1)[surface.parts]
        along = dot(surface.points - roots[chains], spans[chains]) / (dot(spans, spans) + 1e-12)[chains]
        return reduce_by(np.minimum, surface.parts, along)


def comb_hair(figure: Figure, weights: Influences) -> Influences:
    """Or locks would crumple between their neighbours' chains, and glasses and teeth would swing with a fringe."""
    mesh, rig, head = figure.mesh, figure.rig, branches_named(figure.rig, "head")
    hair = _hair_chains(figure)
    if not (chains := _unforked(rig, hair)).any():
        return weights
    upper = (np.bincount(mesh.parts, weights.only(chains).totals) > 0)[mesh.parts] & figure.worn
    if not (layer := lay_over(mesh, upper, figure.on_body & (weights.only(head).totals > 0.5))):
        return weights
    surface, own, parts, whose = layer.surface, weights[layer.rows], layer.surface.parts, mesh.parts[layer.rows]
    columns = np.column_stack([layer.gaps, own.only(head & ~figure.chain_bones | hair).totals])
    hairdo = _Hairdo(surface, rig.subset(chains))
    aside, (gaps, on_head) = hairdo.distances[0], mean_by(parts, columns, surface.areas, surface.part_count).T

    still = own.renumbered(folded_into_parents(rig.parents, chains))
    if aside.shape[1] > 1:
        swinging = 1 - (1 - smoothstep(*LYING, gaps)) * smoothstep(*ASIDE, aside.min(1))
        carried = hairdo.along_chains().renumbered(np.flatnonzero(chains)).scaled(swinging[parts, None])
        # Hair in one piece is the closest part to several chains.
        locks = (on_head > HAIR) & (np.bincount(aside.argmin(0), minlength=len(aside)) < 2)
        own = own.towards(still.scaled(1 - carried.totals[:, None]) + carried, strand_parts(mesh)[whose] & locks[parts])

    # What begins part of the way down a chain is a bead or a ribbon of it, unless it is worn on the skin.
    lying = (gaps < LYING[0])[parts] & ~(figure.holding(chains) & (mesh.borders_by_part == 0))[whose]
    worn = (hairdo.beginnings() > LATE)[parts] & (lying | figure.holding(figure.body_bones & ~head)[whose])
    others = own.only(~chains)
    return weights.replaced(layer.rows, own.towards(others.towards(still, others.totals < FAINT).normalised(), worn))


def _hair_chains(figure: Figure) -> Array:
    return figure.chain_bones & branches_named(figure.rig, "head") & named(figure.rig.names, "hair")


def _unforked(rig: Rig, bones: Array) -> Array:
    """Those of a mask that lead on to no fork within it."""
    forks = bones & (np.bincount(rig.parents[bones] + 1, minlength=len(rig) + 1)[1:] > 1)
    return bones & ~rig.is_ancestor[forks].any(0)
