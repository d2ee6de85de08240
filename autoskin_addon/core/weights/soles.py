"""A shoe's separate sole looks stiff, but on one bone it would peel off the toes in a step."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.figures import Figure
from ..skeleton.roles import named
from .influences import Influences

LONGEST_SOLE = 0.5  # a ski is longer
UNDER_BOTH = 0.15  # of a sole lies by the foot, and as much by the toes


def set_soles(figure: Figure, weights: Influences, loose: Array) -> tuple[Influences, Array]:
    """Soles take the weights of the skin above them. Also gives a mask of their points."""
    mesh, (feet, toes) = figure.mesh, (named(figure.rig.names, role) for role in ("foot", "toe"))
    parts = loose & (mesh.extents_by_part < LONGEST_SOLE) & (figure.stiffness <= 0)
    if not toes.any() or not (parts := parts & (figure.part_shares(weights, feet | toes) > 0.5)).any():
        return weights, np.zeros(len(weights), bool)
    rows = np.flatnonzero(parts[mesh.parts])
    skin = weights.replaced(rows, figure.nearest_skin(weights, mesh.points[rows])[0])
    parts &= np.minimum(figure.part_shares(skin, feet & ~toes), figure.part_shares(skin, toes)) > UNDER_BOTH
    soles = (parts & ~figure.holding(feet & ~toes))[mesh.parts]
    return weights.replaced(np.flatnonzero(soles), skin[soles]), soles
