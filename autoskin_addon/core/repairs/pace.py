"""How fast each piece of a border moves with Reach, and which bones get what is given up.

A rigger who drags Reach has seen a fault somewhere on the border. The reach network knows where artists most often
differ from weights like these, and the border moves there first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, normalise_rows, smoothstep
from ..geometry.meshes import all_in
from ..models import REACH_MODEL
from ..network.reach_features import PAIR_INPUTS, reach_features
from ..network.runtime import load_network
from ..weights.comparison import on_one_bone, overlap
from ..weights.influences import Influences
from .border import FAINT, SHIFT, Border
from .region import LAYER_GAP, VISIBLE_CHANGE

REACH_FORMATS = ("reach-1",)
STOPS = np.array([0.125, 0.25, 0.5, 1], np.float32)  # amounts of Reach, between which the shifts are linear
PIECE, PROBES = 64_000, 8_000  # pairs in one run of the network, and those that stand for the rest in each
HOSTS = 3  # the largest parts, which lead what lies on them
Ask = Callable[[dict[str, Array]], Array]


@dataclass(frozen=True)
class Pace:
    others: Influences  # how the other bones divide what the chosen ones leave
    heirs: Array  # for the same slots, how they divide what the chosen ones give up
    shifts: Array  # (growing and shrinking, stops, rows, slots), in levels

    def of(self, rows: Array) -> "Pace":
        return Pace(self.others[rows], self.heirs[rows], self.shifts.take(rows, 2))

    def shifts_at(self, reach: float) -> Array:
        shifts, stop = self.shifts[int(reach < 0)], int(np.searchsorted(STOPS[:-1], abs(reach)))
        start, before = (float(STOPS[stop - 1]), shifts[stop - 1]) if stop else (0, 0)
        return before + (abs(reach) - start) / (float(STOPS[stop]) - start) * (shifts[stop] - before)


def even_pace(border: Border) -> Pace:
    shifts = np.broadcast_to(SHIFT * STOPS[:, None, None], (2, len(STOPS), *border.others.bones.shape))
    return Pace(border.others, border.others.weights, shifts)


def _ask_shipped(inputs: dict[str, Array]) -> Array:
    return load_network(REACH_MODEL, REACH_FORMATS).run(inputs, "CPU").values


def pace_of(border: Border, ask: Ask = _ask_shipped) -> Pace:
    """The network knows one bone at a time, which may be one of a pair. More, or a chain, move evenly."""
    bones, rig = np.flatnonzero(border.bones), border.patch.region.rig
    if len(bones) > 2 or np.isin(rig.parents[bones], bones).any():
        return even_pace(border)
    shifts, heirs = even_pace(border).shifts.copy(), border.others.weights.copy()
    for bone in bones.tolist():
        if features := reach_features(border, bone):
            answers = _in_pieces(ask, features.inputs)
            shifts[..., features.rows, features.slots] = answers[:, :-1].T.reshape(2, len(STOPS), -1)
            heirs[features.rows, features.slots] = answers[:, -1]
    runs_out = _running_out(border)
    shifts[:, :, runs_out], heirs[runs_out] = SHIFT * STOPS[:, None, None], border.others.weights[runs_out]
    pace = Pace(border.others, normalise_rows(heirs), shifts)
    _lead_layers(border, pace)
    return _with_parts_whole(border, pace)


def _in_pieces(ask: Ask, inputs: dict[str, Array]) -> Array:
    """Bounds the memory that a dense mesh takes. Only the probes count in the network's means."""
    count = len(inputs["groups"])
    if count <= PIECE:
        return ask(inputs)
    probes, answers = np.random.default_rng(0).choice(count, PROBES, replace=False), []
    for piece in np.array_split(np.arange(count), count // PIECE + 1):
        pairs = {name: inputs[name].take(np.append(probes, piece), 0) for name in PAIR_INPUTS}
        pairs["bands"][:PROBES] *= count / PROBES
        pairs["bands"][PROBES:] = 0
        answers.append(ask(inputs | pairs)[PROBES:])
    return np.vstack(answers)


def _running_out(border: Border) -> Array:
    """A mask of the parts that the region cuts, as it does long hair, and that a leap ahead would tear or bend."""
    mesh, region = border.patch.mesh, border.patch.region
    parts, in_territory = mesh.parts[mesh.vertex_points], region.weights.only(border.bones).totals >= FAINT
    return np.bincount(parts, region.cut & (in_territory | on_one_bone(parts, region.weights)))[parts[border.rows]] > 0


def _lead_layers(border: Border, pace: Pace) -> None:
    """Gives what lies on a large part, and moves like it, that part's pace. Or skin would come through a sleeve."""
    surface, weights = border.patch.mesh.full_surface, border.patch.region.weights[border.rows]
    parts, point_rows = surface.parts[border.points], border.point_rows
    led, areas = border.rigid.astype(np.float32), np.zeros(surface.part_count)
    areas[parts] = surface.part_areas[border.points] * ~border.rigid
    faces = surface.triangles[all_in(surface.triangles, point_rows >= 0)]
    for host in np.argsort(-areas)[:HOSTS].tolist():
        led[parts == host] = 1
        rows, beneath = np.flatnonzero(led < 1), faces[surface.parts[faces[:, 0]] == host]
        if not (len(rows) and len(beneath)):
            return
        hits, gaps = kernels.closest_points(surface.points, beneath, surface.points[border.points[rows]], LAYER_GAP)
        near = np.isfinite(gaps)
        rows, corners, shares = rows[near], point_rows[hits.corners[near]], hits.shares[near]
        alike = smoothstep(0.4, 0.7, overlap(weights[rows], weights.mixed(corners, shares)))
        amounts = (1 - led[rows]) * alike * smoothstep(LAYER_GAP, LAYER_GAP / 2, gaps[near])
        _follow(pace, rows, corners, shares * amounts[:, None])
        led[rows] += amounts


def _follow(pace: Pace, rows: Array, leaders: Array, amounts: Array) -> None:
    """Moves the pace of each row towards that of its (rows, leaders), for the bones that they have in common."""
    others, shifts, heirs = pace.others, pace.shifts[:, :, rows], pace.heirs[rows]
    for leader, amount in zip(leaders.T, amounts.T[..., None], strict=True):
        same = (others.bones[rows, :, None] == others.bones[leader, None]) & (others.weights[leader, None] > 0)
        common, slots = same.any(2), same.argmax(2)
        pace.shifts[:, :, rows] += amount * common * (pace.shifts[:, :, leader[:, None], slots] - shifts)
        pace.heirs[rows] += amount * (common * pace.heirs[leader[:, None], slots] - (1 - VISIBLE_CHANGE) * heirs)
    pace.heirs[rows] = normalise_rows(pace.heirs[rows] * (others.weights[rows] > 0))


def _with_parts_whole(border: Border, pace: Pace) -> Pace:
    """A rigid part goes to a single heir, at its mean pace but no later than `plan_handovers` has it."""
    rows = np.flatnonzero(border.rigid)
    if not len(rows):
        return pace
    surface, points = border.patch.mesh.full_surface, border.points[rows]
    found, parts = np.unique(surface.parts[points], return_inverse=True)
    others, heirs = pace.others[rows], Influences(pace.others.bones[rows], pace.heirs[rows])
    areas = surface.areas[points] + 1e-12
    for shifts, division in zip(pace.shifts, (others, heirs), strict=True):
        means = mean_by(parts, dot(shifts[:, rows], division.weights).T, areas, len(found))
        shifts[:, rows] = np.maximum(means[parts].T * ~border.rooted[rows], SHIFT * STOPS[:, None])[..., None]
    takers = heirs.scaled(areas[:, None]).summed_by(parts, len(found), len(border.bones)).argmax(1)[parts]
    given = border.shares[rows] > 0.5
    return Pace(pace.others.replaced(rows[given], Influences.rigid(takers[given])), pace.heirs, pace.shifts)
