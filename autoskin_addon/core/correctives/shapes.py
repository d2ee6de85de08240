"""The keys' offsets while they are being solved."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.kernels import Embedding, combine
from ..geometry.surface import Surface
from .cloth.outfit import coarsen

# Gradient descent moves a wide patch slowly, so each key is a sum of fields, from coarse to the cloth's own nodes.
SPACINGS = (0.035, 0.08, 0.2)
RATE = 0.02  # of a level's spacing, in one step


class _Level:
    def __init__(self, regions: Array, spacings: Array, embedding: Embedding | None) -> None:
        self.embedding = embedding
        self.values = np.zeros((*regions.shape, 3), np.float32)
        self._momenta, self._scales = np.zeros_like(self.values), np.zeros(regions.shape, np.float32)
        self._rates = np.ascontiguousarray(RATE * regions * spacings, np.float32)

    def blend(self, key_values: Array) -> Array:
        blended = combine(key_values, self.values)
        return kernels.prolong(self.embedding, blended) if self.embedding else blended

    def descend(self, key_values: Array, gradient: Array, rate: float, step: int) -> None:
        if self.embedding:
            gradient = kernels.restrict(self.embedding, gradient, self.values.shape[1])
        by_key = combine(key_values.T, gradient)
        kernels.call(
            "adam", (), self.values, self._momenta, self._scales, by_key, self._rates, self._rates.size, rate, step
        )


class Shapes:
    def __init__(self, cloth: Surface, regions: Array, pins: Array, start: Array) -> None:
        finest = np.full(len(cloth.points), SPACINGS[0] / 2, np.float32)
        for ends in cloth.edges.T:
            np.minimum.at(finest, ends, cloth.edge_lengths)
        self._levels, self._free = [_Level(regions, finest, None)], (1 - pins[:, None]).astype(np.float32)
        self._levels[0].values[:] = start
        for spacing in SPACINGS:
            seeds, _, embedding = coarsen(cloth.points, cloth.triangles, spacing)
            self._levels.append(_Level(regions[:, seeds], np.full(len(seeds), spacing), embedding))

    def blend(self, key_values: Array) -> Array:
        """(poses, nodes, 3) offsets, from (poses, keys) values."""
        return self._free * sum(level.blend(key_values) for level in self._levels)

    def descend(self, key_values: Array, gradient: Array, rate: float, step: int) -> None:
        gradient *= self._free
        for level in self._levels:
            level.descend(key_values, gradient, rate, step)
