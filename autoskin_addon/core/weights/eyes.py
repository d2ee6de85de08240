"""Eye bones carry eyeballs and nothing else. A stylised eye has only a disc, well in front of its bone."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, reduce_by, unit
from ..geometry.figures import Figure
from ..geometry.lid_shells import ASKEW
from ..geometry.welding import WeldedMesh
from ..skeleton.faces import paired_eyes, way_up
from ..skeleton.rig import SAME_PLACE
from ..skeleton.roles import eye_joints, named
from .influences import NEGLIGIBLE, Influences

ROUND = 0.6  # a disc's second spread over its first; lashes, brows and the whites are long
FURTHEST = 7.0  # from the bone's head, in the disc's first spreads
LARGEST = 0.1  # that spread, where the character is 2 across
EYE_SHARE = 0.35  # the eye bones' least mean share of a ball, or of what lies on it
ON_BALL, MOST_BALLS = 1.25, 200  # in its radii
CIRCULAR, CORNEA = 0.85, 0.2  # a cap's second spread over its first, and its height over the ball in radii
GLINT = 0.12  # its first spread, in those radii: too small for a lid, wherever it lies
FLAT, WIDE, LEAST_IRIS = 0.15, 0.92, 0.35  # over a white's first spread: its third, its second, and its iris's first
TO_ONE_SIDE = 0.92  # its distance from its own eye's bone over that from the next


def set_irises(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """Gives each eye bone that carries nothing its disc, with the highlights on that. The mask is of their points."""
    mesh, rig = figure.mesh, figure.rig
    eyes = np.flatnonzero(named(rig.names, "eye") & ~named(rig.names, "iris") & figure.live_bones)
    busy = rig.carried(weights.in_use(len(rig), 0.5)[None].astype(np.float32))[0, eyes] > 0
    together = norm(rig.heads[eyes, None] - rig.heads[eyes]) < SAME_PLACE  # one eye may have several bones
    firsts = ~np.tril(together, -1).any(1)
    eyes, idle = eyes[firsts], ~(together & busy).any(1)[firsts]
    if len(eyes) < 2 or not idle.any():
        return weights, np.zeros(len(weights), bool)
    centres, (first, is_round) = mesh.centres_by_part, _shapes(mesh)
    distances = kernels.point_distances(centres, rig.heads[eyes])
    nearest, next_nearest = np.sort(distances, axis=1).T[:2]
    discs = eligible & is_round & (nearest < FURTHEST * first)
    discs &= nearest < TO_ONE_SIDE * next_nearest

    bones = np.full(mesh.part_count, -1)
    for eye in np.flatnonzero(idle):
        if len(own := np.flatnonzero(discs & (distances.argmin(1) == eye))):
            iris = own[nearest[own].argmin()]
            on_it = (norm(centres - centres[iris]) < 1.5 * first[iris]) & (first < 1.1 * first[iris])
            bones[eligible & on_it] = eyes[eye]
    return weights.riding(bones[mesh.parts]), bones[mesh.parts] >= 0


def set_corneas(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """A round cap that lies on the front of a ball, such as a pupil, turns with it. The mask is of their points."""
    mesh, rig, bones = figure.mesh, figure.rig, np.full(figure.mesh.part_count, -1)
    eyes = named(rig.names, "eye", "iris") & ~figure.body_bones
    if not eyes.any():
        return weights, np.zeros(len(weights), bool)
    shares, (first, second, _) = figure.part_shares(weights, eyes), mesh.spreads_by_part[0].T
    caps = eligible & (shares < 0.5) & (second > CIRCULAR * first) & (first < LARGEST)
    carriers = weights[np.unique(mesh.parts, return_index=True)[1]].sorted(1).bones[:, 0]
    for eye in np.unique(carriers[(shares > 0.99) & caps.any()]).tolist():
        distances = norm(mesh.points - rig.heads[eye])
        radius = np.median(distances[((carriers == eye) & (shares > 0.99))[mesh.parts]])
        on_ball = reduce_by(np.maximum, mesh.parts, np.abs(distances - radius)) < CORNEA * radius
        ways, inwards = unit(mesh.centres_by_part - rig.heads[eye]), unit(rig.heads[eyes].mean(0) - rig.heads[eye])
        rises = dot(ways, way_up(rig.heads, rig.parents, rig.names, eye)) * (first > GLINT * radius)
        bones[caps & on_ball & (np.maximum(np.abs(rises), dot(ways, inwards)) < ASKEW)] = (
            eye  # not a lid, or a tear duct
        )
    return weights.riding(bones[mesh.parts]), bones[mesh.parts] >= 0


def set_whites(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """A flat eye's white and lashes are wider than tall, and stay with the skin. The mask is of their points."""
    mesh, rig, whites = figure.mesh, figure.rig, np.zeros_like(eligible)
    eyes, apart = paired_eyes(rig.heads[eye_joints(rig.names)])
    if len(eyes) != 2 or not apart:
        return weights, whites[mesh.parts]
    ((first, second, third), axes), across = (
        (mesh.spreads_by_part[0].T, mesh.spreads_by_part[1]),
        unit(eyes[0] - eyes[1]),
    )
    turning = eligible & (figure.part_shares(weights, named(rig.names, "eye", "iris")) > 0.5)
    wide = (third < FLAT * first) & (second < WIDE * first) & (np.abs(dot(axes, across)) > 0.7)
    sides = dot(mesh.centres_by_part - eyes.mean(0), across) > 0
    for own in (turning & sides, turning & ~sides):
        iris = np.where(own & ~wide, first, 0).argmax()
        if own[iris] and third[iris] < FLAT * first[iris]:
            whites |= own & wide & (first > first[iris]) & (LEAST_IRIS * first < first[iris])
    if len(rows := np.flatnonzero(whites[mesh.parts])):
        skin = mesh.triangles[figure.on_body[mesh.triangles[:, 0]]]
        weights = weights.replaced(
            rows, weights.mixed(*kernels.closest_points(mesh.points, skin, mesh.points[rows])[0])
        )
    return weights, whites[mesh.parts]


