"""Quills, feathers, a mane or a dorsal fin grow out of the skin, and must not come loose where they are rooted."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, reduce_by
from ..geometry.figures import Figure
from ..geometry.welding import WeldedMesh
from ..skeleton.purposes import branches_named
from ..skeleton.roles import named
from .comparison import difference
from .influences import Influences
from .transfer import lay_over, sewn_on

ROOTED, DEEPEST = 0.003, 0.04  # a root's gap above the skin, and below it
CROWD, LARGEST, STANDING = 36, 0.4, 0.35  # the least number of quills, one's extent, and its height over that
THIN = 0.4  # its third spread over its first
LEAST_CREST, FLAT, NARROW = 0.4, 0.11, 0.4  # its extent, and its third and second spreads over its first
LEAST_HEIGHT = 0.04
STRETCHES = 6  # of a crest's length, all of which have roots
ASTRAY = 0.2  # the weight by which a root differs from its skin


def root_growths(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """One spike may be a stud on a single bone, but a coat of them goes with the skin. So does a crest."""
    mesh, extents = figure.mesh, figure.mesh.extents_by_part
    eligible = eligible & (figure.stiffness <= 0) & (not figure.segmented)
    first, second, third = mesh.spreads_by_part[0].T
    crests = eligible & (extents > LEAST_CREST) & (third < FLAT * first) & (second < NARROW * first)
    quills = _copies(mesh, eligible & (extents < LARGEST) & (third < THIN * first))
    if not (crests | quills).any():
        return weights
    own_bones, head = ~figure.body_bones | named(figure.rig.names, "jaw"), branches_named(figure.rig, "head")
    crests &= figure.part_shares(weights, own_bones) < ASTRAY
    quills &= figure.part_shares(weights, own_bones | head) < ASTRAY
    if not len(rows := np.flatnonzero((crests | quills)[mesh.parts])):
        return weights
    parts, points, count = mesh.parts[rows], mesh.points[rows], mesh.part_count
    hits, gaps = kernels.closest_points(mesh.points, figure.skin_faces, points, STANDING * LARGEST)
    sunk = figure.rig.distances_to(points) < figure.rig.distances_to(hits.interpolate(mesh.points))
    roots = (gaps < ROOTED) | sunk & (gaps < DEEPEST)
    standing = mask_of(parts[~roots & (gaps > np.where(crests, LEAST_HEIGHT, STANDING * extents)[parts])], count)
    quills &= standing & mask_of(parts[roots], count)
    crests &= standing & _rooted_all_along(figure, rows, roots)
    skin = weights.mixed(*hits)
    columns = np.column_stack([difference(weights[rows], skin), skin.only(head).totals])
    astray, on_head = mean_by(parts, columns, roots, count).T > ASTRAY
    grown = (crests | _copies(mesh, quills & ~on_head)) & astray
    if not (layer := lay_over(mesh, grown[mesh.parts], figure.on_body)):
        return weights
    return weights.replaced(layer.rows, sewn_on(layer, weights, roots[grown[parts]], np.zeros(len(layer.rows))))


def _copies(mesh: WeldedMesh, chosen: Array) -> Array:
    """Of the parts of a mask, those that have as many points as a crowd of the others."""
    sizes = np.bincount(mesh.parts)
    return chosen & (np.bincount(sizes, chosen)[sizes] >= CROWD)


def _rooted_all_along(figure: Figure, rows: Array, roots: Array) -> Array:
    """A mask of the parts. A lock of hair touches the back too, but only here and there."""
    mesh = figure.mesh
    parts, owners = np.unique(mesh.parts[rows], return_inverse=True)
    along = dot(mesh.points[rows], mesh.spreads_by_part[1][mesh.parts[rows]])
    low, high = (reduce_by(extreme, owners, along)[owners] for extreme in (np.minimum, np.maximum))
    stretches = owners * STRETCHES + ((along - low) / (high - low + 1e-6) * STRETCHES).astype(int)
    return mask_of(
        parts[mask_of(stretches[roots], len(parts) * STRETCHES).reshape(-1, STRETCHES).all(1)], mesh.part_count
    )
