"""A stylised eyebrow is a loose part with a bone at its middle, and the skin beneath it may not move with that bone."""

import numpy as np

from ..geometry.arrays import Array, closest_on_segments, dot, mask_of, norm
from ..geometry.figures import Figure
from ..skeleton.roles import named
from .influences import Influences

IDLE = 0.1  # the brow bones' mean share of it, under which it does not follow them
LARGEST = 0.3  # its extent, where the character is 2 across
# Its middle is within these shares of that extent from the bone's head, and of the way to any other bone or part.
CENTRED, CLEAR = 0.25, 0.3
ACROSS, FURTHEST_APART = 0.7, 3  # of a pair: the cosine to the line between them, and its length in their extents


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
        if centred or len(brows) == 1:
            bones[part if centred else _pair_beside(figure, bone)] = bone
    return weights.riding(np.where(eligible & (shares < IDLE) & (extents < LARGEST), bones, -1)[mesh.parts])


def _pair_beside(figure: Figure, bone: int) -> Array:
    """The two eyebrows of a bone that runs between them, or no part."""
    mesh, rig, mirror = figure.mesh, figure.rig, figure.mirror
    if not mirror or mirror.partners[bone] != bone or mesh.part_count < 3:
        return np.zeros(0, int)
    extents, centres = mesh.extents_by_part, mesh.centres_by_part
    images = mirror.reflect(centres)
    middles, apart = (centres + images) / 2, norm(centres - images)
    gaps = norm(middles - closest_on_segments(middles, rig.heads[bone], rig.tails[bone]))
    gaps[figure.body | (apart > FURTHEST_APART * extents)] = np.inf
    order = np.argsort(gaps, kind="stable")
    pair, near = order[:2], CENTRED * extents[order[:2]].min()
    lying = (np.abs(dot(mesh.spreads_by_part[1][pair], mirror.normal)) > ACROSS).all()
    twins = norm(images[pair[0]] - centres[pair[1]]) < near
    return pair if lying and twins and gaps[pair].max() < min(near, CLEAR * gaps[order[2]]) else pair[:0]
