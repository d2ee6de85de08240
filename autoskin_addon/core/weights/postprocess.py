"""Cleans up the network's answer on the proxy's nodes."""

import numpy as np

from ..geometry.arrays import normalise_rows
from ..prior.heat import Heat
from .influences import Influences

SHARPNESS = 1.25  # the network spreads its doubt thinly over many bones, where an artist would commit
SCREENING = 60.0  # high: the smoothing only takes out node-to-node noise


def postprocess(heat: Heat, answer: Influences) -> Influences:
    table = normalise_rows(Influences(answer.bones, answer.weights**SHARPNESS).dense(len(heat.rig)))
    table = heat.surface.smooth(table, SCREENING / heat.distances.nearest**2, 0.02)
    return Influences.from_dense(normalise_rows(np.maximum(table, 0)))
