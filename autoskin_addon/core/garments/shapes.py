"""The keys' offsets while they are being solved."""

import numpy as np

from .. import kernels
from ..arrays import Array
from ..kernels import FLOAT, Embedding
from ..surface import Surface
from .outfit import coarsen

# Gradient descent moves a wide patch slowly, so each key is a sum of fields, from coarse to the cloth's own nodes.
SPACINGS = (0.035, 0.08, 0.2)
RATE = 0.02  # of a level's spacing, in one step


def _combine(shares: Array, fields: Array) -> Array:
    (sums,) = kernels.call("combine", (FLOAT,), shares, *shares.shape, fields, fields[0].size)
    return sums.reshape(len(shares), -1, 3)


class _Level:
    def __init__(self, regions: Array, spacings: Array, embedding: Embedding | None) -> None:
        self.embedding = embedding
        self.values = np.zeros((*regions.shape, 3), np.float32)
        self._momenta, self._scales = np.zeros_like(self.values), np.zeros(regions.shape, np.float32)
        self._rates = np.ascontiguousarray(RATE * regions * spacings, np.float32)

    def blend(self, key_values: Array) -> Array:
        blended = _combine(key_values, self.values)
        if not self.embedding:
            return blended
        (fine,) = kernels.call(
            "prolong", (FLOAT,), *self.embedding, len(self.embedding.corners), blended, *blended.shape[:2]
        )
        return fine.reshape(len(blended), -1, 3)

    def descend(self, key_values: Array, gradient: Array, rate: float, step: int) -> None:
        if self.embedding:
            shape = (len(gradient), self.values.shape[1])
            (gradient,) = kernels.call("restrict", (FLOAT,), *self.embedding, gradient.shape[1], gradient, *shape)
        by_key = _combine(key_values.T, gradient.reshape(len(key_values), -1, 3))
        kernels.call(
            "adam", (), self.values, self._momenta, self._scales, by_key, self._rates, self._rates.size, rate, step
        )


class Shapes:
    def __init__(self, cloth: Surface, regions: Array, pins: Array) -> None:
        finest = np.full(len(cloth.points), SPACINGS[0] / 2, np.float32)
        for ends in cloth.edges.T:
            np.minimum.at(finest, ends, cloth.edge_lengths)
        self._levels, self._free = [_Level(regions, finest, None)], (1 - pins[:, None]).astype(np.float32)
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
