"""A tongue with bones of its own bends along them. It takes nothing from the palate or the teeth that it touches."""

import numpy as np

from ..geometry.arrays import Array, mask_of
from ..geometry.figures import Figure
from ..skeleton.rig import nearest_kept
from ..skeleton.roles import INNER_ROLES, named
from .influences import Influences
from .rules import keep_to_bones

NEAREST = 0.3  # the share of the tongue bones' rays that meet it before anything else


def find_tongues(figure: Figure) -> Array:
    """A mask of the accessory that the tongue bones run through, if any."""
    rays, bones = figure.enclosures, named(figure.rig.names, "tongue") & figure.live_bones
    met_first = np.bincount(rays.parts, rays.first * bones[rays.bones], figure.mesh.part_count)
    return (met_first > NEAREST * bones.sum()) & (met_first == met_first.max()) & ~figure.body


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