def set_lid_shells(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """The new weights, and a mask of the shells' points."""
    bones = np.where(eligible, -1 if figure.lid_shells is None else figure.lid_shells, -1)[figure.mesh.parts]
    return weights.riding(bones), bones >= 0


def part_eyes_from_the_rest(figure: Figure, estimate: Influences) -> Influences:
    """So that no lid drags an eyeball or its pupil, and no glance the lashes or the hair."""
    mesh, rig = figure.mesh, figure.rig
    eyes = named(rig.names, "eye", "iris") & ~figure.body_bones
    if not eyes.any():
        return estimate
    shares = figure.part_shares(estimate, eyes)
    balls = np.flatnonzero((shares > EYE_SHARE) & _shapes(mesh)[1] & ~figure.body)
    if not 0 < len(balls) <= MOST_BALLS:
        return estimate
    rows = np.flatnonzero(figure.worn & (shares > 0)[mesh.parts])
    distances, parts = kernels.point_distances(mesh.points[rows], mesh.centres_by_part[balls]), mesh.parts[rows]
    radii = (distances * (parts[:, None] == balls)).max(0)
    in_eye = (np.bincount(parts, (distances > ON_BALL * radii).all(1), mesh.part_count) == 0) & (shares > EYE_SHARE)
    own, skin = estimate[rows], mesh.triangles[figure.on_body[mesh.triangles[:, 0]]]
    kept = own.scaled(eyes[own.bones] == in_eye[parts, None])
    if (strays := ~in_eye[parts] & (kept.totals < 0.5)).any():  # they take the skin's in place of the eye's
        hits, _ = kernels.closest_points(mesh.points, skin, mesh.points[rows[strays]])
        kept = kept.replaced(np.flatnonzero(strays), kept[strays] + estimate.mixed(*hits).only(~eyes))
    return estimate.replaced(rows, own.towards(kept.normalised(), kept.totals > NEGLIGIBLE))


def _shapes(mesh: WeldedMesh) -> tuple[Array, Array]:
    """Each part's first spread, and a mask of the small round ones."""
    first, second, _ = mesh.spreads_by_part[0].T
    return first, (second > ROUND * first) & (first < LARGEST)
