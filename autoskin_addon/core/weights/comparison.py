"""Compares weights, row by row."""

import numpy as np

from ..geometry.arrays import Array, dot, mask_of
from .influences import Influences

ONE_BONE = 0.99


def overlap(first: Influences, second: Influences) -> Array:
    """The weight that each pair of rows has on the same bones."""
    shared = np.zeros(len(first), np.float32)
    for bones, weights in zip(second.bones.T, second.weights.T, strict=True):
        shared += np.minimum(dot(first.weights, (first.bones == bones[:, None]).astype(np.float32)), weights)
    return shared


def difference(first: Influences, second: Influences) -> Array:
    """The weight that moves between each pair of rows, from 0 to 1."""
    return np.maximum(first.totals, second.totals) - overlap(first, second)


def leading_bones(weights: Influences) -> Array:
    return np.take_along_axis(weights.bones, weights.weights.argmax(1)[:, None], 1)[:, 0]


def bones_of_parts(parts: Array, weights: Influences) -> Array:
    """For each loose part, the bone that leads one of its rows."""
    rows = np.zeros(parts.max() + 1, int)
    rows[parts] = np.arange(len(parts))
    return leading_bones(weights[rows])


def on_one_bone(parts: Array, weights: Influences) -> Array:
    """A mask of the rows whose whole loose part follows a single bone."""
    differs = leading_bones(weights) != bones_of_parts(parts, weights)[parts]
    return np.bincount(parts, (weights.weights.max(1) < ONE_BONE) | differs)[parts] == 0


def rigid_parts(parts: Array, weights: Influences) -> Array:
    """A mask of the loose parts that follow a single bone."""
    return mask_of(parts[on_one_bone(parts, weights)], parts.max() + 1)
