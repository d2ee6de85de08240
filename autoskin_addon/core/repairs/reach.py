"""Reach and Softness: moves and reshapes the border of some bones' territory.

Reach adds to the border's levels and Softness divides them, which is a few array operations. So the worker measures
the levels and the pace once, and a slider then needs numpy alone.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, normalise_rows
from ..job import Progress, no_progress
from ..weights.influences import Influences
from .border import DEEPEST, EDGE, FAINT, SHIFT, WIDENING, Border, measure_border
from .matched_sides import with_matched_sides
from .pace import STOPS, Pace, pace_of
from .region import VISIBLE_CHANGE, Change, Region

STEP_RATE = 3.0  # the sliders even out a hard step within this inverse share of their range
LEAST_PACE = 0.75  # of the even one, at an end that the user has named


@dataclass(frozen=True)
class Adjustment:
    """All that the sliders need, for each vertex that they can change. Most fields are as in `Border`."""

    rows: Array
    shares: Array
    levels: Array
    even_levels: Array
    rigid: Array
    freedom: Array
    chosen: Influences
    even_chosen: Array
    pace: Pace
    tailward: Array  # a mask of the other bones' slots that hold descendants of the chosen bones
    joints: dict[str, bool]  # whether the skeleton goes on at each end, as it does not at the hips' head

    def at(self, region: Region, reach: float, softness: float, end: str = "BOTH") -> Change:
        """`end` keeps the change to the border with the bones' parents (HEAD) or with their children (TAIL)."""
        gains = self._gains(reach, softness, end)
        shares, chosen = self.shares + gains.sum(1), self.chosen.weights
        if softness and chosen.shape[1] > 1:
            softer = self.even_chosen if softness > 0 else normalise_rows(chosen**WIDENING)
            chosen = chosen + abs(softness) * (self.freedom * ~self.rigid)[:, None] * (softer - chosen)
        amounts = np.abs(shares - self.shares) + shares * np.abs(chosen - self.chosen.weights).max(1)
        changed = np.flatnonzero(amounts > VISIBLE_CHANGE)
        others = self.pace.others[changed].scaled(1 - self.shares[changed, None])
        bones = np.hstack([self.chosen.bones[changed], others.bones])
        weights = np.hstack([shares[changed, None] * chosen[changed], np.maximum(others.weights - gains[changed], 0)])
        return region.change(self.rows[changed], Influences(bones, weights))

    def _gains(self, reach: float, softness: float, end: str) -> Array:
        """(rows, slots): the weight that the chosen bones take from each of the others, or give if it is negative."""
        shifts, others, sides = self.pace.shifts_at(reach), self.pace.others.weights, self._sides(end)
        heirs = others + np.clip(-reach / STOPS[0], 0, 1) * (self.pace.heirs - others)
        if sides is not None:
            shifts = np.maximum(shifts, LEAST_PACE * SHIFT * abs(reach))
            heirs, others = (dot(others, sides)[:, None] * normalise_rows(heirs * sides), others * sides)
        if reach > 0:  # or the border would pass the last of the rows
            shifts = np.minimum(shifts, DEEPEST - EDGE * WIDENING ** max(softness, 0))
        levels, shares, steps = self.levels[:, None], self.shares[:, None], (self.even_levels - self.levels)[:, None]
        start = levels + min(STEP_RATE * max(softness, 0), 1) * steps
        moved = levels + np.minimum(STEP_RATE * np.maximum(shifts / SHIFT, softness), 1) * steps
        # Growing never takes weight from the bones, nor shrinking gives them any.
        moved = np.maximum(moved + shifts, start) if reach > 0 else np.minimum(moved - shifts, start)
        moved /= WIDENING**softness
        # Faint weights far from the blend are no part of the profile. They fade as the border moves away.
        specks = shares - _profile(levels)
        specks = specks * np.exp(np.minimum((moved - levels) * np.sign(specks), 0))
        gains = self.freedom[:, None] * (np.clip(_profile(moved) + specks, 0, 1) - shares)
        gains *= np.where(gains < 0, heirs, others)

        rigid = np.flatnonzero(self.rigid)
        stakes = others[rigid].sum(1, keepdims=True) > 0.5
        taken = levels[rigid] + np.sign(reach) * shifts[rigid, :1] > 0
        gains[rigid] = stakes * (taken - shares[rigid]) * normalise_rows(others[rigid])
        return gains

    def _sides(self, end: str) -> Array | None:
        """1 for the other bones that take part, or None if all do, as at a root's head or a leaf's tail."""
        sides = (self.tailward == (end == "TAIL")).astype(np.float32)
        if end == "BOTH":
            return None
        return sides if self.joints[end] or dot(self.pace.others.weights, sides).max(initial=0) > 0.5 else None


def _profile(levels: Array) -> Array:
    """A logistic curve that ends at the blend's edges."""
    return np.clip(0.5 + 0.5 * np.tanh(levels / 2) / (1 - 2 * FAINT), 0, 1)


def prepare_adjustment(region: Region, bones: Array, radius: float, progress: Progress = no_progress) -> Adjustment:
    """For the bones of a mask, whose limb has this radius."""
    border = measure_border(region, bones, radius)
    pace = pace_of(border)
    if region.mirror and len(border.rows):
        border, pace = with_matched_sides(border, pace, region.mirror)
    return adjustment_of(border, pace)


def adjustment_of(border: Border, pace: Pace) -> Adjustment:
    free = np.flatnonzero(border.freedom > 0)
    pace, descendants = pace.of(free), border.patch.region.rig.is_ancestor[:, border.bones].max(1)
    return Adjustment(
        rows=border.rows[free],
        shares=border.shares[free],
        levels=border.levels[free],
        even_levels=border.even_levels[free],
        rigid=border.rigid[free],
        freedom=border.freedom[free],
        chosen=border.chosen[free],
        even_chosen=border.even_chosen[free],
        pace=pace,
        tailward=descendants[pace.others.bones],
        joints={"HEAD": descendants.mean() < 0.5, "TAIL": descendants.sum() > 2 * border.bones.sum()},
    )
