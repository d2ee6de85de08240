"""Fits a garment's weights along with its keys, as DeePSD does.

Each weight is scaled by the exponential of a smooth field, so a vertex keeps its bones and its number of influences.
"""

import numpy as np

from ...geometry.arrays import Array
from ...weights.influences import Influences
from ..descent import Shapes
from ..shell import INFLUENCES, node_shares
from .physics import Physics

RATE = 0.8  # of the fields, for each unit of their spacing, in one step
DECAY = 0.003  # pulls the weights back towards the user's


class WeightFit:
    def __init__(self, physics: Physics, free: Array) -> None:
        cloth, self._physics, self._steps = physics.surface, physics, 0
        self._weights = physics.outfit.cloth_weights.sorted(INFLUENCES).normalised()
        self._bones = np.unique(self._weights.bones[self._weights.weights > 0])
        self._columns = np.searchsorted(self._bones, self._weights.bones).clip(0, len(self._bones) - 1)
        # The solver's fields are vectors, so each serves three bones.
        shape = (-(-len(self._bones) // 3), len(cloth.points))
        self._fields = Shapes(cloth, np.ones(shape, np.float32), free, np.zeros((*shape, 3), np.float32))
        self._shares, self._exponents = node_shares(cloth)[:, None], np.zeros((shape[1], 3 * shape[0]), np.float32)
        self.on_nodes = self._weights

    def step(self, gradient: Array, pace: float) -> None:
        """`gradient` is for moving each node's weight to each of its bones."""
        by_bone = Influences(self._columns, gradient * self.on_nodes.weights).dense(self._exponents.shape[1])
        by_field = (by_bone + DECAY * self._shares * self._exponents).reshape(len(by_bone), -1, 3).transpose(1, 0, 2)
        self._steps += 1
        self._fields.descend(np.eye(len(by_field)), by_field.astype(np.float32, order="C"), RATE * pace, self._steps)
        self._exponents = self._fields.keys().transpose(1, 0, 2).reshape(len(by_bone), -1)
        self.on_nodes = self._weights.scaled(np.exp(np.take_along_axis(self._exponents, self._columns, 1))).normalised()
        self._physics.set_weights(self.on_nodes)

    def for_vertices(self, weights: Influences, free: Array) -> Influences:
        """From the vertices' weights before the fit, in the skeleton's numbering."""
        outfit = self._physics.outfit
        bones, (corners, shares) = outfit.rig.bones[self._bones], outfit.vertices
        columns = np.searchsorted(bones, weights.bones).clip(0, len(bones) - 1)
        exponents = (self._exponents[corners[:, :, None], columns[:, None]] * shares[:, :, None]).sum(1)
        exponents *= (bones[columns] == weights.bones) * free[:, None]
        return weights.only(outfit.rig.skeleton.deform).scaled(np.exp(exponents)).normalised().sorted()
