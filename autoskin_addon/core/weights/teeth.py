"""Upper teeth ride on the skull and lower teeth on the jaw, as they part at the bite or are set in the skin."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, smoothstep, unit
from ..geometry.bite import BOTH_ROWS, heights_over_the_bite
from ..geometry.figures import Figure
from ..geometry.mouth import MANY, find_mouth
from ..geometry.welding import WeldedMesh
from ..skeleton.faces import paired_eyes, skulls_of
from ..skeleton.roles import eye_joints, named
from .fangs import find_fangs
from .influences import Influences
from .jaws import jaw_loads
from .loose_jaws import find_loose_sides
from .tongues import find_tongues

SITTING = 0.25  # of a tooth's extent, from its middle to its gum
MOSTLY_FANGS = 0.6  # of the parts in the mouth
IN_THE_HEAD = 0.3  # its share of a part, or of the skin nearest to that
OWN_TONGUE = 0.8  # the tongue bones' share of a part
LASHES = 0.35  # of the distance between the eyes, from either
BROWS = 0.6  # or of the distance to the mouth's bones
GUM_BLEND = 0.15  # of the distance between the rows


def set_teeth(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """The new weights, and a mask of the points that are teeth, gums or a beak. `eligible` is a mask of the parts."""
    rig, settled = figure.rig, np.zeros_like(eligible)
    jaws, skulls = named(rig.names, "jaw") & figure.body_bones, skulls_of(rig.parents, rig.names)
    is_upper = named(rig.names, "upper")
    for skull in np.unique(skulls[jaws & ~is_upper & (skulls >= 0)]).tolist():
        loads = jaw_loads(figure, weights, jaws & (skulls == skull))
        jaw = int((loads * ~is_upper).argmax())
        sides = np.array([jaw, (loads * is_upper).argmax() if (loads * is_upper).any() else skull])
        free = eligible & ~figure.barred_from(jaws) & ~find_tongues(figure) & ~_round_the_eyes(figure, skull)
        free &= figure.part_shares(weights, named(rig.names, "eye", "lid")) < 0.5
        weights, in_skin = _set_in_skin(figure, weights, free, sides, skull)
        loose = find_loose_sides(figure, weights, free & ~in_skin, jaw, skull)
        weights = _put_on(figure, weights, sides, loose)
        settled |= in_skin | (loose >= 0)
    return weights, settled[figure.mesh.parts]


def _set_in_skin(
    figure: Figure, weights: Influences, eligible: Array, sides: Array, skull: int
) -> tuple[Influences, Array]:
    """Where the jaw has skin. `sides` are the jaw and the upper row's bone, and the mask is of the parts."""
    mesh, rig, jaw = figure.mesh, figure.rig, int(sides[0])
    lower_face = rig.is_ancestor[:, jaw] & ~named(rig.names, "lid", "brow", "face")
    if not (chin := figure.on_body & (weights.only(lower_face).totals > 0.5)).any():
        return weights, np.zeros_like(eligible)
    areas = mesh.full_surface.areas * figure.on_body
    head = areas * weights.only(rig.is_ancestor[:, skull]).totals
    mouth = find_mouth(mesh, figure.on_body, chin, eligible, np.sqrt(head.sum() / np.pi))
    # A necklace may be sunk in the chest, as hidden as teeth and as near to the chin.
    beneath = figure.nearest_skin(weights, mesh.centres_by_part[mouth])[0].only(rig.is_ancestor[:, skull]).totals
    mouth[mouth] = np.maximum(beneath, figure.part_shares(weights, rig.is_ancestor[:, skull])[mouth]) > IN_THE_HEAD
    # An imported skull's tail points anywhere, so the way up is that from the chin to the rest of the head.
    upwards = _way_up(figure, chin, np.maximum(head - areas * weights.only(lower_face).totals, 0), jaw)
    fangs, tongues = find_fangs(figure, weights, eligible, chin, jaw, skull), named(rig.names, "tongue")
    by_roots = (fangs >= 0)[mouth].sum() > MOSTLY_FANGS * mouth.sum()
    if mouth.any() and not by_roots and (bitten := _bite(figure, mouth, upwards, sides, skull)):
        # The rays miss a tongue that lies beside its bones, but the estimate does not.
        rows, large = np.flatnonzero(mouth[mesh.parts]), mesh.areas_by_part > np.median(mesh.areas_by_part[mouth])
        kept = large & (figure.part_shares(weights, tongues) > OWN_TONGUE)
        weights, fangs[mouth] = weights.replaced(rows, bitten.towards(weights[rows], kept[mesh.parts[rows]] * 1.0)), -1
    else:  # what is alone there and mostly the jaw's is a tongue
        mouth &= (mouth.sum() == 1) & (figure.part_shares(weights, lower_face & ~tongues) > 0.5)
        fangs[mouth] = 0
    # A long jaw may have several bones, and a tooth that is on one of them stays there.
    stays = (fangs == 0) & ~mouth & (figure.part_shares(weights, lower_face & figure.body_bones) > 0.99)
    return _put_on(figure, weights, sides, np.where(stays, -1, fangs)), mouth | (fangs >= 0)


