"""Fits the keys' offsets to a shell's energy, by Adam on batches from a pool of poses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.kernels import Embedding, combine
from ..geometry.surface import Surface
from .shell import PosePool, Shell
from .skinned import coarsen

# Gradient descent moves a wide patch slowly, so each key is a sum of fields, from the surface's own nodes to these.
SPACINGS = (0.035, 0.08, 0.2)
BATCH = 16  # poses in a step, and so the most cores that it can use
WARM_UP = 6  # steps
SEARCH_EVERY = 4  # visits to a pose


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float  # of a field's spacing, in one step, at first


class _Level:
    def __init__(self, regions: Array, spacings: Array, embedding: Embedding | None) -> None:
        self.embedding = embedding
        self.values = np.zeros((*regions.shape, 3), np.float32)
        self._momenta, self._scales = np.zeros_like(self.values), np.zeros(regions.shape, np.float32)
        self._rates = np.ascontiguousarray(regions * spacings, np.float32)

    def blend(self, key_values: Array) -> Array:
        blended = combine(key_values, self.values)
        return kernels.prolong(self.embedding, blended) if self.embedding else blended

    def descend(self, key_values: Array, gradient: Array, rate: float, step: int) -> None:
        if self.embedding:
            gradient = kernels.restrict(self.embedding, gradient, self.values.shape[1])
        state = (self.values, self._momenta, self._scales, self._rates, *self._rates.shape)
        kernels.call("adam", (), *state, gradient, key_values, len(key_values), rate, step)


class Shapes:
    """The keys while they are being solved. `free` scales each node's offsets, `start`'s included."""

    def __init__(self, surface: Surface, regions: Array, free: Array, start: Array, confined: bool = False) -> None:
        """Coarse fields spill past the keys' regions, unless they are `confined`."""
        finest = np.full(len(surface.points), SPACINGS[0] / 2, np.float32)
        for ends in surface.edges.T:
            np.minimum.at(finest, ends, surface.edge_lengths)
        self._levels = [_Level(regions, finest, None)]
        self._levels[0].values[:] = start
        self._free = np.repeat(free[:, None], 3, axis=1).astype(np.float32)
        for spacing in SPACINGS:
            seeds, _, embedding = coarsen(surface.points, surface.triangles, spacing)
            reach = regions[:, seeds]
            for on_seeds, on_nodes in zip(reach, regions, strict=True) if confined else ():
                on_seeds[embedding.corners[(on_nodes == 0)[:, None] & (embedding.shares > 0)]] = 0
            self._levels.append(_Level(reach, np.full(len(seeds), spacing), embedding))

    def blend(self, key_values: Array) -> Array:
        """(poses, nodes, 3) offsets, from (poses, keys) values."""
        offsets = self._levels[0].blend(key_values)
        for level in self._levels[1:]:
            offsets += level.blend(key_values)
        offsets *= self._free
        return offsets

    def keys(self) -> Array:
        return self.blend(np.eye(len(self._levels[0].values), dtype=np.float32))

    def descend(self, key_values: Array, gradient: Array, rate: float, step: int) -> None:
        gradient *= self._free
        for level in self._levels:
            level.descend(key_values, gradient, rate, step)


def descend(
    shell: Shell,
    pool: PosePool,
    values: Array,
    shapes: Shapes,
    schedule: Schedule,
    report: Callable[[float], None],
    fit_weights: Callable[[Array, float], None] | None = None,
) -> Array:
    """(keys, nodes, 3) offsets. `values` has the keys' values in each of the pool's poses.

    `fit_weights` is given each step's gradient for the weights, and the share of its full rate to apply.
    """
    steps = schedule.steps
    for step, (visit, batch) in zip(range(1, steps + 1), _batches(len(values)), strict=False):
        search = (visit + batch) % SEARCH_EVERY == 0
        found = shell.evaluate(pool, batch, shapes.blend(values[batch]), search, bool(fit_weights))
        pace = min(step / WARM_UP, 1) * (1 - (step - 1) / steps) ** 1.5
        shapes.descend(values[batch], found.gradient, schedule.rate * pace, step)
        if fit_weights:
            fit_weights(found.weight_gradient.mean(0), pace)
        if step % 10 == 0:
            report(step / steps)
    return shapes.keys()


def _batches(pose_count: int) -> Iterator[tuple[int, Array]]:
    """Each with the number of times that its poses have been visited."""
    rng, visit = np.random.default_rng(0), 0
    while True:
        for batch in np.array_split(rng.permutation(pose_count), max(pose_count // BATCH, 1)):
            yield visit, batch
        visit += 1
