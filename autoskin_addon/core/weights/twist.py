"""Twist bones share their limb's skin along an even ramp, so that a wrist's roll spreads down the forearm."""

import numpy as np

from ..geometry.arrays import Array, closest_on_segments, dot, mask_of, norm, smoothstep, unit
from ..geometry.figures import Figure
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.rig import SAME_PLACE, Rig
from ..skeleton.roles import LIMB_ROLES, named, roles_of
from ..skeleton.vocabulary import ROLES
from .influences import Influences

ALIGNED = 0.97  # the cosine between a twist bone and its limb
OFF_AXIS, SAME_START, NEAR_THE_END = 0.08, 0.01, 0.2  # of the limb's length
LONG_NEXT_BONE = 0.7  # of the limb's length: a forearm or a shin follows, and not a hand or a foot
RAMP = (0.1, 0.9)  # along the limb; the joints' own blends take the ends
HELPER_SHARE, HELPER_REACH = 0.35, (0.35, 0.1)  # of its estimate, and in limbs' lengths from its head


def ramp_twists(figure: Figure, weights: Influences) -> Influences:
    rig = figure.rig
    for limb, twists, onward in _twisting_limbs(rig, figure.body_bones):
        axis = rig.heads[onward] - rig.heads[limb]
        starts = dot(rig.heads[twists] - rig.heads[limb], axis) / dot(axis, axis)
        # One that the next joint hangs from has the whole turn, wherever it starts. MikuMikuDance's is mid-limb.
        turns = starts + rig.is_ancestor[twists][:, twists[rig.is_ancestor[onward, twists]]].any(1)
        twists, is_upper = twists[np.argsort(turns)], _span_of(rig, onward) > LONG_NEXT_BONE * norm(axis)
        is_upper &= roles_of(rig.names[onward]).isdisjoint(("hand", "foot"))  # an import's last tail is a guess
        # Twist bones take the far end of a forearm, and of any limb that hangs from them.
        # An upper arm's undo the shoulder's roll, and take the near one.
        is_near = starts.mean() < (0.55 if is_upper else 0.2) and not rig.is_ancestor[onward, twists].any()
        bones = np.append(twists, limb) if is_near else np.append(limb, twists)
        bulging, holders = _helpers_of(rig, limb, onward)
        pooled = mask_of(bones, len(rig)) | holders
        rows = np.flatnonzero(weights.only(pooled | bulging).totals > 0)
        own, points = weights[rows], figure.mesh.points[rows]
        kept = own.only(~pooled)
        if bulging.any():
            nearness = smoothstep(*HELPER_REACH, norm(points[:, None] - rig.heads[own.bones]) / norm(axis))
            kept = kept.scaled(np.where(bulging[own.bones], HELPER_SHARE * nearness, 1))
        along = dot(points - rig.heads[limb], axis) / dot(axis, axis)
        ramps = _ramps(along, np.sort(turns), is_near)
        shared = Influences(np.tile(bones, (len(rows), 1)), ramps).scaled((own.totals - kept.totals)[:, None])
        weights = weights.replaced(rows, kept + shared)
    return weights


def twists_at_the_end(rig: Rig, usable: Array) -> Array:
    """A mask of those at a wrist or an ankle. By their place they would take the palm or the heel."""
    at_end = np.zeros(len(rig), bool)
    for limb, twists, onward in _twisting_limbs(rig, usable) if named(rig.names, "twist").any() else ():
        near = norm(rig.heads[twists] - rig.heads[onward]) < NEAR_THE_END * norm(rig.heads[onward] - rig.heads[limb])
        at_end[twists] = near & _ends_a_limb(rig)[onward] & ~rig.is_ancestor[onward, twists]
    return at_end


def _ramps(along: Array, starts: Array, is_near: bool) -> Array:
    """A column for each twist bone, and one for the limb after or before them. Twists at one place share their turn."""
    turns = np.cumsum(np.diff(starts, prepend=-np.inf) > SAME_START)
    turns = np.append(turns - 1, turns[-1]) if is_near else np.append(0, turns)
    knots = np.linspace(*RAMP, turns[-1] + 1)
    return (
        np.column_stack([np.interp(along, knots, row) for row in np.eye(len(knots))[turns]]) / np.bincount(turns)[turns]
    )


