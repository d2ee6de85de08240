"""A weapon or a tool in the hand is one piece. It rides on the hand or its socket, not on a finger that it clips."""

import numpy as np

from ..geometry.arrays import Array, largest_of, mask_of, norm, reduce_by
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import named
from .comparison import bones_of_parts, rigid_parts
from .influences import Influences

# Lengths are in a space where the character is 2 across.
STANDS_OUT = 0.06  # from the skin; a gauntlet's plates lie closer
SHAFT = 0.25  # the least length of a rod that is no part of a fist
IN_THE_PALM = 0.06  # a socket that is further from the hand may be for something else, such as a bowstring
RING = 0.05  # its greatest extent
MOST_CLIPPED = 2  # finger bones; with more, the pieces are the fingers
GLOVE = 0.45  # of the hand's rays


def join_weapons(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """The touching pieces of one that is named so, and that ride on the body's bones, go as the largest does."""
    mesh, hints = figure.mesh, figure.hints
    if not hints or (eligible & hints.weapons).sum() < 2:
        return weights
    leaders = bones_of_parts(mesh.parts, weights)
    pieces = eligible & hints.weapons & ~figure.body & rigid_parts(mesh.parts, weights) & figure.body_bones[leaders]
    assemblies = find_assemblies(mesh, pieces)
    bones = reduce_by(np.maximum, assemblies, np.where(largest_of(assemblies, mesh.areas_by_part), leaders, -1))
    return weights.riding(np.where(pieces, bones[assemblies], -1)[mesh.parts])


def grip_things(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """For the rigid parts of a mask."""
    mesh, rig, by_name = figure.mesh, figure.rig, figure.hints.weapons if figure.hints else np.zeros_like(eligible)
    hands = named(rig.names, "hand") & figure.body_bones & ~named(rig.names, "twist", "helper")
    hands &= nearest_kept(rig.parents, hands) < 0
    leaders, bones = bones_of_parts(mesh.parts, weights), np.full(mesh.part_count, -1)
    eligible = eligible & (by_name | ~figure.body) & ~figure.holding(hands, GLOVE)
    eligible &= (rig.is_ancestor[:, hands].sum(1) > 0)[leaders]
    if not eligible.any():
        return weights
    eligible &= rigid_parts(mesh.parts, weights)
    # A ring stays on its finger, and so does all that a finger with no skin has.
    fleshy = figure.skin_shares(weights) > 0
    loose = by_name | (mesh.extents_by_part > RING) & fleshy[leaders]
    weapons = by_name | mesh.rods & (mesh.extents_by_part > SHAFT)
    for hand in np.flatnonzero(hands).tolist():
        branch = rig.is_ancestor[:, hand]
        sockets = named(rig.names, "socket") & figure.live_bones & ~figure.body_bones & (rig.parents == hand)
        pieces = eligible & ((leaders == hand) | sockets[leaders] | loose & (branch & figure.body_bones)[leaders])
        idle = sockets & ~mask_of(leaders, len(rig))
        idle &= rig.subset(mask_of(hand, len(rig))).distances_to(rig.heads) < IN_THE_PALM
        for thing in _standing_out(figure, pieces):
            thing &= by_name | ~by_name[thing].any()
            used = mask_of(leaders[thing], len(rig))
            if (own := used & sockets).any():  # the network has told the socket's thing from the hand's
                thing &= by_name | (leaders != hand)
            else:
                own = idle & weapons[thing].any()
            if own.any():
                gaps = norm(rig.heads - mesh.centres_by_part[thing].mean(0))
                # With several, it has moving pieces, such as a magazine.
                bones[thing & ~sockets[leaders]] = np.where(own, gaps, np.inf).argmin()
            elif (used[hand] and used.sum() <= 1 + MOST_CLIPPED and not figure.segmented) or by_name[thing].all():
                bones[thing] = hand
    return weights.riding(bones[mesh.parts])


def _standing_out(figure: Figure, pieces: Array) -> list[Array]:
    """A mask for each assembly of the pieces that reaches well clear of the skin."""
    if not pieces.any():
        return []
    mesh = figure.mesh
    far = np.isinf(mesh.gaps_to(mesh.faces_of(figure.body & ~pieces), pieces, STANDS_OUT))
    assemblies = find_assemblies(mesh, pieces)
    return [assemblies == each for each in np.unique(assemblies[pieces & mask_of(mesh.parts[far], len(pieces))])]
