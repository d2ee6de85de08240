"""A tongue with bones of its own bends along them. It takes nothing from the palate or the teeth that it touches."""

import numpy as np

from ..geometry.arrays import Array, mask_of, norm
from ..geometry.figures import Figure
from ..skeleton.hierarchy import nearest_kept
from ..skeleton.roles import INNER_ROLES, named
from .influences import Influences
from .rules import keep_to_bones

NEAREST = 0.3  # the share of the tongue bones' rays that meet it before anything else
WITHIN = 0.8  # and the share that start inside a second tongue; about half do in the gums
INSIDE = 0.6  # with under this share inside it, its shape must tell
FLAT, ALIKE = 0.42, 0.12  # of its first spread: its third, and how little a twin's differ
LARGER = 1.15  # the most by which that one is


def find_tongues(figure: Figure) -> Array:
    """A mask of the accessories that the tongue bones run through. A file may have two, one within the other."""
    rays, bones = figure.enclosures, named(figure.rig.names, "tongue") & figure.live_bones
    met_first, within = (
        np.bincount(rays.parts, shares * bones[rays.bones], figure.mesh.part_count) / max(bones.sum(), 1)
        for shares in (rays.first, rays.odd)
    )
    nearest = (met_first > NEAREST) & (met_first == met_first.max()) & ~figure.body
    if nearest.any() and within[part := int(nearest.argmax())] < INSIDE and _like_teeth(figure, part):
        return np.zeros_like(nearest)
    extents = figure.mesh.extents_by_part
    return nearest | (within > WITHIN) & (extents < LARGER * extents[nearest].sum()) & ~figure.body


def _like_teeth(figure: Figure, part: int) -> bool:
    """With no tongue in the mouth, its bones lie among the gums, which are tall, or in a row that has a twin."""
    mesh = figure.mesh
    spreads, beside = mesh.spreads_by_part[0], norm(mesh.centres_by_part - mesh.centres_by_part[part])
    alike = (np.abs(spreads - spreads[part]) < ALIKE * spreads[part, 0]).all(1) & (beside < 2 * spreads[part, 0])
    return bool(spreads[part, 2] > FLAT * spreads[part, 0] or (alike & (beside > spreads[part, 2])).any())


def set_tongues(figure: Figure, weights: Influences, eligible: Array) -> tuple[Influences, Array]:
    """The new weights, and a mask of the tongues' points. `eligible` is a mask of the parts."""
    mesh, rig = figure.mesh, figure.rig
    chosen = (find_tongues(figure) & eligible)[mesh.parts]
    if not len(rows := np.flatnonzero(chosen)):
        return weights, chosen
    own = named(rig.names, "tongue")
    roots = nearest_kept(rig.parents, ~named(rig.names, *INNER_ROLES))[own]
    bones = own | mask_of(roots, len(rig))
    kept = keep_to_bones(rig, weights[rows], mesh.points[rows], bones & figure.live_bones)
    return weights.replaced(rows, kept), chosen
