"""A jaw's skin ends at the slit of the mouth, wherever its bone points."""

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..geometry.figures import Figure
from ..skeleton.faces import skulls_of
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import lower_jaws, named
from .influences import Influences
from .jaws import jaw_loads
from .slits import Slit, find_slit

LEADING = 0.7  # of the skin of a head's jaw bones
CORNERS = 2  # bones of the mouth; with more, the lips have their own
# Of how clearly a point lies to one side: the share for that side's bone, and how far it is held to that.
OPENING, SURE = (-0.4, 0.5), (0.1, 0.35)
# In the slit's reaches: the width over which a correction fades where it is held, and the depth of the mouth's floor.
HOLD, FLOOR = 0.03, (0.0, 0.12)


def part_lips(figure: Figure, weights: Influences) -> Influences:
    """On each head that has a jaw and a slit."""
    rig = figure.rig
    if not (jaws := lower_jaws(rig.names) & figure.body_bones).any():
        return weights
    skulls = skulls_of(rig.parents, rig.names)
    lips = np.bincount(skulls + 1, named(rig.names, "lip") & figure.body_bones)[skulls + 1]
    jaws &= (nearest_kept(rig.parents, jaws) < 0) & (skulls >= 0) & (lips <= CORNERS)
    loads = jaw_loads(figure, weights, jaws)
    for jaw in np.flatnonzero(loads > LEADING * np.bincount(skulls + 1, loads)[skulls + 1]).tolist():
        if slit := find_slit(figure, weights, jaw, int(skulls[jaw])):
            weights = _part(weights, slit, jaw, figure.stand_ins[skulls[jaw]])
    return weights


def _part(weights: Influences, slit: Slit, jaw: int, skull: int) -> Influences:
    head, own = slit.head, weights[slit.head.rows]
    changes = np.clip(_corrections(slit), -head.below, head.above)
    gains, losses = np.maximum(changes, 0), np.maximum(-changes, 0)
    given = head.upper[own.bones] * (gains / (head.above + 1e-9))[:, None]
    given += head.lower[own.bones] * (losses / (head.below + 1e-9))[:, None]
    taken = Influences(np.tile([jaw, skull], (len(own), 1)), np.column_stack([gains, losses]))
    return weights.replaced(head.rows, own.scaled(1 - given) + taken)


def _corrections(slit: Slit) -> Array:
    """What the lips lack of the jaw, spread over the corners and the cheeks. Where they lack nothing, it is nothing."""
    head, sides = slit.head, slit.sides
    both, wanted = head.below + head.above, smoothstep(*OPENING, np.abs(sides))
    shares = head.below / (both + 1e-9)
    lacks = np.where(sides > 0, np.maximum(wanted - shares, 0), np.minimum(1 - wanted - shares, 0))
    sure = slit.forwards * smoothstep(*SURE, np.abs(sides)) * both
    holds = sure + (1 - slit.forwards) ** 4 + 1e-4
    changes = head.surface.smooth((lacks * sure / holds)[:, None], holds / (HOLD * slit.reach) ** 2, 1e-3, 200)[:, 0]
    return both * changes * (1 - (changes < 0) * smoothstep(*FLOOR, -slit.heights))
