"""Array types and small numeric helpers."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
STRIP = 256  # rows
TABLE_SIZE = 1_000_000  # cells of a table with a column for each bone, at a time


def in_32_bits(arrays: dict[str, Array]) -> dict[str, Array]:
    return {
        name: np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in arrays.items()
    }


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / (norm(vectors)[..., None] + 1e-12)


def closest_on_segments(points: Array, starts: Array, ends: Array) -> Array:
    along = dot(points - starts, ends - starts) / (dot(ends - starts, ends - starts) + 1e-20)
    return starts + np.clip(along, 0, 1)[..., None] * (ends - starts)


def pick(table: Array, columns: Array) -> Array:
    """Each row's own columns. Several times as quick as `np.take_along_axis`."""
    return table.take(columns + np.arange(0, table.size, table.shape[1])[:, None])


def mask_of(indices: ArrayLike, count: int) -> Array:
    """An index of -1, as for a root's parent, marks nothing."""
    mask = np.zeros(count + 1, bool)
    mask[np.asarray(indices, int)] = True
    return mask[:-1]


def normalise_rows(values: Array) -> Array:
    return values / np.maximum(np.einsum("...i->...", values), 1e-20)[..., None]


def smoothstep(low: float | Array, high: float | Array, values: Array) -> Array:
    ramp = np.clip((values - low) / (high - low), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def squash(ratios: Array) -> Array:
    """Nearly unchanged near 0, and never past 2."""
    return ratios / (1 + np.abs(ratios) / 2)


def sum_by(groups: Array, values: Array, count: int) -> Array:
    """Sums the rows of `values` that share a group."""
    if values.ndim == 1:
        return np.bincount(groups, values, count).astype(np.float32)
    groups, sums = groups.astype(np.intp, copy=False), np.empty((count, math.prod(values.shape[1:])), np.float32)
    for total, column in zip(sums.T, values.reshape(len(values), sums.shape[1]).T, strict=True):
        total[:] = np.bincount(groups, column, count)
    return sums.reshape(count, *values.shape[1:])


def mean_by(groups: Array, values: Array, weights: Array, count: int) -> Array:
    shape = (-1,) + (1,) * (values.ndim - 1)
    totals = np.maximum(sum_by(groups, weights, count), 1e-20)
    return sum_by(groups, values * weights.reshape(shape), count) / totals.reshape(shape)


def stable_order(groups: Array) -> Array:
    """Of numbers from 0. numpy sorts 16-bit ones by radix, several times as quickly."""
    return (groups.astype(np.uint16) if groups.max(initial=0) < 1 << 16 else groups).argsort(kind="stable")


def reduce_by(ufunc: np.ufunc, groups: Array, values: Array) -> Array:
    """Such as the `np.minimum` of the rows that share a group. The groups are 0, 1, 2..., with none empty."""
    sizes = np.bincount(groups)
    return ufunc.reduceat(values.take(stable_order(groups), 0), (sizes.cumsum() - sizes)[sizes > 0])


def largest_of(groups: Array, sizes: Array) -> Array:
    """A mask of the largest item in each group."""
    order, largest = np.argsort(sizes, kind="stable"), np.zeros(groups.max() + 1, int)
    largest[groups[order]] = order
    return largest[groups] == np.arange(len(groups))


def transposed(table: Array) -> Array:
    """A copy, made in strips: numpy's own misses the cache at every element of a large table."""
    result = np.empty(table.shape[::-1], table.dtype)
    for start in range(0, len(table), STRIP):
        result[:, start : start + STRIP] = table[start : start + STRIP].T
    return result


def transform(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
