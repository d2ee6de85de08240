"""A loincloth or an apron hangs from the waist. On the hips alone, the thighs would pass through it."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, reduce_by, smoothstep, unit
from ..geometry.figures import Figure
from .influences import Influences
from .skirts import Legs, find_legs

# In thighs' lengths.
WAIST, HEM = (-0.7, 0.15), 0.45  # the depths below the hips of its upper edge, and the least of its lower
HANDOVER, KNEE = (-0.1, 0.7), (0.9, 1.3)  # those over which the thighs take it, and the shins
CLEAR = 0.35  # its mean gap to the skin
SPLIT = 0.8  # the change from one leg to the other, over the width of a flap that is as wide as it is long
NARROW = 0.1  # the least spread across the hips, in their widths; a blade has less
DOMED = 0.45  # its third spread over its first, as for a plate that cups the hip
SHEET = 0.5  # the length of its mean normal, if it has one side; an open tube's is 0
FABRIC = 0.007  # its greatest thickness, where the character is 2 across
ELSEWHERE = 0.1  # its share on bones that are neither the legs' nor what those hang from


def find_flaps(figure: Figure, weights: Influences, eligible: Array) -> Array:
    """Of the parts of a mask, the sheets that hang from the waist in front of the thighs or behind them."""
    mesh = figure.mesh
    if figure.segmented or not (legs := find_legs(figure)):  # a robot has plates
        return np.zeros_like(eligible)
    depths = legs.depths(np.arange(len(mesh.points)))
    tops, hems = (reduce_by(extreme, mesh.parts, depths) for extreme in (np.minimum, np.maximum))
    flaps = eligible & (tops > WAIST[0]) & (tops < WAIST[1]) & (hems > HEM) & (figure.stiffness <= 0)
    if not len(rows := np.flatnonzero(flaps[mesh.parts])):
        return flaps
    gaps = kernels.closest_points(mesh.points, figure.skin_faces, mesh.points[rows])[1]
    across = _across(legs, rows)
    columns = np.column_stack([across, across**2, gaps / norm(legs.knees - legs.hips).mean()])
    middles, squares, clearances = mean_by(mesh.parts[rows], columns, mesh.full_surface.areas[rows], len(flaps)).T
    flaps &= (np.abs(middles) < 0.5) & (squares - middles**2 > NARROW**2) & (clearances < CLEAR)
    flaps &= _one_sided(figure) | mesh.thick_sheets
    first, _, third = mesh.spreads_by_part[0].T
    flaps &= third < DOMED * first
    others = ~legs.bones & ~legs.trunk | figure.chain_bones
    return flaps & ~figure.holding(legs.bones) & (figure.part_shares(weights, others) < ELSEWHERE)


def surely_cloth(figure: Figure, flaps: Array) -> Array:
    """The others of the mask may as well be books or signs, and the part network decides."""
    if not flaps.any():
        return flaps
    return flaps & (_one_sided(figure) | (figure.mesh.thicknesses_by_part < FABRIC) | (figure.stiffness < 0))


def _one_sided(figure: Figure) -> Array:
    mesh, surface = figure.mesh, figure.mesh.full_surface
    return norm(mean_by(mesh.parts, surface.normals, surface.areas, mesh.part_count)) > SHEET


def hang_flaps(figure: Figure, weights: Influences, flaps: Array) -> Influences:
    """The parts of a mask get what they lack of the legs, each on its own side."""
    if not (flaps.any() and (legs := find_legs(figure))):
        return weights
    rows = np.flatnonzero(flaps[figure.mesh.parts])
    depths, lengths = legs.depths(rows), norm(legs.hips[1] - legs.hips[0]) / norm(legs.knees - legs.hips).mean()
    # The legs part further the lower it hangs, and a stride must not stretch it into a sail.
    second = np.clip(0.5 + SPLIT * lengths * _across(legs, rows) / np.maximum(depths, HEM), 0, 1)
    low = smoothstep(*KNEE, depths)
    shares = np.column_stack([side * level for level in (1 - low, low) for side in (1 - second, second)])
    on_legs = Influences(np.tile(legs.joints.ravel().astype(np.int32), (len(rows), 1)), shares.astype(np.float32))
    held = weights[rows].only(legs.bones).totals
    lacking = np.maximum(smoothstep(*HANDOVER, depths) - held, 0) / np.maximum(1 - held, 1e-3)
    return weights.replaced(rows, legs.simplified(weights[rows].towards(on_legs, lacking), np.ones(len(rows), bool)))


def _across(legs: Legs, rows: Array) -> Array:
    """From -0.5 at the first hip to 0.5 at the second."""
    width = legs.hips[1] - legs.hips[0]
    return dot(legs.figure.mesh.points[rows] - legs.hips.mean(0), unit(width)) / (norm(width) + 1e-6)
