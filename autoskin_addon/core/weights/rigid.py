"""Decides which loose parts are rigid, and which bone each of those rides on."""

from typing import Protocol

import numpy as np

from ..geometry.arrays import TABLE_SIZE, Array, mean_by, reduce_by, smoothstep
from ..geometry.assemblies import assembled, find_assemblies
from ..geometry.figures import Figure
from ..geometry.welding import WeldedMesh
from ..network.part_features import PartFeatures, compute_part_features
from ..network.part_survey import PartSurvey, survey_parts
from ..skeleton.roles import FACE_ROLES, INNER_ROLES, named
from ..skeleton.symmetry import Mirror, find_twins
from .accessories import host_parts
from .chains import LARGEST_BEAD
from .influences import Influences
from .machines import harmless_choices, metal_biases

LYING = 0.04  # the mean gap to the skin of a layer
ON_FACE = 0.2  # the face bones' share of a brow or a lash
SPECK = 0.008  # a part smaller than this cannot be seen to bend, and had better stay on the skin
CARPET, LARGEST_TUFT = 100, 0.2  # parts of about one size, and that size
NEARLY_RIGID_MEAN, NEARLY_RIGID_LEAST = (0.9, 0.93), (0.55, 0.65)  # of one bone's weight over a part
SEGMENT_MEAN = (0.82, 0.85)  # the same for a robot's closed part


class PartJudge(Protocol):
    def __call__(self, features: PartFeatures, biases: Array | float = 0) -> Array:
        """For each part, the bone that it rides on, or -1 if it bends. An assembly with -1 stays in pieces.

        `biases` are added to the scores of the bones.
        """


def survey(figure: Figure, chosen: Array, hosts: Array) -> list[PartSurvey]:
    """Of the chosen parts, some at a time. `hosts` masks those that they may sit on."""
    parts, step = np.flatnonzero(chosen & (figure.mesh.extents_by_part > SPECK)), TABLE_SIZE // len(figure.rig)
    return [survey_parts(figure, parts[start : start + step], hosts) for start in range(0, len(parts), step)]


def stiffen(
    figure: Figure, weights: Influences, surveys: list[PartSurvey], judge: PartJudge, mirror: Mirror | None
) -> tuple[Influences, Array]:
    """The new weights, and a mask of the points made rigid."""
    mesh, bones, eligible = figure.mesh, np.full(figure.mesh.part_count, -1), np.zeros_like(figure.body)
    for each in surveys:
        bones[each.parts], eligible[each.parts] = judge(compute_part_features(figure, each, weights)), True
    for ask_again in (_as_metal, _assemblies_as_one):
        bones = ask_again(figure, weights, surveys, bones, judge)
    if mirror:
        bones = _alike_on_both_sides(mesh, mirror, eligible, bones)
    return weights.riding(bones[mesh.parts]), bones[mesh.parts] >= 0


def _as_metal(figure: Figure, weights: Influences, surveys: list[PartSurvey], bones: Array, judge: PartJudge) -> Array:
    """On a machine or a suit of armour, the judge is asked again about the parts that it let bend."""
    so_far, bones = weights.riding(bones[figure.mesh.parts]), bones.copy()
    biases = metal_biases(figure, so_far) * (bones < 0)
    for each in surveys:
        if biases[each.parts].any():
            features = compute_part_features(figure, each, weights)
            second = judge(features, biases[each.parts, None] * harmless_choices(features, so_far))
            bones[each.parts] = np.where(bones[each.parts] < 0, second, bones[each.parts])
    return bones


