"""Upper teeth ride on the skull and lower teeth on the jaw. In a shut mouth only the bite between them tells which."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, smoothstep, unit
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..skeleton.rig import nearest_kept
from ..skeleton.roles import FACE_ROLES, INNER_ROLES, named
from .influences import Influences

# In spreads of the jaw's skin: the size of a set of teeth, and how far one can be from that skin or the next tooth.
LARGEST, FURTHEST, NEXT_TOOTH = 3.0, 1.2, 0.5
HIDDEN = 0.7  # the share of the rays from a part that meet the body
MANY, ALIKE = 6, 3.0  # separate teeth, and the ratio of areas within which parts are of a kind
MOST_TEETH, STRAY = 1000, 0.12  # a cluster with under this share of them is something else
BOTH_ROWS = 0.25  # the least share of each row in the teeth, or in a gum that joins them
GUM_BLEND = 0.15  # of the distance between the rows


def find_tongues(figure: Figure, estimate: Influences) -> Array:
    """A mask of the parts that tongue bones run through, and so must bend."""
    mesh, rays, bones = figure.mesh, figure.enclosures, named(figure.rig.names, "tongue")
    around = np.bincount(rays.parts, rays.enclosing & bones[rays.bones], mesh.part_count) > 1
    return around & (mean_by(mesh.parts, estimate.only(bones).totals, mesh.full_surface.areas, mesh.part_count) > 0.3)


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
    tongues, eyes = (
        mean_by(mesh.parts, weights.only(named(rig.names, role)).totals, areas, mesh.part_count) > 0.5
        for role in ("tongue", "eye")
    )
    sizes = mesh.areas_by_part
    mouth = _in_the_mouth(figure, chin, centres, eligible & ~eyes)
    if not mouth.any():
        return weights, none
    # A tongue with bones of its own is no tooth, though a tooth beside it may have been given to them.
    mouth &= ~(tongues & (sizes > ALIKE * np.median(sizes[mouth]))) if mouth.sum() >= MANY else ~tongues
    if not mouth.any():
        return weights, none

    rows, upwards = np.flatnonzero(mouth[mesh.parts]), rig.tails[skull] - rig.heads[skull]
    teeth = np.flatnonzero(named(rig.names, "teeth") & figure.live_bones & rig.is_ancestor[:, skull])
    heights = _heights_over_the_bite(figure, mouth, centres, sizes, upwards)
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
    joins_the_rows = (np.minimum(shares, 1 - shares) > BOTH_ROWS) & (sizes > 0.2 * sizes[mouth].sum())
    upper = np.where(joins_the_rows[mesh.parts[rows]], upper, shares[mesh.parts[rows]] > 0.5)
    bitten = Influences(np.tile(figure.stand_ins[teeth], (len(rows), 1)), np.column_stack([1 - upper, upper])).sorted()
    return weights.replaced(rows, bitten), mouth[mesh.parts]


def _in_the_mouth(figure: Figure, chin: Array, centres: Array, eligible: Array) -> Array:
    """A mask of the parts that are hidden in the head, close to the jaw's skin."""
    mesh = figure.mesh
    spread = float(np.sqrt(np.var(mesh.points[chin], axis=0).sum()))
    chin_faces = mesh.triangles[all_in(mesh.triangles, chin)]
    near = np.isfinite(kernels.closest_points(mesh.points, chin_faces, centres, FURTHEST * spread)[1])
    mouth = eligible & (mesh.extents_by_part < LARGEST * spread) & (near & eligible).any()
    if mouth.any():
        ends = np.stack([centres[near & eligible]] * 2, axis=1)
        mouth &= kernels.segment_distances(centres, ends, np.zeros(len(ends), int))[:, 0] < NEXT_TOOTH * spread
        ways = unit(np.mgrid[-1:2, -1:2, -1:2].reshape(3, -1).T + np.array([0.11, 0.07, 0.13]))
        origins, rays = np.repeat(centres[mouth], len(ways), axis=0), np.tile(2 * ways, (mouth.sum(), 1))
        met, _ = kernels.cast_rays(mesh.points, mesh.triangles[figure.on_body[mesh.triangles[:, 0]]], origins, rays)
        mouth[mouth] = (met >= 0).reshape(-1, len(ways)).mean(1) > HIDDEN
    if MANY <= mouth.sum() <= MOST_TEETH:  # an eyelash can be as small and as hidden as a tooth, but it lies apart
        gaps, sizes = kernels.point_distances(centres[mouth], centres[mouth]), mesh.areas_by_part[mouth]
        clusters = kernels.components(len(gaps), np.argwhere(gaps < NEXT_TOOTH * spread))
        mouth[mouth] = (np.bincount(clusters)[clusters] > STRAY * len(gaps)) | (sizes > ALIKE * np.median(sizes))
    return mouth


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