def _span_of(rig: Rig, bone: int) -> float:
    """To its tail or to the next joint. An importer may end a bone at its first twist bone."""
    leading = ~named(rig.names, "twist")
    sizes = (nearest_kept(rig.parents, leading) == bone) * leading * rig.is_ancestor.sum(0)
    ends = [rig.tails[bone], *rig.heads[[sizes.argmax()] * bool(sizes.any())]]
    return float(norm(np.array(ends) - rig.heads[bone]).max())


def _helpers_of(rig: Rig, limb: int, onward: int) -> tuple[Array, Array]:
    """Masks of the corrective bones that bulge a limb, as Unreal's do, and of those on its axis that only hold these.

    They are named as helpers, or after the limb. A leaf on the axis is neither: it shares out a joint's turn.
    """
    helpers = rig.is_ancestor[:, limb] & ~rig.is_ancestor[:, onward] & ~rig.is_ancestor[onward]
    helpers &= named(rig.names, "helper", *(roles_of(rig.names[limb]) & set(LIMB_ROLES)))
    helpers &= ~named(rig.names, "twist", "jiggle")
    on_axis = norm(rig.heads - closest_on_segments(rig.heads, rig.heads[limb], rig.heads[onward])) < SAME_PLACE
    bulging = helpers & ~on_axis
    return bulging, helpers & on_axis & rig.is_ancestor[bulging].any(0)


def _twisting_limbs(rig: Rig, usable: Array) -> list[tuple[int, Array, int]]:
    """Each limb that has twist bones, those bones, and the bone that follows the limb.

    A twist bone lies along its limb. With no telling name it must also lead nowhere.
    """
    sizes, is_named, limbs = rig.is_ancestor.sum(0), named(rig.names, "twist"), []
    at_tail = norm(rig.heads - rig.tails[rig.parents]) < OFF_AXIS * norm(rig.tails - rig.heads)[rig.parents]
    suspects = is_named | ~named(rig.names, *ROLES) & ~at_tail & (sizes == 1)
    above = nearest_kept(_under_their_limbs(rig, is_named), ~suspects)
    for limb in np.unique(above[suspects & usable & (above >= 0)]).tolist():
        onward = np.flatnonzero((above == limb) & ~suspects)
        if not (len(onward) and usable[limb]):
            continue
        following = int(onward[sizes[onward].argmax()])
        head, end = rig.heads[limb], rig.heads[following]
        twists = np.flatnonzero(suspects & usable & (above == limb))
        starts, length = rig.heads[twists], norm(end - head)
        on_limb = norm(starts - closest_on_segments(starts, head, end)) < OFF_AXIS * length
        # With no name to go by, it must start well down the limb and run along a good part of it.
        runs = rig.tails[twists] - starts
        likely = (dot(unit(runs), unit(end - head)) > ALIGNED) & (
            np.minimum(norm(runs), norm(starts - head)) > length / 5
        )
        # One at an elbow is the forearm's. A hand has none, so one at the wrist is this limb's.
        short = (norm(starts - end) > OFF_AXIS * length) | is_named[twists] & _ends_a_limb(rig)[following]
        twists = twists[on_limb & (is_named[twists] | likely) & short]
        if len(twists):
            limbs.append((limb, twists, following))
    return limbs


def _ends_a_limb(rig: Rig) -> Array:
    return named(rig.names, "hand", "foot")


def _under_their_limbs(rig: Rig, twists: Array) -> Array:
    """The parents, with a twist bone that starts beside its limb's bone, as a Biped's does, hung from that."""
    parents, limbs = rig.parents.copy(), ~twists & mask_of(rig.parents, len(rig)) & ~_ends_a_limb(rig)
    for twist in np.flatnonzero(twists & ~twists[parents] & (parents >= 0)).tolist():
        beside = limbs & (rig.parents == parents[twist]) & (norm(rig.heads - rig.heads[twist]) < SAME_PLACE)
        if beside.sum() == 1:
            parents[twist] = beside.argmax()
    return parents
