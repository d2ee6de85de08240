"""A stylised eye has no ball: only a disc, well in front of its bone, that slides over a white."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, unit
from ..geometry.figures import Figure
from ..skeleton.faces import paired_eyes
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.rig import SAME_PLACE
from ..skeleton.roles import FACE_ROLES, eye_joints, named
from .eyes import may_be_eyes, small_discs
from .influences import Influences

FURTHEST = 7.0  # from the bone's head, in the disc's first spreads
TO_ONE_SIDE = 0.92  # its distance from its own eye's bone over that from the next
FILLED = 5.0  # its area over the square of its first spread; with less it may be a hoop, with a hole in the middle
GLINT = 0.5  # the most of its first spread, for a highlight that is as long and thin as a lash
FLAT, WIDE, LEAST_IRIS = 0.15, 0.92, 0.35  # over a white's first spread: its third, its second, and its iris's first


def set_irises(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """Gives each eye bone that carries nothing its disc, with the highlights on that. The mask is of their points."""
    mesh, rig = figure.mesh, figure.rig
    eyes = np.flatnonzero(named(rig.names, "eye") & ~named(rig.names, "iris") & figure.live_bones)
    # The corner of a lash is no load.
    loads = figure.body | (figure.part_shares(weights, rig.is_ancestor[:, eyes].sum(1) > 0) > 0.5)
    busy = rig.carried(weights[loads[mesh.parts]].in_use(len(rig), 0.5)[None].astype(np.float32))[0, eyes] > 0
    together = norm(rig.heads[eyes, None] - rig.heads[eyes]) < SAME_PLACE  # one eye may have several bones
    firsts = ~np.tril(together, -1).any(1)
    eyes, idle = eyes[firsts], ~(together & busy).any(1)[firsts]
    if len(eyes) < 2 or not idle.any():
        return weights, np.zeros(len(weights), bool)
    centres, first = mesh.centres_by_part, mesh.spreads_by_part[0][:, 0]
    distances = kernels.point_distances(centres, rig.heads[eyes])
    nearest, next_nearest = np.sort(distances, axis=1).T[:2]
    eligible = eligible & ~figure.barred_from(eyes)
    discs = eligible & small_discs(mesh) & (nearest < FURTHEST * first)
    discs &= nearest < TO_ONE_SIDE * next_nearest
    # A cap of hair lies across the plane between the two nearest eyes.
    apart = norm(np.subtract(*rig.heads[eyes][distances.argsort(1).T[:2]]))
    discs &= next_nearest**2 - nearest**2 > 2 * apart * first
    if (thin := discs & (mesh.areas_by_part < FILLED * first**2)).any() and len(faces := mesh.faces_of(thin)):
        discs[thin] = kernels.closest_points(mesh.points, faces, centres[thin])[1] < first[thin] / 2
    if discs.any():  # a pauldron is a disc too, but not on the head
        skulls = nearest_kept(rig.parents, figure.body_bones & ~named(rig.names, "eye", *FACE_ROLES))[eyes]
        head = (rig.is_ancestor[:, skulls] | (skulls < 0)).sum(1) > 0
        discs[discs] = figure.nearest_skin(weights, centres[discs])[0].only(head).totals > 0.5

    bones = np.full(mesh.part_count, -1)
    for eye in np.flatnonzero(idle):
        if len(own := np.flatnonzero(discs & (distances.argmin(1) == eye))):
            iris = own[nearest[own].argmin()]
            on_it = (norm(centres - centres[iris]) < 1.5 * first[iris]) & (first < 1.1 * first[iris])
            on_it &= may_be_eyes(figure) | (first < GLINT * first[iris])  # or it is a lash
            bones[eligible & on_it] = eyes[eye]
    return weights.riding(bones[mesh.parts]), bones[mesh.parts] >= 0


def set_whites(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """The white and the lashes are wider than tall, and stay with the skin. The mask is of their points."""
    mesh, rig, whites = figure.mesh, figure.rig, np.zeros_like(eligible)
    eyes, _ = paired_eyes(rig.heads[eye_joints(rig.names)])
    if len(eyes) != 2:
        return weights, whites[mesh.parts]
    (spreads, axes), across = mesh.spreads_by_part, unit(eyes[0] - eyes[1])
    first, second, third = spreads.T
    turning = eligible & (figure.part_shares(weights, named(rig.names, "eye", "iris")) > 0.5)
    wide = (third < FLAT * first) & (second < WIDE * first) & (np.abs(dot(axes, across)) > 0.7)
    sides = dot(mesh.centres_by_part - eyes.mean(0), across) > 0
    for own in (turning & sides, turning & ~sides):
        iris = np.where(own & ~wide, first, 0).argmax()
        if own[iris] and third[iris] < FLAT * first[iris]:
            whites |= own & wide & (first > first[iris]) & (LEAST_IRIS * first < first[iris])
    if len(rows := np.flatnonzero(whites[mesh.parts])):
        weights = weights.replaced(rows, figure.nearest_skin(weights, mesh.points[rows])[0])
    return weights, whites[mesh.parts]
