"""Faults that show only in a pose: torn skin, and skin that comes through clothes."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, sum_by, unit
from ..geometry.meshes import all_in
from ..geometry.surface import area_normals, edges_of
from ..skeleton.posing import apply
from ..skeleton.roles import named
from ..weights.comparison import difference, leading_bones, on_one_bone
from ..weights.influences import Influences
from .survey import Finding, Survey

# Lengths are in a space where the character is 2 across.
MOST_POSES = 32
MOST_PROBES = 8000
SLACK = 0.01  # added to an edge's rest length, since nobody sees a tiny edge grow
TORN = 5.0  # the factor by which an edge has grown
OPENINGS = ("jaw", "lip", "lid")  # roles of bones whose borders are meant to open
LEAST_WORN = 0.4  # the share of a garment that lies on the skin; a limb that is only set into a body has less
WORN = 0.03  # the largest gap between clothes and skin
SHOWING = 0.008  # how far the skin has come through
LEAST_SHOWING_AREA = 0.002
UNLIKE = 0.2  # the weight by which clothes differ from the skin that comes through them
MOST_FINDINGS = 3  # of each kind: the worst


def distinct_poses(matrices: Array, survey: Survey) -> Array:
    """The indices of some of the (poses, bones, 3, 4) matrices, each as unlike the others at the joints as can be."""
    rig = survey.rig
    above = matrices[:, np.where(rig.parents >= 0, rig.parents, np.arange(len(rig)))]
    bends = np.einsum("pbji,pbjk->pbik", above[..., :3], matrices[..., :3]).reshape(len(matrices), -1)
    gaps, chosen = norm(bends - np.tile(np.eye(3).ravel(), len(rig))) + 1e-6, list[int]()
    while len(chosen) < MOST_POSES and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, norm(bends - bends[chosen[-1]]))
    return np.array(chosen)


def find_stretch(survey: Survey, matrices: Array, checked: Array) -> list[Finding]:
    """The bones at whose borders the edges of the `checked` vertices grow most."""
    weights, mesh = survey.weights, survey.mesh
    leaders = leading_bones(weights)[mesh.point_vertices]
    # A blend is steepest where the lead changes hands.
    corners = leaders[mesh.triangles]
    edges = edges_of(mesh.triangles[(corners[:, 0] != corners[:, 1]) | (corners[:, 0] != corners[:, 2])])
    usable = (checked & (weights.totals > 0))[mesh.point_vertices] & ~named(survey.rig.names, *OPENINGS)[leaders]
    edges = edges[all_in(edges, usable)]
    if not len(edges := edges[:: len(edges) // MOST_PROBES + 1]):
        return []
    rest, vertices = mesh.points[edges.ravel()], mesh.point_vertices[edges]
    lengths, growth = norm(rest[::2] - rest[1::2]) + SLACK, []
    for pose in matrices:
        posed = _deform(rest, weights[vertices.ravel()], pose)
        scales = norm(pose[..., :3].transpose(0, 2, 1)).max(1)[leaders[edges]].max(1)  # a scaled bone tears nothing
        growth.append((norm(posed[::2] - posed[1::2]) + SLACK) / (lengths * np.maximum(scales, 1)))
    worst, poses = np.max(growth, axis=0), np.argmax(growth, axis=0)
    depths = survey.rig.is_ancestor.sum(1)[leaders[edges]]
    bones = np.take_along_axis(leaders[edges], depths.argmax(1)[:, None], 1)[:, 0]
    clusters = survey.vertex_clusters[vertices]
    return _worst_by_bone(survey, "STRETCH", worst > TORN, bones, clusters, worst, poses)


def find_showing_skin(survey: Survey, matrices: Array, checked: Array) -> list[Finding]:
    """The places where a part that lies over another at rest sinks beneath it."""
    points, weights, depths = survey.points, survey.weights[survey.seeds], survey.distances.min(1)
    usable = checked[survey.seeds] & (weights.totals > 0)
    skin = survey.triangles[all_in(survey.triangles, usable)]
    if not (len(skin) and survey.parts.any()):
        return []
    hits, gaps = kernels.closest_points(points, skin, points, WORN, (survey.parts, survey.parts))
    heights = dot(points - hits.interpolate(points), unit(area_normals(points, hits.corners)))
    # Clothes lie squarely above the skin, and further from the bones.
    worn = usable & np.isfinite(gaps) & (np.abs(heights) > 0.9 * gaps) & (depths - hits.interpolate(depths) > gaps / 2)
    worn &= mean_by(survey.parts, worn, survey.areas, survey.parts.max() + 1)[survey.parts] > LEAST_WORN
    worn &= ~on_one_bone(survey.parts, weights)  # hard parts slide over the skin and each other by design
    if not len(rows := np.flatnonzero(worn)):
        return []
    step = len(rows) // MOST_PROBES + 1
    rows = rows[::step]
    hits, sinking = hits.of(rows), []
    for pose in matrices:
        posed = _deform(points, weights, pose)
        normals = np.sign(heights[rows])[:, None] * unit(area_normals(posed, hits.corners))
        offsets = hits.interpolate(posed) - posed[rows]
        sunk = dot(offsets, normals)
        sinking.append(sunk * (norm(offsets) < 2 * sunk + WORN))  # cloth that has slid far off is over other skin
    worst, poses = np.max(sinking, axis=0), np.argmax(sinking, axis=0)
    beneath = weights.mixed(*hits)
    # Where the weights agree, the joint itself has folded the two layers, and no other weights would do better.
    showing = (worst > SHOWING) & (difference(weights[rows], beneath) > UNLIKE)
    bones = beneath.bones[:, 0]
    showing &= step * sum_by(bones, survey.areas[rows] * showing, len(survey.rig))[bones] > LEAST_SHOWING_AREA
    return _worst_by_bone(survey, "SHOWING", showing, bones, rows[:, None], worst, poses)


def _deform(points: Array, weights: Influences, matrices: Array) -> Array:
    blended = np.einsum("nk,nkj->nj", weights.weights, matrices.reshape(-1, 12).take(weights.bones, 0))
    return apply(blended.reshape(-1, 3, 4), points)


def _worst_by_bone(
    survey: Survey, kind: str, faulty: Array, bones: Array, clusters: Array, figures: Array, poses: Array
) -> list[Finding]:
    """Each finding also holds the clusters around its faults, to give the fix some room."""
    ranked = np.flatnonzero(faulty)[np.argsort(-figures[faulty])]
    findings = []
    for worst in ranked[np.sort(np.unique(bones[ranked], return_index=True)[1])[:MOST_FINDINGS]]:
        around = np.unique(clusters[faulty & (bones == bones[worst])])
        for _ in range(2):
            around = np.union1d(around, survey.edges[np.isin(survey.edges, around).any(1)])
        bone = (int(bones[worst]),)
        findings.append(Finding(kind, survey.vertices_of(around), bone, float(figures[worst]), int(poses[worst])))
    return findings
