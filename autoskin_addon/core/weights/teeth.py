"""Upper teeth ride on the skull and lower teeth on the jaw. In a shut mouth only the bite between them tells which."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.mouth import ALIKE, MANY, find_mouth
from ..geometry.welding import WeldedMesh
from ..skeleton.rig import nearest_kept
from ..skeleton.roles import FACE_ROLES, INNER_ROLES, named
from .influences import Influences
from .tongues import find_tongues

BOTH_ROWS = 0.25  # the least share of each row in the teeth, or in a gum that joins them
SITTING = 0.25  # of a tooth's extent, from its middle to its gum
GUM_BLEND = 0.15  # of the distance between the rows


def set_teeth(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """The new weights, and a mask of the points that are teeth or gums. `eligible` is a mask of the parts."""
    rig, teeth = figure.rig, np.zeros(len(weights), bool)
    jaws = named(rig.names, "jaw") & figure.body_bones
    skulls = nearest_kept(rig.parents, ~named(rig.names, *FACE_ROLES, *INNER_ROLES))
    for skull in np.unique(skulls[jaws & (skulls >= 0)]).tolist():
        weights, found = _set_mouth(figure, weights, eligible, skull, jaws & (skulls == skull))
        teeth |= found
    return weights, teeth


def _set_mouth(
    figure: Figure, weights: Influences, eligible: Array, skull: int, jaws: Array
) -> tuple[Influences, Array]:
    mesh, rig, none = figure.mesh, figure.rig, np.zeros(len(weights), bool)
    is_upper, branches = named(rig.names, "upper"), rig.carried(figure.skin_shares(weights)[None])[0]
    jaw = int((branches * (jaws & ~is_upper)).argmax())
    lower_face = rig.is_ancestor[:, jaw] & ~named(rig.names, "lid", "brow", "face")
    if not jaws[jaw] or is_upper[jaw] or not (chin := figure.on_body & (weights.only(lower_face).totals > 0.5)).any():
        return weights, none
    areas, centres = mesh.full_surface.areas, mesh.centres_by_part
    eyes = mean_by(mesh.parts, weights.only(named(rig.names, "eye")).totals, areas, mesh.part_count) > 0.5
    head_width = np.sqrt(branches[skull] * areas[figure.on_body].sum() / np.pi)
    mouth = find_mouth(mesh, figure.on_body, chin, eligible & ~eyes & ~find_tongues(figure), head_width)
    if not mouth.any():
        return weights, none

    rows, upwards = np.flatnonzero(mouth[mesh.parts]), rig.tails[skull] - rig.heads[skull]
    teeth = np.flatnonzero(named(rig.names, "teeth") & figure.live_bones & rig.is_ancestor[:, skull])
    heights = _heights_over_the_bite(figure, mouth, centres, mesh.areas_by_part, upwards)
    # Two fangs side by side are not two rows.
    if len(teeth) == 2 and (
        rig.is_ancestor[teeth, jaw].sum() == 1 or abs(dot(unit(np.subtract(*rig.heads[teeth])), unit(upwards))) > 0.5
    ):
        spans = np.stack([rig.heads[teeth], rig.tails[teeth]], axis=1)
        order = np.lexsort((dot(spans.mean(1), upwards), ~rig.is_ancestor[teeth, jaw]))
        teeth, spans = teeth[order], spans[order]
        if heights is None:  # the nearer bone decides
            heights = np.subtract(*kernels.segment_distances(mesh.points[rows], spans, np.arange(2)).T)
            heights /= kernels.segment_distances(spans.mean(1), spans, np.arange(2)).max() + 1e-6
    elif len(teeth) > 2 or heights is None:
        return weights, none
    else:
        teeth = np.array([jaw, (branches * (jaws & is_upper)).argmax() if (jaws & is_upper).any() else skull])

    upper = smoothstep(-GUM_BLEND, GUM_BLEND, heights)
    shares = mean_by(mesh.parts[rows], upper, areas[rows], mesh.part_count)
    across = (np.minimum(shares, 1 - shares) > BOTH_ROWS) & (mesh.areas_by_part > 0.2 * areas[rows].sum())
    gums = _holds_teeth(mesh, across, mouth & ~across & (shares > 0.5))
    # What else lies across the bite is a tongue, and that is the jaw's.
    upper = np.where(gums[mesh.parts[rows]], upper, ((shares > 0.5) & ~across)[mesh.parts[rows]])
    bitten = Influences(np.tile(figure.stand_ins[teeth], (len(rows), 1)), np.column_stack([1 - upper, upper])).sorted()
    return weights.replaced(rows, bitten), mouth[mesh.parts]


def _holds_teeth(mesh: WeldedMesh, parts: Array, teeth: Array) -> Array:
    """Of the parts of a mask, those in which most of the teeth of another sit."""
    if not (parts.any() and teeth.any()):
        return parts
    faces = mesh.triangles[parts[mesh.parts[mesh.triangles[:, 0]]]]
    hits, gaps = kernels.closest_points(mesh.points, faces, mesh.centres_by_part[teeth])
    sitting = gaps < SITTING * mesh.extents_by_part[teeth]
    return np.bincount(mesh.parts[hits.corners[:, 0]], sitting, len(parts)) > teeth.sum() / 2


def _heights_over_the_bite(figure: Figure, mouth: Array, centres: Array, sizes: Array, upwards: Array) -> Array | None:
    """For the points of the mouth's parts, in distances between the rows. None where two rows cannot be told."""
    mesh, typical = figure.mesh, np.median(sizes[mouth])
    teeth = mouth & (sizes < ALIKE * typical) & (typical < ALIKE * sizes)
    on_teeth = teeth[mesh.parts]
    # The bite is the plane in which an arch lies: that of many teeth together, or of each whole row.
    arch = centres[teeth] if teeth.sum() >= MANY else (mesh.points - centres[mesh.parts])[on_teeth]
    if teeth.sum() < 2:
        return None
    normal = np.linalg.eigh(np.cov(arch.T))[1][:, 0]
    normal = normal * np.sign(dot(normal, upwards))
    levels = np.sort(dot(centres[teeth], normal))
    split = np.argmax(np.diff(levels)) + 1 if teeth.sum() < MANY else np.searchsorted(levels, levels.mean())
    lower, upper = levels[:split], levels[split:]
    if min(len(lower), len(upper)) < BOTH_ROWS * len(levels) or abs(dot(normal, unit(upwards))) < 0.5:
        return None
    gap = upper.mean() - lower.mean()
    if gap < 2 * max(lower.std(), upper.std(), 1e-3):
        return None
    return (dot(mesh.points[mouth[mesh.parts]], normal) - (upper.mean() + lower.mean()) / 2) / gap
