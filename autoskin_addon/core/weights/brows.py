"""A stylised eyebrow is a loose part with a bone at its middle, and the skin beneath it may not move with that bone."""

import numpy as np

from ..geometry.arrays import Array, mask_of, norm
from ..geometry.figures import Figure
from ..skeleton.roles import named
from .influences import Influences

IDLE = 0.1  # the brow bones' mean share of it, under which it does not follow them
LARGEST = 0.3  # its extent, where the character is 2 across
# Its middle is within these shares of that extent from the bone's head, and of the way to any other bone or part.
CENTRED, CLEAR = 0.25, 0.3


def set_brows(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """For the parts of a mask. One of many, such as a fringe's cards, is no eyebrow."""
    mesh, rig = figure.mesh, figure.rig
    brows = np.flatnonzero(named(rig.names, "brow") & figure.live_bones)
    if not (len(brows) and eligible.any()):
        return weights
    shares = figure.part_shares(weights, mask_of(brows, len(rig)))
    extents, centres, bones = mesh.extents_by_part, mesh.centres_by_part, np.full(mesh.part_count, -1)
    for bone in brows.tolist():
        part = (gaps := norm(centres - rig.heads[bone])).argmin()
        rivals = np.append(np.delete(gaps, part), norm(np.delete(rig.heads, bone, 0) - centres[part]))
        centred = gaps[part] < min(CENTRED * extents[part], CLEAR * rivals.min())
        if centred and eligible[part] and shares[part] < IDLE and extents[part] < LARGEST:
            bones[part] = bone
    return weights.riding(bones[mesh.parts])
