"""A few points that stand for each loose part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..weights.influences import Influences
from . import kernels
from .arrays import Array, pick, stable_order
from .kernels import Embedding
from .welding import WeldedMesh

SAMPLES, ALL_SAMPLES = (9, 160), 100_000  # points of one part, and of all where that leaves each enough


@dataclass(frozen=True)
class Samples:
    """Some points of each part, in the order of the parts, which are numbered from 0."""

    rows: Array
    parts: Array
    areas: Array

    def reduce(self, ufunc: np.ufunc, values: Array) -> Array:
        return ufunc.reduceat(values, self._starts)

    def mean(self, values: Array, shares: Array | None = None) -> Array:
        return self.reduce(np.add, values * self._amounts(shares).reshape(-1, *[1] * (values.ndim - 1)))

    def table(self, weights: Influences, bone_count: int, shares: Array | None = None) -> Array:
        """(parts, bones) mean weights."""
        return weights.scaled(self._amounts(shares)[:, None]).summed_by(self.parts, len(self._starts), bone_count)

    def pick(self, weights: Influences, choices: Array, bone_count: int) -> Array:
        """(samples, choices) weights of the bones that each sample's part may choose."""
        (count, width), slots = choices.shape, np.full((len(choices), bone_count), choices.shape[1])
        slots[np.arange(count)[:, None], choices] = np.arange(width)
        chosen = Influences(slots.take(self.parts[:, None] * bone_count + weights.bones), weights.weights)
        return pick(chosen.dense(width + 1), pick(slots, choices)[self.parts])

    def closest_others(self, mesh: WeldedMesh, faces: Array, reach: float = np.inf) -> tuple[Embedding, Array]:
        """For each sample, the closest point on those of the faces that are another part's, and the gap to it."""
        groups = mesh.parts, mesh.parts[self.rows]
        return kernels.closest_points(mesh.points, faces, mesh.points[self.rows], reach, groups)

    @cached_property
    def _starts(self) -> Array:
        return np.flatnonzero(np.diff(self.parts, prepend=-1))

    @cached_property
    def _area_shares(self) -> Array:
        return self._normalised(self.areas)

    def _amounts(self, shares: Array | None) -> Array:
        return self._area_shares if shares is None else self._normalised(self.areas * shares)

    def _normalised(self, amounts: Array) -> Array:
        return amounts / self.reduce(np.add, amounts)[self.parts]


def sample_parts(mesh: WeldedMesh, parts: Array) -> Samples:
    """`parts` are sorted."""
    rows = np.flatnonzero(np.isin(mesh.parts, parts))
    rows = rows[stable_order(mesh.parts[rows])]
    owners = np.searchsorted(parts, mesh.parts[rows])
    sizes = np.bincount(owners)
    ranks = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[owners]
    kept = ranks % -(-sizes // np.clip(ALL_SAMPLES // len(parts), *SAMPLES))[owners] == 0
    return Samples(rows[kept], owners[kept], mesh.full_surface.areas[rows[kept]])
