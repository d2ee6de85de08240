"""What a rigger insists on where the network wavers, such as firm soles, a full chin and lids that close."""

import numpy as np

from ..geometry.arrays import Array, dot, norm, normalise_rows, smoothstep, unit
from ..prior.heat import Heat
from ..skeleton.faces import hinged_lids, skulls_of
from ..skeleton.purposes import branches_named
from ..skeleton.roles import eye_joints, lower_jaws, named

SOLE = (0.3, 1.0)  # of the foot's depth below the ankle
SKULL = (0.75, 0.95)  # the head's shares over which the rest fades out
NOSE = (0.25, 0.5)  # over the jaw's bone, in its lengths
FAINT_LID = 0.1  # the share for the lids that becomes none
OVER_THE_BALL = (1.1, 1.55)  # from its hinge, in distances of a lid's rim
SKIN = 0.01  # of the area; a smaller part may be a lid in itself
FULL_LID = (0.45, 0.8)  # their greatest share, kept within these, becomes all
FULL_JAW, CHIN = (0.3, 0.9), 0.7  # the same for the jaw, and the part of its greatest share that counts as the chin
FRINGE = (0.02, 0.2)  # the weights over which a jiggling bone fades in


def touch_up(heat: Heat, table: Array) -> Array:
    """`table` is (nodes, bones) weights. The bones are known by their names."""
    rig = heat.rig
    table = _plant_soles(heat, table)
    table = _firm_skull(table, branches_named(rig, "head"))
    table = _spare_the_nose(heat, table)
    table = _open_jaw(table, rig.is_ancestor[:, lower_jaws(rig.names)].sum(1) > 0)
    table = _spare_the_brows(heat, table)
    table = _close_lids(table, named(rig.names, "lid"))
    return _trim_fringes(table, named(rig.names, "jiggle"))


def _plant_soles(heat: Heat, table: Array) -> Array:
    """A sole is the foot's alone, or a heel sinks and rises with the shin."""
    rig, feet = heat.rig, named(heat.rig.names, "foot")
    for foot in np.flatnonzero(feet & (rig.parents >= 0) & ~feet[rig.parents]):
        own = rig.is_ancestor[:, foot]
        shares = table[:, own].sum(1)
        depths = dot(heat.surface.points - rig.heads[foot], unit(rig.heads[foot] - rig.heads[rig.parents[foot]]))
        if (deepest := depths[shares > 0.5].max(initial=0)) > 0:
            amounts = smoothstep(*SOLE, depths / deepest) * smoothstep(0.2, 0.6, shares)
            table = normalise_rows(table * (1 - np.outer(amounts, ~own)))
    return table


def _firm_skull(table: Array, heads: Array) -> Array:
    """Skin that is nearly all the head's is bone underneath, and a trace of the neck would shear it in a turn."""
    if heads.all() or not heads.any():
        return table
    shares = table[:, heads].sum(1, keepdims=True)
    return _with_shares(table, heads, shares + (1 - shares) * smoothstep(*SKULL, shares))


def _spare_the_nose(heat: Heat, table: Array) -> Array:
    """With no bones for the lips, the network's doubt leaves some of the jaw on the upper lip and the nose."""
    rig, surface, jaws = heat.rig, heat.surface, lower_jaws(heat.rig.names)
    if jaws.sum() != 1 or named(rig.names, "lip").any() or (skull := rig.parents[jaws][0]) < 0:
        return table
    shares, hinge, axis = table[:, jaws].sum(1), rig.heads[jaws][0], (rig.tails - rig.heads)[jaws][0]
    upwards = np.average(surface.points, 0, surface.areas * table[:, skull] + 1e-20) - hinge
    heights = dot(surface.points - hinge, unit(upwards - unit(axis) * dot(upwards, unit(axis)))) / (norm(axis) + 1e-6)
    return _with_shares(
        table, jaws, (shares * (1 - smoothstep(*NOSE, heights) * smoothstep(0.6, 0.3, shares)))[:, None]
    )


def _open_jaw(table: Array, jaws: Array) -> Array:
    """The chin must go all the way with the jaw, however little the jaw's tail says of where that is."""
    if jaws.all() or not jaws.any() or (most := table[:, jaws].sum(1).max()) > FULL_JAW[1]:
        return table
    shares = table[:, jaws].sum(1, keepdims=True)
    amount = 1 - smoothstep(0.8 * FULL_JAW[1], FULL_JAW[1], most)
    return _with_shares(table, jaws, shares + amount * (smoothstep(0, CHIN * max(most, FULL_JAW[0]), shares) - shares))


def _spare_the_brows(heat: Heat, table: Array) -> Array:
    """A lid that turns about its eye slides over the ball. Skin further out would be dragged over the brow's bone."""
    rig, skeleton, surface = heat.rig, heat.rig.skeleton, heat.surface
    if not named(rig.names, "lid").any():
        return table
    hinged = hinged_lids(rig.heads, rig.names, skeleton.heads[eye_joints(skeleton.bone_names) & skeleton.deform])
    table, skulls = table.copy(), skulls_of(rig.parents, rig.names)
    skin = surface.part_areas > SKIN * surface.areas.sum()
    for lid in {lid for _, lids in hinged for lid in lids.tolist() if skulls[lid] >= 0}:
        distances = norm(surface.points - rig.heads[lid])
        rim = np.average(distances, weights=table[:, lid] ** 4 * surface.areas + 1e-30)
        spared = table[:, lid] * skin * smoothstep(*OVER_THE_BALL, distances / (rim + 1e-9))
        table[:, lid] -= spared
        table[:, skulls[lid]] += spared
    return table


def _close_lids(table: Array, lids: Array) -> Array:
    """A blink must take the lid's rim all the way, and leave the skin around it."""
    if lids.all() or not lids.any():
        return table
    shares = table[:, lids].sum(1, keepdims=True)
    return _with_shares(table, lids, smoothstep(FAINT_LID, np.clip(shares.max(), *FULL_LID), shares))


def _trim_fringes(table: Array, jiggling: Array) -> Array:
    """A jiggling bone moves by itself and quickly, so even a faint weight far from it shows."""
    if not jiggling.any():
        return table
    kept = table.copy()
    kept[:, jiggling] *= 1e-6 + smoothstep(*FRINGE, table[:, jiggling])
    return normalise_rows(kept)


def _with_shares(table: Array, bones: Array, shares: Array) -> Array:
    return normalise_rows(shares * normalise_rows(table * bones) + (1 - shares) * normalise_rows(table * ~bones))
