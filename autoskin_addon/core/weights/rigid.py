"""Decides which loose parts are rigid, and which bone each of those rides on."""

from typing import Protocol

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import TABLE_SIZE, Array, mean_by, reduce_by, smoothstep
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.welding import WeldedMesh
from ..network.part_features import PartFeatures, compute_part_features
from ..network.part_survey import PartSurvey, survey_parts
from ..skeleton.roles import HANGING_ROLES, INNER_ROLES, named
from ..skeleton.symmetry import Mirror, find_twins
from .influences import Influences

SPECK = 0.008  # a part smaller than this cannot be seen to bend, and had better stay on the skin
NEARLY_RIGID_MEAN, NEARLY_RIGID_LEAST = (0.9, 0.93), (0.55, 0.65)  # of one bone's weight over a part
STRAND, ROOT_REACH = 0.15, 0.04  # the least length of one, and the gap across which it meets another or the skin
CLUMP, ALIKE, MAJORITY = 8, 5, 0.6  # strands, the ratio of their areas, and the share that must agree
SEGMENT_MEAN, SEGMENTED = (0.82, 0.85), 0.35  # the same for a closed part of a body whose largest has under this share


class PartJudge(Protocol):
    def __call__(self, features: PartFeatures) -> Array:
        """For each part, the bone that it rides on, or -1 if it bends."""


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
    bones = _strands_as_one(
        figure, weights, _props_as_one(figure, bones), eligible & ~figure.body & (mesh.extents_by_part > STRAND)
    )
    if mirror:
        bones = _alike_on_both_sides(mesh, mirror, eligible, bones)
    rigid = bones[mesh.parts] >= 0
    return weights.replaced(np.flatnonzero(rigid), Influences.rigid(bones[mesh.parts[rigid]])), rigid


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
    areas = mesh.areas_by_part[figure.body]
    if areas.max() < SEGMENTED * areas.sum():  # a robot or a puppet
        closed = figure.body & (mesh.borders_by_part == 0)
        amounts = np.maximum(amounts, closed * smoothstep(*SEGMENT_MEAN, means))
    rows = np.flatnonzero(amounts[mesh.parts])
    return weights.replaced(rows, weights[rows].towards(Influences.rigid(leaders[rows]), amounts[mesh.parts[rows]]))


def _strands_as_one(figure: Figure, weights: Influences, bones: Array, strands: Array) -> Array:
    """Strands that grow from the same skin as most of their clump ride with it, wherever their tips lie."""
    mesh, rig = figure.mesh, figure.rig
    if strands.sum() < CLUMP:
        return bones
    areas = mesh.areas_by_part
    rows = np.flatnonzero((strands & (areas < ALIKE * np.median(areas[strands])))[mesh.parts])
    cells = np.unique(
        np.floor(mesh.points[rows] / ROOT_REACH).astype(np.int64) @ (1 << 40, 1 << 20, 1), return_inverse=True
    )[1]
    links = np.column_stack([mesh.parts[rows], mesh.part_count + cells])
    clumps = kernels.components(int(links.max()) + 1, links)[: mesh.part_count]
    # Along a wing or a trunk, each strand has a bone of its own to choose.
    ends_a_chain = rig.ends_a_chain(figure.skin_shares(weights))
    for clump in np.flatnonzero(np.bincount(clumps) >= CLUMP):
        votes = np.bincount(bones[clumps == clump] + 1)
        if (bone := votes.argmax() - 1) < 0 or not ends_a_chain[bone] or not MAJORITY <= votes.max() / votes.sum() < 1:
            continue
        skin = figure.on_body & (weights.only(rig.is_ancestor[:, bone]).totals > 0.5)
        strays = np.flatnonzero(((clumps == clump) & (bones != bone))[mesh.parts])
        gaps = kernels.closest_points(
            mesh.points, mesh.triangles[all_in(mesh.triangles, skin)], mesh.points[strays], ROOT_REACH
        )[1]
        bones[mesh.parts[strays[np.isfinite(gaps)]]] = bone
    return bones


def _props_as_one(figure: Figure, bones: Array) -> Array:
    """A piece that is nearer to a socket's prop than to the body is a piece of that prop, as a sword's guard is."""
    mesh, rig = figure.mesh, figure.rig
    sockets = np.append(~figure.body_bones & ~named(rig.names, *INNER_ROLES, *HANGING_ROLES), False)
    on_parent = np.isin(bones, rig.parents[sockets[:-1]]) & (bones >= 0) & ~figure.body
    if not (sockets[bones].any() and on_parent.any()):
        return bones
    rows, corners = np.flatnonzero(on_parent[mesh.parts]), mesh.triangles[:, 0]
    (hits, to_prop), (_, to_body) = (
        kernels.closest_points(mesh.points, mesh.triangles[parts[mesh.parts[corners]]], mesh.points[rows])
        for parts in (sockets[bones], figure.body)
    )
    pieces, owners = np.unique(mesh.parts[rows], return_inverse=True)
    nearest = np.lexsort((to_prop, owners))[np.cumsum(np.bincount(owners)) - np.bincount(owners)]
    props = bones[mesh.parts[hits.corners[nearest, 0]]]
    joined = (to_prop[nearest] < reduce_by(np.minimum, owners, to_body)) & (rig.parents[props] == bones[pieces])
    bones[pieces[joined]] = props[joined]
    return bones


def _alike_on_both_sides(mesh: WeldedMesh, mirror: Mirror, eligible: Array, bones: Array) -> Array:
    """Of two parts that mirror each other the second goes as the first does, and one in the middle takes no side."""
    twins = find_twins(mean_by(mesh.parts, mesh.points, np.ones(len(mesh.points)), mesh.part_count), mirror)
    theirs, parts = bones[twins], np.arange(len(twins))
    mirrored = np.append(mirror.partners, -1)[theirs]
    second = (twins >= 0) & (twins < parts) & eligible & eligible[twins] & (mirror.matched[theirs] | (theirs < 0))
    return np.where((twins == parts) & (mirrored != bones), -1, np.where(second, mirrored, bones))
