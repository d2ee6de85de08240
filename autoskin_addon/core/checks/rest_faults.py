"""Faults that show in the rest pose: bones that carry nothing and hard parts that bend."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by, norm, sum_by
from ..geometry.surface import edges_of
from ..skeleton.roles import named
from ..skeleton.vocabulary import ROLES
from ..weights.comparison import ONE_BONE
from .survey import PRESENT, SAME_JOINT, Finding, Survey

# Lengths are in a space where the character is 2 across.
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


def find_idle_bones(survey: Survey) -> list[Finding]:
    """Chains of deform bones that carry nothing, though some skin is plainly theirs. The finding holds that skin."""
    rig, busy = survey.rig, survey.carries.any(0)
    idle = ~busy & ~named(rig.names, *HELPERS) & (rig.parents >= 0)
    weighted = survey.carries.any(1)
    if not (idle.any() and busy.any()):
        return []
    distances = np.where(idle, survey.distances, np.inf)
    owners = distances.argmin(1)
    theirs = weighted & (distances.min(1) < CLEARLY_NEAREST * survey.nearest)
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