def _put_on(figure: Figure, weights: Influences, sides: Array, choices: Array) -> Influences:
    """Each part rides on the one of `sides` that it chooses, or stays as it is for -1."""
    return weights.riding(np.append(figure.stand_ins[sides], -1)[choices][figure.mesh.parts])


def _round_the_eyes(figure: Figure, skull: int) -> Array:
    """A mask of the parts. Lashes and brows lie as hidden as teeth do, and in two rows."""
    rig, centres = figure.rig, figure.mesh.centres_by_part
    eyes, apart = paired_eyes(rig.heads[eye_joints(rig.names) & rig.is_ancestor[:, skull]])
    if not apart:
        return np.zeros(len(centres), bool)
    to_mouth = rig.subset(named(rig.names, "jaw", "lip", "teeth")).distances_to(centres)
    return kernels.point_distances(centres, eyes).min(1) < np.clip(BROWS * to_mouth, LASHES * apart, apart)


def _way_up(figure: Figure, chin: Array, crown: Array, jaw: int) -> Array:
    """Square to the jaw, for a snout, and else towards the crown. `crown` weighs the points of the rest of the head."""
    mesh, hinge = figure.mesh, figure.rig.heads[jaw]
    middle = np.average(mesh.points, 0, mesh.full_surface.areas * chin + 1e-20)
    way, along = unit(np.average(mesh.points, 0, crown + 1e-20) - middle), unit(middle - hinge)
    return unit(way + unit(way - along * dot(way, along)))


def _bite(figure: Figure, mouth: Array, upwards: Array, sides: Array, skull: int) -> Influences | None:
    """Weights for the mouth's points. `sides` are the lower row's bone and the upper's, where teeth have none."""
    mesh, rig, rows = figure.mesh, figure.rig, np.flatnonzero(mouth[figure.mesh.parts])
    own = named(rig.names, "teeth") & ~named(rig.names, "end") & figure.live_bones & rig.is_ancestor[:, skull]
    teeth, heights = np.flatnonzero(own), heights_over_the_bite(mesh, mouth, upwards)
    on_jaw = rig.is_ancestor[teeth, sides[0]]
    # Two fangs side by side are not two rows.
    if len(teeth) == 2 and (on_jaw.sum() == 1 or abs(dot(unit(np.subtract(*rig.heads[teeth])), upwards)) > 0.5):
        sides = teeth[np.lexsort((dot(rig.heads[teeth], upwards), ~on_jaw))]
        if heights is None:  # the nearer bone decides
            spans = np.stack([rig.heads[sides], rig.tails[sides]], axis=1)
            heights = np.subtract(*kernels.segment_distances(mesh.points[rows], spans, np.arange(2)).T)
            heights /= kernels.segment_distances(spans.mean(1), spans, np.arange(2)).max() + 1e-6
    elif len(teeth) > 2 or heights is None:
        return None

    upper, areas = smoothstep(-GUM_BLEND, GUM_BLEND, heights), mesh.full_surface.areas[rows]
    shares = mean_by(mesh.parts[rows], upper, areas, mesh.part_count)
    across = (np.minimum(shares, 1 - shares) > BOTH_ROWS) & (mesh.areas_by_part > 0.2 * areas.sum())
    gums = _holds_teeth(mesh, across, mouth & ~across & (shares > 0.5))
    # What else lies across the bite is a tongue, and that is the jaw's.
    upper = np.where(gums[mesh.parts[rows]], upper, ((shares > 0.5) & ~across)[mesh.parts[rows]])
    return Influences(np.tile(figure.stand_ins[sides], (len(rows), 1)), np.column_stack([1 - upper, upper])).sorted()


def _holds_teeth(mesh: WeldedMesh, parts: Array, teeth: Array) -> Array:
    """Of the parts of a mask, those in which most of the teeth of another sit."""
    if not (parts.any() and teeth.sum() >= MANY / 2):
        return np.zeros_like(parts)
    faces = mesh.faces_of(parts)
    hits, gaps = kernels.closest_points(mesh.points, faces, mesh.centres_by_part[teeth])
    sitting = gaps < SITTING * mesh.extents_by_part[teeth]
    return np.bincount(mesh.parts[hits.corners[:, 0]], sitting, len(parts)) > teeth.sum() / 2
