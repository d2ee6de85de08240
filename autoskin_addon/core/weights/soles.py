"""A shoe's separate sole looks stiff, but on one bone it would peel off the toes in a step."""

import numpy as np

from ..geometry.arrays import Array, norm
from ..geometry.figures import Figure
from ..skeleton.roles import named
from .influences import Influences

LONGEST_SOLE = 0.5  # a ski is longer
LEAST_SOLE = 0.22  # its first spread, over the way from the ankle to the toes' tips; a claw or a toecap has less
UNDER_BOTH = 0.15  # of a sole lies by the foot, and as much by the toes


def set_soles(figure: Figure, weights: Influences, loose: Array) -> tuple[Influences, Array]:
    """Soles take the weights of the skin above them. Also gives a mask of their points."""
    mesh, rig = figure.mesh, figure.rig
    feet, toes = named(rig.names, "foot"), named(rig.names, "toe")
    parts = loose & (mesh.extents_by_part < LONGEST_SOLE) & (figure.stiffness <= 0)
    if not toes.any() or not (parts := parts & (figure.part_shares(weights, feet | toes) > 0.5)).any():
        return weights, np.zeros(len(weights), bool)
    parts &= mesh.spreads_by_part[0][:, 0] > LEAST_SOLE * norm(rig.tails - rig.heads[rig.parents])[toes].max()
    rows = np.flatnonzero(parts[mesh.parts])
    skin = weights.replaced(rows, figure.nearest_skin(weights, mesh.points[rows])[0])
    parts &= np.minimum(figure.part_shares(skin, feet & ~toes), figure.part_shares(skin, toes)) > UNDER_BOTH
    soles = (parts & ~figure.holding(feet & ~toes))[mesh.parts]
    return weights.replaced(np.flatnonzero(soles), skin[soles]), soles
