"""What the network is told of each node with each candidate bone. native/pair_features.cpp lists the columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, pick, unit
from ..prior.distances import SOFTENING
from ..prior.heat import Heat
from .falloff import Falloff
from .neighbourhoods import Neighbourhoods

PLACEMENT_WIDTH, HEAT_WIDTH, SIDES_WIDTH = 49, 20, 16
NARROW, LIKE_BLENDER = 40.0, 4.0  # screenings of two other kinds of heat
# Over the least distance: for the nodes nearest to a bone's tail, and for those nearest to the whole bone.
SEED_SLACKS = np.array([1.05, 1.25], np.float32)


def kinds_of_heat(heat: Heat) -> tuple[Array, ...]:
    return heat.soft, heat.spread(heat.medial_distance, NARROW), heat.spread(heat.facing_distance, LIKE_BLENDER)


@dataclass(frozen=True)
class Pairs:
    """Each method gives (nodes, candidates, columns)."""

    heat: Heat
    falloff: Falloff
    candidates: Array
    usable: Array  # a mask of those that may take weight
    hoods: Neighbourhoods

    def placement(self) -> Array:
        """Where the node lies against the bone, its joints and its neighbours in the hierarchy."""
        rig, distances, falloff, hoods = self.heat.rig, self.heat.distances, self.falloff, self.hoods
        inflows = np.where(rig.parents[:, None] >= 0, unit(rig.heads - rig.heads[rig.parents]), self._axes)
        return self._columns(
            "placement_features",
            *(distances.geodesic, distances.straight, falloff.sharp, falloff.smooth),
            pick(distances.reachable, self.candidates).astype(np.float32),
            pick(rig.carried(falloff.smooth), self.candidates),
            *(inflows, unit(self._axes + inflows), falloff.girths),
            np.einsum("n,nb->b", self.heat.surface.areas, falloff.smooth),
            *(np.where(np.isfinite(hoods.gaps), hoods.beneath, -1), hoods.lists["ring"], len(hoods.lists["ring"])),
        )

    def heating(self, kinds: tuple[Array, ...]) -> Array:
        """How much of the node's heat comes from the bone, and where the node lies in the skin that it heats."""
        heat = self.heat
        return self._columns("heating_features", *kinds, heat.medial_distance, heat.facing_distance, heat.radii)

    def sides(self) -> Array:
        """Which side of the bone the node is on. This tells the upper lip from the lower."""
        surface, rig, axes = self.heat.surface, self.heat.rig, self._axes[:, None]
        parents = np.where(rig.parents >= 0, rig.parents, np.arange(len(rig)))
        # The way that the parent points, that the limb came from, and that leads out from the body's middle.
        outwards = rig.heads - surface.centre
        ways = np.stack([self._axes[parents], rig.heads - rig.heads[parents[parents]], outwards], axis=1)
        ways /= np.maximum(norm(ways), 3 * SOFTENING)[..., None]  # a very short one would point where rounding says
        across = ways - axes * dot(ways, axes)[..., None]

        to_tails = kernels.point_distances(surface.points, rig.tails)
        straight = np.stack([to_tails, self.heat.distances.straight], axis=2).reshape(len(to_tails), -1)
        cells = np.flatnonzero(straight <= np.tile(SEED_SLACKS, len(rig)) * straight.min(0))
        seeds = np.column_stack(np.divmod(cells, straight.shape[1])[::-1])
        paths = kernels.shortest_paths(
            len(straight), surface.edges, surface.edge_lengths, seeds, straight.take(cells), straight.shape
        )
        return self._columns("side_features", across / (norm(across)[..., None] + 0.15), paths, straight)

    @cached_property
    def _axes(self) -> Array:
        return unit(self.heat.rig.tails - self.heat.rig.heads)

    @cached_property
    def _struct(self) -> kernels.Struct:
        surface, rig, groups = self.heat.surface, self.heat.rig, self.hoods.lists["part_groups"]
        joints = np.column_stack([rig.heads, self._axes, norm(rig.tails - rig.heads)])
        ancestors = np.zeros((len(rig), -(-len(rig) // 32) * 32), bool)
        ancestors[:, : len(rig)] = rig.is_ancestor
        return kernels.Struct(
            *(surface.points, surface.normals, surface.areas, surface.part_areas, joints, rig.parents),
            *(self.candidates, groups, np.packbits(ancestors, axis=1, bitorder="little").view(np.int32)),
            *(*self.candidates.shape, len(rig), int(groups.max()) + 1),
        )

    def _columns(self, kernel: str, *arguments: Any) -> Array:
        return kernels.call(kernel, (kernels.FLOAT,), self._struct, *arguments)[0].reshape(*self.candidates.shape, -1)
