"""Faults that show in the rest pose: weight on far bones, bones that carry nothing, and hard parts that bend."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by, norm, sum_by
from ..geometry.meshes import all_in
from ..geometry.surface import edges_of
from ..skeleton.rig import Rig
from ..skeleton.roles import named
from ..skeleton.vocabulary import ROLES
from ..weights.comparison import ONE_BONE
from .survey import PRESENT, Finding, Survey

# Lengths are in a space where the character is 2 across.
NEIGHBOURLY = 0.3  # the most skeleton that may lie between two bones that blend
ROOT_BONUS = 6.0
SAME_JOINT = 0.04
ASTRAY = 0.2  # how much further than twice the nearest bone a patch's own bone may be
TOUCHING = 0.03
LEAST_DRAG = 0.08  # weight times distance from the bone, at which it visibly drags the skin
PLAIN_WEIGHT = 0.5  # a weight that is visible at any distance
HELPERS = ("root", "control", "end", "socket", "twist", "helper")  # roles that need carry nothing
CLEARLY_NEAREST = 0.9  # of the distance to the nearest bone that does carry something
IDLE_AREA = 0.5  # times the square of a bone's length: the least skin that it should have had
HARD = ("eye", "teeth", "socket")  # roles of bones that move solid things
LARGEST_HARD_PART = 0.35
LARGEST_BLOB = 0.2  # where no name says that the part is solid
MAIN_SHARE = 0.6  # of such a part's weight, on one bone
SLENDER = 3.0  # the ratio of length to width beyond which a part may be a strap or a strand
HINGED = 0.7  # the share of a gum that is wholly on one bone or the other
BEND = 0.25  # the weight that moves from one side of a part to the other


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
    astray = _cut_off(survey, cells, patches) | _far_off(survey, clusters, bones, patches)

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


def _cut_off(survey: Survey, cells: Array, patches: Array) -> Array:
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

    # A bone's home is the patch that hugs it. Bones whose homes meet are neighbours, whatever the hierarchy says.
    is_home = _largest_of(
        patch_bones, np.bincount(patches, areas / (survey.distances[clusters, bones] + TOUCHING) ** 4)
    )
    neighbours = _skeleton_gaps(survey.rig) < NEIGHBOURLY
    a, b = patch_bones[meetings[all_in(meetings, is_home)]].T
    neighbours[a, b] = neighbours[b, a] = True
    groups = kernels.components(count, meetings[neighbours[tuple(patch_bones[meetings].T)]])
    group_parts = np.zeros(groups.max() + 1, int)
    group_parts[groups[patches]] = survey.parts[clusters]
    # Hair and cloth hang from their top, so the weights there count for more.
    tops = np.full(len(group_parts), -np.inf)
    np.maximum.at(tops, groups[patches], survey.points[clusters, 2])
    sizes = np.bincount(groups, patch_areas) * np.where(_largest_of(group_parts, tops), ROOT_BONUS, 1)
    sound = _largest_of(group_parts, sizes) | (np.bincount(groups, is_home) > 0)
    return ~sound[groups[patches]]


def _far_off(survey: Survey, clusters: Array, bones: Array, patches: Array) -> Array:
    """For each cell, whether its patch nowhere comes near its bone, nor touches another patch that does."""
    nearest = survey.distances[:, survey.carries.any(0)].min(1)
    near = survey.distances[clusters, bones] < 2 * nearest[clusters] + ASTRAY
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


def _largest_of(groups: Array, sizes: Array) -> Array:
    """A mask of the largest item in each group."""
    order, largest = np.argsort(sizes, kind="stable"), np.zeros(groups.max() + 1, int)
    largest[groups[order]] = order
    return largest[groups] == np.arange(len(groups))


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


def find_idle_bones(survey: Survey) -> list[Finding]:
    """Chains of deform bones that carry nothing, though some skin is plainly theirs. The finding holds that skin."""
    rig, busy = survey.rig, survey.carries.any(0)
    idle = ~busy & ~named(rig.names, *HELPERS) & (rig.parents >= 0)
    weighted = survey.carries.any(1)
    if not (idle.any() and busy.any()):
        return []
    distances = np.where(idle, survey.distances, np.inf)
    owners = distances.argmin(1)
    theirs = weighted & (distances.min(1) < CLEARLY_NEAREST * survey.distances[:, busy].min(1))
    areas = np.bincount(owners[theirs], survey.areas[theirs], len(rig))
    linked = np.flatnonzero(idle & idle[rig.parents])
    chains = kernels.components(len(rig), np.column_stack([linked, rig.parents[linked]]))
    wanting = idle & (areas > IDLE_AREA * norm(rig.tails - rig.heads) ** 2) & (areas > 4 * survey.areas.min())
    # An importer's end bones only mark where a chain stops: they go straight on from their parent's tail.
    is_leaf = ~mask_of(rig.parents, len(rig))
    wanting &= ~(is_leaf & (norm(rig.heads - rig.tails[rig.parents]) < SAME_JOINT / 4) & ~named(rig.names, *ROLES))
    wanting &= ~(is_leaf & named(rig.names, "hand")[rig.parents] & ~named(rig.names, "finger", "thumb"))  # a socket
    return [
        Finding(
            "IDLE",
            survey.vertices_of(np.flatnonzero(theirs & (chains[owners] == chain))),
            tuple(np.flatnonzero(chains == chain).tolist()),
            float(areas[chains == chain].sum()),
        )
        for chain in np.unique(chains[wanting])
    ]


def find_bent_parts(survey: Survey, hard_vertices: Array) -> list[Finding]:
    """Loose parts that look solid, and whose weights differ from place to place.

    A part looks solid if its mesh's name or its main bone's says so (`hard_vertices`), or if it is closed and stocky.
    """
    rig, parts, points = survey.rig, survey.parts, survey.points
    count, table = int(parts.max()) + 1, survey.weights[survey.seeds].dense(len(rig))
    used = np.flatnonzero(table.any(0))
    if count == 1 or not len(used):
        return []
    weighted = table.any(1)
    means = mean_by(parts, table[:, used], survey.areas * weighted, count)
    bends = np.zeros(count)
    np.maximum.at(bends, parts, weighted * np.abs(table[:, used] - means[parts]).sum(1) / 2)
    offsets = points - mean_by(parts, points, survey.areas, count)[parts]
    spreads = mean_by(parts, offsets[:, :, None] * offsets[:, None, :], survey.areas, count)
    thickness, width, length = np.sqrt(12 * np.maximum(np.linalg.eigvalsh(spreads), 1e-12)).T
    leaders = used[means.argmax(1)]
    hard = named(rig.names, *HARD)[leaders] & (means.max(1) > 0.5) | (
        sum_by(parts, hard_vertices[survey.seeds], count) > 0
    )
    bent = (bends > BEND) & (length < LARGEST_HARD_PART) & (length < SLENDER * width)
    # A gum that joins the two rows of teeth is hinged between them.
    firm = mean_by(parts, table.max(1) > ONE_BONE, survey.areas, count) > HINGED
    bent &= ~(firm & (means[:, named(rig.names, "jaw", "teeth")[used]].sum(1) > BEND))
    for part in np.flatnonzero(bent & ~hard):
        stocky = length[part] < min(LARGEST_BLOB, SLENDER * thickness[part]) and means[part].max() > MAIN_SHARE
        bent[part] = stocky and _is_solid(survey, parts == part, used[means[part] > PRESENT])
    return [
        Finding("BENT", survey.vertices_of(np.flatnonzero((bent & (leaders == bone))[parts])), (bone,))
        for bone in np.unique(leaders[bent]).tolist()
    ]


def _is_solid(survey: Survey, clusters: Array, bones: Array) -> bool:
    """Whether a part is closed and holds none of its bones. One that does, as a hand or a foot, is meant to bend."""
    mesh, rig = survey.mesh, survey.rig
    triangles = mesh.triangles[clusters[survey.vertex_clusters[mesh.point_vertices]][mesh.triangles[:, 0]]]
    if 2 * len(edges_of(triangles)) > 3 * len(triangles):
        return False
    probes = np.linspace(rig.heads[bones], rig.tails[bones], 5).reshape(-1, 3)
    oriented, _ = kernels.orient(len(mesh.points), triangles)
    return bool((np.abs(kernels.winding_numbers(mesh.points, oriented, probes)) < 0.5).all())
