"""Weight on bones that have no business there, as a slip of the brush leaves."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, largest_of, mask_of, mean_by, norm, reduce_by
from ..geometry.meshes import all_in
from ..skeleton.rig import Rig
from ..skeleton.roles import FACE_ROLES, named
from ..weights.comparison import leading_bones
from .survey import PRESENT, SAME_JOINT, Finding, Survey

# Lengths are in a space where the character is 2 across.
NEIGHBOURLY = 0.3  # the most skeleton that may lie between two bones that blend
ROOT_BONUS = 6.0
ASTRAY = 0.2  # how much further than twice the nearest bone a patch's own bone may be
TOUCHING = 0.03
LEAST_DRAG = 0.08  # weight times distance from the bone, at which it visibly drags the skin
PLAIN_WEIGHT = 0.5  # a weight that is visible at any distance
FURTHER = 1.5  # an island's distance from its own bone, over that from the nearest
ENCIRCLED = 0.75  # of its shore


def find_strays(survey: Survey, meshes: Array) -> list[Finding]:
    """Patches of a bone's weight that are far from it, or that blend with bones far off along the skeleton.

    `meshes` numbers each vertex's mesh. Bones that stray onto the same vertices of a mesh are one finding.
    """
    clusters, bones = np.nonzero(survey.carries)
    if not len(bones):
        return []
    cells = np.full(survey.carries.shape, -1, np.int32)
    cells[clusters, bones] = np.arange(len(bones))
    first, second = survey.edges.T
    edges, shared = np.nonzero(survey.carries[first] & survey.carries[second])
    links = np.column_stack([cells[first[edges], shared], cells[second[edges], shared]])
    patches = kernels.components(len(bones), links)
    # A bone's home is the patch that hugs it.
    closeness = np.bincount(patches, survey.areas[clusters] / (survey.distances[clusters, bones] + TOUCHING) ** 4)
    is_home = largest_of(reduce_by(np.minimum, patches, bones), closeness)
    astray = _cut_off(survey, cells, patches, is_home) | _far_off(survey, clusters, bones, patches)
    astray |= _islands(survey, cells, patches, is_home)

    stray = np.zeros_like(survey.carries)
    stray[clusters[astray], bones[astray]] = True
    rows = survey.vertices_of(np.flatnonzero(stray.any(1)))
    weights = survey.weights[rows]
    weights = weights.scaled(stray[survey.vertex_clusters[rows, None], weights.bones])
    drags = weights.weights * survey.distances[survey.vertex_clusters[rows, None], weights.bones]
    visible = (drags >= LEAST_DRAG) | (weights.weights >= PLAIN_WEIGHT)
    places, slots = np.nonzero(weights.weights > PRESENT / 5)
    if not visible.any():
        return []
    count, shares = len(survey.rig), weights.weights[places, slots]
    keys, nodes = np.unique(meshes[rows[places]] * count + weights.bones[places, slots], return_inverse=True)
    together = np.column_stack([nodes[1:], nodes[:-1]])[places[1:] == places[:-1]]
    groups, totals = kernels.components(len(keys), together), np.bincount(nodes, shares)
    findings = []
    for group in np.unique(groups[nodes[visible[places, slots]]]):
        heaviest_first = keys[groups == group][np.argsort(-totals[groups == group])] % count
        findings.append(
            Finding("STRAY", np.unique(rows[places[groups[nodes] == group]]), tuple(heaviest_first.tolist()))
        )
    return findings


def _cut_off(survey: Survey, cells: Array, patches: Array, is_home: Array) -> Array:
    """For each cell, whether no chain of neighbouring bones leads over its part to the part's main weights."""
    clusters, bones = np.nonzero(survey.carries)
    count, areas = int(patches.max()) + 1, survey.areas[clusters]
    patch_bones, patch_areas = np.zeros(count, int), np.bincount(patches, areas)
    patch_bones[patches] = bones
    # Patches meet where they share a cluster, or lie at the two ends of an edge.
    table = np.sort(np.where(cells >= 0, patches[cells], -1), axis=1)[:, -int(survey.carries.sum(1).max()) :]
    first, second = np.vstack([survey.edges, np.tile(np.arange(len(cells))[:, None], 2)]).T
    ends = np.broadcast_arrays(table[first, :, None], table[second, None, :])
    keys = np.unique((ends[0].astype(np.int64) * count + ends[1])[(ends[0] >= 0) & (ends[1] >= 0)])
    meetings = np.column_stack([keys // count, keys % count])

    # Bones whose homes meet are neighbours, whatever the hierarchy says.
    neighbours = _skeleton_gaps(survey.rig) < NEIGHBOURLY
    a, b = patch_bones[meetings[all_in(meetings, is_home)]].T
    neighbours[a, b] = neighbours[b, a] = True
    groups = kernels.components(count, meetings[neighbours[tuple(patch_bones[meetings].T)]])
    group_parts = np.zeros(groups.max() + 1, int)
    group_parts[groups[patches]] = survey.parts[clusters]
    # Hair and cloth hang from their top, so the weights there count for more.
    tops = np.full(len(group_parts), -np.inf)
    np.maximum.at(tops, groups[patches], survey.points[clusters, 2])
    sizes = np.bincount(groups, patch_areas) * np.where(largest_of(group_parts, tops), ROOT_BONUS, 1)
    sound = largest_of(group_parts, sizes) | (np.bincount(groups, is_home) > 0)
    return ~sound[groups[patches]]


def _islands(survey: Survey, cells: Array, patches: Array, is_home: Array) -> Array:
    """For each cell, whether its patch is a firm one away from home, amid the skin of nearer bones that are no kin.

    The next finger and the other thigh are neighbours, but only where their own skin meets.
    """
    (clusters, bones), weights, count = np.nonzero(survey.carries), survey.weights, len(is_home)
    firm = cells[survey.vertex_clusters, leading_bones(weights)][weights.weights.max(1) >= PLAIN_WEIGHT]
    further = survey.distances[clusters, bones] > FURTHER * survey.nearest[clusters]
    # A face's bones lie in its skin, so one that is close by can still be several times as far as the nearest.
    further &= ~named(survey.rig.names, *FACE_ROLES)[bones] | (survey.distances[clusters, bones] > TOUCHING)
    places = survey.parts[clusters] * len(survey.rig) + bones
    suspects = ~is_home & mask_of(patches[firm], count) & (mean_by(patches, further, np.ones(len(bones)), count) > 0.5)
    suspects = suspects[patches] & np.isin(places, places[is_home[patches]])

    inner, outer = np.vstack([survey.edges, survey.edges[:, ::-1]]).T
    edges, own = np.nonzero(np.append(suspects, False)[cells][inner] & ~survey.carries[outer])
    strangers = ~_in_line(survey.rig, own, leading_bones(weights[survey.seeds[outer[edges]]]))
    return (mean_by(patches[cells[inner[edges], own]], strangers, np.ones(len(own)), count) > ENCIRCLED)[patches]


def _in_line(rig: Rig, ones: Array, others: Array) -> Array:
    """For pairs of bones, whether one is the other's parent or grandparent."""
    depths = rig.is_ancestor.sum(1)
    return (rig.is_ancestor[ones, others] | rig.is_ancestor[others, ones]) & (abs(depths[ones] - depths[others]) <= 2)


def _far_off(survey: Survey, clusters: Array, bones: Array, patches: Array) -> Array:
    """For each cell, whether its patch nowhere comes near its bone, nor touches another patch that does."""
    near = survey.distances[clusters, bones] < 2 * survey.nearest[clusters] + ASTRAY
    far = np.bincount(patches, near)[patches] == 0
    for bone in np.unique(bones[far]):
        # Beads at the end of a braid, or the blade of a sword, hang on the bone by way of other parts.
        own = np.flatnonzero(bones == bone)
        _, labels = np.unique(patches[own], return_inverse=True)
        beside = kernels.radius_neighbours(survey.points[clusters[own]], TOUCHING, 12)
        rows, slots = np.nonzero(beside >= 0)
        groups = kernels.components(int(labels.max()) + 1, labels[np.column_stack([rows, beside[rows, slots]])])[labels]
        far[own] = np.bincount(groups, near[own])[groups] == 0
    return far


def _skeleton_gaps(rig: Rig) -> Array:
    """(bones, bones): the length of skeleton between each two, through parents and through shared joints."""
    count, middles, lengths = len(rig), (rig.heads + rig.tails) / 2, norm(rig.tails - rig.heads)
    to_heads = kernels.segment_distances(rig.heads, rig.spans, rig.span_bones)
    joined = to_heads < SAME_JOINT
    joined[np.arange(count), np.where(rig.parents >= 0, rig.parents, np.arange(count))] = True
    children, parents = np.nonzero(joined)
    costs = lengths[children] / 2 + norm(rig.heads[children] - middles[parents])
    seeds = np.tile(np.arange(count)[:, None], 2)
    paths = kernels.shortest_paths(
        count, np.column_stack([children, parents]), costs, seeds, 0 * lengths, (count, count)
    )
    siblings = (rig.parents[:, None] == rig.parents) & (rig.parents >= 0)
    return np.where(joined | joined.T | siblings, 0, paths - (lengths[:, None] + lengths) / 2)
