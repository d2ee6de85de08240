"""A creature's teeth are set one by one in its skin. They interlock, so only the thick end tells in which jaw."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mean_by, norm, reduce_by
from ..geometry.figures import Figure
from ..geometry.meshes import all_in
from ..geometry.welding import WeldedMesh
from ..skeleton.roles import named
from .influences import Influences

LARGEST = 1.5  # its extent, in spreads of the jaw's skin
POINTED = 0.75  # its thin half's width over its thick half's
ROOTED = 0.5  # of its extent, from its thick end to the skin
CLEAR = 0.6  # the least that its side has of the skin there


def find_fangs(figure: Figure, weights: Influences, eligible: Array, chin: Array, jaw: int, skull: int) -> Array:
    """For each part 0 if it is set in the jaw's skin, 1 if in the skin facing that, and else -1."""
    mesh, rig, sides = figure.mesh, figure.rig, np.full(figure.mesh.part_count, -1)
    extents, spread = mesh.extents_by_part, np.sqrt(np.var(mesh.points[chin], axis=0).sum())
    fangs = eligible & (extents < LARGEST * spread) & (figure.part_shares(weights, ~figure.body_bones) < 0.5)
    chin_faces = mesh.triangles[all_in(mesh.triangles, chin)]
    gaps = kernels.closest_points(mesh.points, chin_faces, mesh.centres_by_part[fangs], spread)[1]
    fangs[fangs] = gaps < 2 * extents[fangs]
    if not fangs.any():
        return sides
    roots, pointed = _thick_ends(mesh, fangs)
    beneath, gaps = figure.nearest_skin(weights, roots)
    # Skin that a lip's bone moves takes its tooth along by itself.
    firm = rig.is_ancestor[:, skull] & ~named(rig.names, "lip", "face")
    below, above = (beneath.only(firm & (rig.is_ancestor[:, jaw] == side)).totals for side in (True, False))
    sure = pointed & (gaps < ROOTED * extents[fangs]) & (np.maximum(below, above) > CLEAR)
    sides[fangs] = np.where(sure, above > below, -1)
    return sides


def _thick_ends(mesh: WeldedMesh, chosen: Array) -> tuple[Array, Array]:
    """For the parts of a mask, the middles of those ends, and whether the other end is much thinner."""
    rows = np.flatnonzero(chosen[mesh.parts])
    parts, count = np.unique(mesh.parts[rows], return_inverse=True)[1], int(chosen.sum())
    centres, axes = mesh.centres_by_part[chosen], mesh.spreads_by_part[1][chosen]
    offsets = mesh.points[rows] - centres[parts]
    along = dot(offsets, axes[parts])
    ends = np.column_stack([reduce_by(extreme, parts, along) for extreme in (np.minimum, np.maximum)])
    halves = 2 * parts + (along > ends.mean(1)[parts])
    widths = mean_by(halves, norm(offsets - along[:, None] * axes[parts]), np.ones(len(rows)), 2 * count).reshape(-1, 2)
    return centres + axes * ends[np.arange(count), widths.argmax(1), None], widths.min(1) < POINTED * widths.max(1)
