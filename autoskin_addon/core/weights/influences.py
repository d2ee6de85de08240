"""Sparse skin weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, normalise_rows

WIDTH = 12  # influences carried between steps, well above what finishing keeps
NEGLIGIBLE = 0.004
TRACE = 1e-4  # of the heaviest weight. Smoothing leaves one of every bone, which would slow each later step.


@dataclass(frozen=True)
class Influences:
    """Each row lists bones and their weights. An unused slot has weight 0."""

    bones: Array
    weights: Array

    @classmethod
    def from_dense(cls, table: Array) -> "Influences":
        return cls(
            *kernels.heaviest_influences(table.astype(np.float32, copy=False), TRACE, min(WIDTH, table.shape[1]))
        )

    @classmethod
    def empty(cls, count: int) -> "Influences":
        return cls(np.zeros((count, 1), np.int32), np.zeros((count, 1), np.float32))

    @classmethod
    def rigid(cls, bones: Array) -> "Influences":
        return cls(bones[:, None].astype(np.int32), np.ones((len(bones), 1), np.float32))

    @classmethod
    def stack(cls, blocks: Sequence["Influences"]) -> "Influences":
        shape = sum(map(len, blocks)), max(block.bones.shape[1] for block in blocks)
        whole, start = cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32)), 0
        for block in blocks:
            place = np.s_[start : start + len(block), : block.bones.shape[1]]
            whole.bones[place], whole.weights[place], start = block.bones, block.weights, start + len(block)
        return whole

    def __len__(self) -> int:
        return len(self.bones)

    def __getitem__(self, rows: Any) -> "Influences":
        if isinstance(rows, np.ndarray) and rows.dtype != bool:  # `take` is several times quicker than indexing
            return Influences(self.bones.take(rows, 0), self.weights.take(rows, 0))
        return Influences(self.bones[rows], self.weights[rows])

    @property
    def totals(self) -> Array:
        return np.einsum("nk->n", self.weights)  # several times as quick as `sum` on such short rows

    def dense(self, bone_count: int) -> Array:
        return self.summed_by(np.arange(len(self)), len(self), bone_count)

    def summed_by(self, groups: Array, group_count: int, bone_count: int) -> Array:
        """(groups, bones) sums of the rows that share a group."""
        cells = groups[:, None].astype(np.int64) * bone_count + self.bones
        table = np.bincount(cells.ravel(), self.weights.ravel(), group_count * bone_count)
        return table.reshape(-1, bone_count).astype(np.float32)

    def in_use(self, bone_count: int, least: float) -> Array:
        """A mask of the bones that have more than this weight in some row."""
        return np.bincount(self.bones[self.weights > least], minlength=bone_count) > 0

    def scaled(self, factors: Array) -> "Influences":
        return Influences(self.bones, (self.weights * factors).astype(np.float32, copy=False))

    def only(self, bones: Array) -> "Influences":
        """Without the weights of the bones that the mask leaves out."""
        return self.scaled(bones.take(self.bones))

    def replaced(self, rows: Array, others: "Influences") -> "Influences":
        sources = np.arange(len(self))
        sources[rows] = len(self) + np.arange(len(others))
        return Influences.stack([self, others])[sources]

    def riding(self, bones: Array) -> "Influences":
        """With each row wholly on its bone. A row with -1 stays as it is."""
        rows = np.flatnonzero(bones >= 0)
        return self.replaced(rows, Influences.rigid(bones[rows])) if len(rows) else self

    def renumbered(self, numbers: Array) -> "Influences":
        return Influences(numbers.astype(np.int32).take(self.bones), self.weights)

    def normalised(self) -> "Influences":
        return Influences(self.bones, normalise_rows(self.weights))

    def mixed(self, sources: Array, shares: Array, width: int = WIDTH) -> "Influences":
        """Row i is the blend of the rows `sources[i]`, heaviest bone first."""
        return Influences(
            *kernels.mix_influences(self.bones, self.weights, sources, shares.astype(np.float32, copy=False), width)
        )

    def sorted(self, width: int = WIDTH) -> "Influences":
        return self.mixed(np.arange(len(self))[:, None], np.ones((len(self), 1)), width)

    def __add__(self, other: "Influences") -> "Influences":
        both = Influences(np.hstack([self.bones, other.bones]), np.hstack([self.weights, other.weights]))
        return both.sorted(max(WIDTH, self.bones.shape[1], other.bones.shape[1]))

    def towards(self, other: "Influences", amounts: Array) -> "Influences":
        return self.scaled(1 - amounts[:, None]) + other.scaled(amounts[:, None])

    def limited(self, most: int | Array, exact: Array | None = None) -> "Influences":
        """At most `most` influences in each row, summing to 1. The rows must be sorted.

        A weight fades as it nears the heaviest one left out, so there is no step where two swap places. The
        rows of the mask `exact` are only cut short.
        """
        limits = np.minimum(np.broadcast_to(most, len(self)), self.bones.shape[1])[:, None]
        width = int(limits.max(initial=1))
        runners_up = np.take_along_axis(np.pad(self.weights[:, : width + 1], ((0, 0), (0, 1))), limits, 1)
        cut, kept = np.maximum(runners_up, NEGLIGIBLE), self.weights[:, :width]
        # The small floor shares the weight out when everything ties.
        fades = np.clip(kept / cut - 1, 1e-3 * (kept > NEGLIGIBLE), 1)
        fades[:, 0] = np.maximum(fades[:, 0], 1e-3)
        if exact is not None:
            fades[exact] = 1
        return Influences(self.bones[:, :width], normalise_rows(kept * fades * (np.arange(width) < limits)))
