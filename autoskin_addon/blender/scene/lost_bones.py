"""Reads the weights of deleted bones, whose groups stay behind on the mesh."""

import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array, mask_of
from .read import read_cells

SLACK = 0.01  # in a sum of weights


def read_lost_weights(obj: Object, armature: Object, rows: Array, totals: Array) -> tuple[Array, list[str], Array]:
    """The places in `rows` whose `totals` fall short of 1, the lost bones' names, and their weights at those places."""
    short = np.flatnonzero(totals < 1 - SLACK)
    names = [group.name for group in obj.vertex_groups if group.name not in armature.data.bones]
    places, columns, values = read_cells(obj, {name: column for column, name in enumerate(names)}, rows[short])
    shares = np.zeros((len(short), len(names)), np.float32)
    shares[places, columns] = values
    # The bones' groups add up to what is lacking, and masks and the like have no part in that.
    lost = np.flatnonzero(np.linalg.lstsq(shares, 1 - totals[short], rcond=None)[0] > 0.5)
    return short, [names[column] for column in lost], shares[:, lost]


def has_lost_bones(obj: Object, armature: Object, totals: Array) -> Array:
    """A mask of the vertices that lack the weight of a deleted bone."""
    short, _, shares = read_lost_weights(obj, armature, np.arange(len(totals)), totals)
    return mask_of(short[shares.any(1)], len(totals))