def _assemblies_as_one(
    figure: Figure, weights: Influences, surveys: list[PartSurvey], bones: Array, judge: PartJudge
) -> Array:
    """Where parts that touch have been given different bones, the judge is asked about them together."""
    pieces = _pieces(figure, weights, surveys, bones)
    if len(np.unique(bones[pieces])) < 2:
        return bones
    assemblies = find_assemblies(figure.mesh, pieces)
    divided = reduce_by(np.minimum, assemblies, bones) < reduce_by(np.maximum, assemblies, bones)
    if not divided.any():
        return bones
    whole, chosen = assembled(figure, assemblies), np.full(len(divided), -1)
    weights = weights.riding(bones[figure.mesh.parts])
    for each in survey(whole, divided, host_parts(whole)):
        chosen[each.parts] = judge(compute_part_features(whole, each, weights))
    return np.where(chosen[assemblies] >= 0, chosen[assemblies], bones)


def _pieces(figure: Figure, weights: Influences, surveys: list[PartSurvey], bones: Array) -> Array:
    """A mask of the accessories but for garments, what moves with the face, and what holds a limb or an eye."""
    mesh, names, pieces = figure.mesh, figure.rig.names, np.zeros_like(figure.body)
    solid = (mesh.borders_by_part == 0) & (mesh.extents_by_part < LARGEST_BEAD)
    for each in surveys:
        on_face = each.samples.mean(weights[each.samples.rows].only(named(names, *FACE_ROLES)).totals) > ON_FACE
        clear = solid[each.parts] | (each.samples.mean(each.skin.gaps) > LYING)
        pieces[each.parts] = (bones[each.parts] >= 0) | clear & ~on_face
    if hints := figure.hints:  # nor named cloth, nor what has gone to its namesake
        pieces &= np.where(bones < 0, hints.stiffness >= 0, hints.claims[hints.meshes, bones] <= 0)
    # A carpet of rivets or hair cards would chain a pack to the helmet.
    sizes = np.maximum(np.log2(LARGEST_TUFT / (mesh.extents_by_part + SPECK)) + 1, 0).astype(int)
    pieces &= (sizes == 0) | (np.bincount(sizes, pieces)[sizes] < CARPET)
    return pieces & ~figure.body & ~figure.holding(figure.body_bones | named(names, *INNER_ROLES))


def snap(figure: Figure, weights: Influences) -> Influences:
    """A loose part that has come out nearly all one bone's, everywhere, must not bend at all."""
    mesh = figure.mesh
    if mesh.part_count == 1:
        return weights
    surface, count = mesh.full_surface, len(figure.rig)
    votes, voters = np.unique(mesh.parts.astype(np.int64) * count + weights.sorted(1).bones[:, 0], return_inverse=True)
    order = np.lexsort((np.bincount(voters, surface.areas), votes // count))
    leaders = (votes[order] % count)[np.cumsum(np.bincount(votes // count)) - 1][mesh.parts]
    shares = (weights.weights * (weights.bones == leaders[:, None])).sum(1)
    means = mean_by(mesh.parts, shares, surface.areas, mesh.part_count)
    least = reduce_by(np.minimum, mesh.parts, shares)
    amounts = smoothstep(*NEARLY_RIGID_MEAN, means) * smoothstep(*NEARLY_RIGID_LEAST, least)
    if figure.segmented:
        amounts = np.maximum(amounts, (mesh.borders_by_part == 0) * smoothstep(*SEGMENT_MEAN, means))
    rows = np.flatnonzero(amounts[mesh.parts])
    return weights.replaced(rows, weights[rows].towards(Influences.rigid(leaders[rows]), amounts[mesh.parts[rows]]))


def _alike_on_both_sides(mesh: WeldedMesh, mirror: Mirror, eligible: Array, bones: Array) -> Array:
    """Of two parts that mirror each other the second goes as the first does, and one in the middle takes no side."""
    twins = find_twins(mean_by(mesh.parts, mesh.points, np.ones(len(mesh.points)), mesh.part_count), mirror)
    theirs, parts = bones[twins], np.arange(len(twins))
    mirrored = np.append(mirror.partners, -1)[theirs]
    second = (twins >= 0) & (twins < parts) & eligible & eligible[twins] & (mirror.matched[theirs] | (theirs < 0))
    return np.where((twins == parts) & (mirrored != bones), -1, np.where(second, mirrored, bones))
