"""Where the skin under the clothes is deleted, the clothes are the body. Its pieces must agree where they overlap."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, smoothstep
from ..geometry.figures import Figure
from ..geometry.kernels import Embedding
from ..geometry.meshes import submesh
from ..geometry.proxy import face_outwards
from ..geometry.surface import Surface
from ..skeleton.purposes import branches_named
from ..skeleton.rig import Rig, closest_on_bones
from .comparison import difference
from .influences import TRACE, Influences
from .touch_ups import SKULL

STIFF = 0.85  # of a piece, for one bone: a puppet's segment, which turns within the next
LYING = (0.025, 0.05)  # the gaps over which one piece comes free of another
GRIP, SPREAD = 0.006, 0.03  # the lengths over which a change is smoothed, and fades beyond the overlap
DEEP = 0.2  # this far from its open end, a piece no longer gives way
FOLDED = -0.5  # the cosine between the normals at the ends of an edge across a thick hem
STRANGERS = (0.35, 0.5)  # the mean differences at which two pieces are on different limbs


def match_overlaps(figure: Figure, weights: Influences, pieces: Array) -> Influences:
    """Of the parts of a mask. A piece's weights are worst at its open end, so there it gives way to the other."""
    mesh, count = figure.mesh, len(figure.rig)
    pieces = pieces & (figure.part_table(weights).max(1) < STIFF)
    if np.count_nonzero(pieces * mesh.areas_by_part) < 2:
        return weights
    faces = mesh.full_surface.triangles
    rows, faces = submesh(faces[pieces[mesh.parts[faces[:, 0]]]])
    skin, own = Surface.of(mesh.points[rows], face_outwards(mesh.points[rows], faces, figure.rig.spans)), weights[rows]
    hems = skin.edges[dot(*skin.normals[skin.edges.T]) < FOLDED]
    if not (ends := skin.on_border | mask_of(hems, len(rows))).any():
        return weights
    hits, gaps = _other_layer(skin, figure.rig)
    if np.isinf(gaps).all():
        return weights
    theirs, depths = own.mixed(*hits), np.minimum(skin.distances_from(ends, skin.edge_lengths), DEEP)
    their_depths = hits.interpolate(depths)
    holds = (1 - smoothstep(*LYING, np.minimum(gaps, LYING[1]))) * (np.minimum(depths, their_depths) < DEEP)
    holds *= (their_depths > 1e-4) | (gaps < GRIP)  # past the other's end there is nothing to agree with
    holds *= 1 - smoothstep(*STRANGERS, _mean_over_pairs(skin, hits, difference(own, theirs), holds))
    holds *= 1 - smoothstep(*SKULL, own.only(branches_named(figure.rig, "head")).totals)  # a face ignores its hat
    screening = holds / GRIP**2 + 1 / SPREAD**2
    giving, keeping = (their_depths + GRIP) * (DEEP - depths), (depths + GRIP) * (DEEP - their_depths)
    yielded = giving / np.maximum(giving + keeping, 1e-9) * holds / GRIP**2 / screening
    held = np.flatnonzero(holds)
    differences = (theirs[held].dense(count) - own[held].dense(count)) * yielded[held, None]
    if not len(bones := np.flatnonzero(np.abs(differences).max(0, initial=0) > 0.01)):
        return weights
    changes = np.zeros((len(rows), len(bones)), np.float32)
    changes[held] = differences[:, bones]
    changes = skin.smooth(changes, screening)
    changed = np.flatnonzero(np.abs(changes).max(1) > TRACE)
    table = own[changed].dense(count)
    table[:, bones] += changes[changed]
    return weights.replaced(rows[changed], Influences.from_dense(np.maximum(table, 0)).normalised())


def _other_layer(skin: Surface, rig: Rig) -> tuple[Embedding, Array]:
    """The closest point of another piece that faces the same way. The inner side of thick cloth goes with the outer."""
    signs = np.sign(dot(skin.normals, skin.points - closest_on_bones(skin.points, rig.spans)))
    groups, facings = (skin.parts, skin.parts), skin.normals * signs[:, None]
    return kernels.closest_points(skin.points, skin.triangles, skin.points, LYING[1], groups, facings)


def _mean_over_pairs(skin: Surface, hits: Embedding, values: Array, holds: Array) -> Array:
    """For each point, the mean over all the overlap between its piece and the one that it meets."""
    ones, others = np.sort([skin.parts, skin.parts[hits.corners[:, 0]]], axis=0).astype(np.int64)
    keys, pairs = np.unique(ones * skin.part_count + others, return_inverse=True)
    return mean_by(pairs, values, holds * skin.areas, len(keys))[pairs]
