"""Eye bones carry eyeballs and what lies on those, and nothing else."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, unit
from ..geometry.figures import Figure
from ..geometry.lid_shells import ASKEW
from ..geometry.welding import WeldedMesh
from ..skeleton.faces import paired_eyes, way_up
from ..skeleton.roles import eye_joints, named
from .influences import NEGLIGIBLE, Influences

ROUND = 0.6  # a disc's second spread over its first; lashes, brows and the whites are long
LARGEST = 0.1  # that spread, where the character is 2 across
EYE_SHARE = 0.35  # the eye bones' least mean share of a ball, or of what lies on it
STRIP = 0.55  # the same for a lash or a brow, at the most
ON_BALL, MOST_BALLS = 1.25, 200  # in its radii
CIRCULAR = 0.85  # a cap's second spread over its first, unless it is tall
CORNEA = 0.2  # its height over the ball, in those radii
GLINT = 0.12  # its first spread, in those radii: too small for a lid, wherever it lies


def set_corneas(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """A round cap on the front of a ball, such as a pupil, turns with it. The mask is of the points of both.

    The balls are settled too, or they would follow a painted socket that has a little weight on their bones.
    """
    mesh, rig, bones = figure.mesh, figure.rig, np.full(figure.mesh.part_count, -1)
    if not (eyes := named(rig.names, "eye", "iris") & ~figure.body_bones).any():
        return weights, np.zeros(len(weights), bool)
    shares, (spreads, axes) = figure.part_shares(weights, eyes), mesh.spreads_by_part
    loose, carriers = eligible & (shares < 0.5) & small_discs(mesh), weights.sorted(1).bones[:, 0]
    in_balls = (shares > 0.99)[mesh.parts]
    for eye in np.unique(carriers[in_balls]).tolist():
        ball, offsets = in_balls & (carriers == eye), mesh.centres_by_part - rig.heads[eye]
        radius, up = np.median(norm(mesh.points[ball] - rig.heads[eye])), way_up(rig.heads, rig.parents, rig.names, eye)
        caps = loose & (norm(offsets) < 2 * radius)
        caps &= (spreads[:, 1] > CIRCULAR * spreads[:, 0]) | (np.abs(dot(axes, up)) > CIRCULAR)
        caps &= (np.abs(dot(unit(offsets), up)) < ASKEW) | (spreads[:, 0] < GLINT * radius)  # or it is a lid
        caps &= dot(unit(offsets), unit(rig.heads[eyes].mean(0) - rig.heads[eye])) < ASKEW  # or it is a tear duct
        rows, faces = np.flatnonzero(caps[mesh.parts]), mesh.triangles[ball[mesh.triangles[:, 0]]]
        if len(rows) and len(faces):
            gaps = kernels.closest_points(mesh.points, faces, mesh.points[rows], CORNEA * radius)[1]
            bones[caps & (np.bincount(mesh.parts[rows], np.isinf(gaps), len(bones)) == 0)] = eye
    return weights.riding(bones[mesh.parts]), (bones[mesh.parts] >= 0) | in_balls & eligible[mesh.parts]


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
    balls = np.flatnonzero((shares > EYE_SHARE) & small_discs(mesh) & ~figure.body)
    if len(balls) > MOST_BALLS or not len(rows := np.flatnonzero(figure.worn & (shares > 0)[mesh.parts])):
        return estimate
    own, parts = estimate[rows], mesh.parts[rows]
    if len(balls):
        distances = kernels.point_distances(mesh.points[rows], mesh.centres_by_part[balls])
        radii = (distances * (parts[:, None] == balls)).max(0)
        in_eye = np.bincount(parts, (distances > ON_BALL * radii).all(1), mesh.part_count) == 0
        in_eye &= shares > EYE_SHARE
    else:
        in_eye = may_be_eyes(figure)
    kept = own.scaled(eyes[own.bones] == in_eye[parts, None])
    if (strays := ~in_eye[parts] & (kept.totals < 0.5)).any():  # they take the skin's in place of the eye's
        beneath, _ = figure.nearest_skin(estimate, mesh.points[rows[strays]])
        kept = kept.replaced(np.flatnonzero(strays), kept[strays] + beneath.only(~eyes))
    return estimate.replaced(rows, own.towards(kept.normalised(), kept.totals > NEGLIGIBLE))


def may_be_eyes(figure: Figure) -> Array:
    """A mask of the parts. An eye need not be round, but a lash is a thin strip that lies across, and hair is large."""
    mesh, rig = figure.mesh, figure.rig
    eyes, apart = paired_eyes(rig.heads[eye_joints(rig.names)])
    if len(eyes) != 2:
        return np.ones(mesh.part_count, bool)
    (spreads, axes), across = mesh.spreads_by_part, unit(eyes[0] - eyes[1])
    strips = (spreads[:, 1] < STRIP * spreads[:, 0]) & (np.abs(dot(axes, across)) > 0.7)
    # Both eyes may be one part.
    strips &= np.abs(dot(mesh.centres_by_part - eyes.mean(0), across)) > apart / 4
    return ~strips & (spreads[:, 0] < apart)


def small_discs(mesh: WeldedMesh) -> Array:
    """A mask of the small parts that are about round."""
    first, second, _ = mesh.spreads_by_part[0].T
    return (second > ROUND * first) & (first < LARGEST)
