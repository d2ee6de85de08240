"""A gown or a long coat must keep both legs covered in a stride, and stay smooth with four influences."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.figures import Figure
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.purposes import branches_named
from ..skeleton.roles import named
from .influences import Influences
from .transfer import Layer

LEAST_CONTACT = 0.08  # with the legs, although the cloth hangs free of them
AROUND, IN_SIGHT = 0.5, 0.15  # of a thigh's rays, which is more than a cape stops, and of a shin's


@dataclass(frozen=True)
class Gowns:
    layer: Layer
    points: Array  # a mask of the layer's
    parents: Array
    legs: Array  # a mask of the bones from the thighs down
    shins: Array  # from the shins down
    feet: Array

    def least_contact(self, skin_weights: Influences) -> Array:
        over_legs = skin_weights.mixed(*self.layer.hits).only(self.legs & ~self.feet).totals
        return LEAST_CONTACT * self.points * over_legs

    def simplified(self, weights: Influences) -> Influences:
        """The feet leave the hem. Where the hips and the shins meet, equal shares of both go to the thighs."""
        weights = weights.towards(weights.renumbered(folded_into_parents(self.parents, self.feet)), self.points)
        hips, shins = weights.only(~self.legs), weights.only(self.shins)
        shared = self.points * np.minimum(hips.totals, shins.totals)
        from_hips, from_shins = ((shared / np.maximum(each.totals, 1e-9))[:, None] for each in (hips, shins))
        kept = weights.scaled(1 - from_hips * ~self.legs[weights.bones] - from_shins * self.shins[weights.bones])
        return kept + shins.scaled(2 * from_shins).renumbered(folded_into_parents(self.parents, self.shins))


def find_gowns(layer: Layer, figure: Figure, estimate: Influences) -> Gowns | None:
    mesh, rig, rays = figure.mesh, figure.rig, figure.enclosures
    legs = branches_named(rig, "thigh") & figure.body_bones
    knees = legs & named(rig.names, "shin", "leg") & ~named(rig.names, "thigh")
    shins, feet = legs & rig.is_ancestor[:, knees].any(1), legs & branches_named(rig, "foot")
    held, parts = (rays.met > IN_SIGHT) & (shins & ~shins[rig.parents])[rays.bones], mesh.parts[layer.rows]
    held &= np.isin(rays.parts, rays.parts[(rays.met > AROUND) & (legs & ~shins)[rays.bones]])
    points = np.zeros(len(parts), bool)
    for part in np.intersect1d(np.flatnonzero(np.bincount(rays.parts, held) > 1), parts):
        # Trousers hold both shins too, but have cloth between them.
        ends = (rig.heads + rig.tails)[rays.bones[held & (rays.parts == part)][:2]] / 2
        faces = mesh.faces_of(np.arange(mesh.part_count) == part)
        points[parts == part] = kernels.cast_rays(mesh.points, faces, ends[:1], ends[1:] - ends[:1])[0][0] < 0
    points &= estimate.only(branches_named(rig, "upperarm")).totals < 0.5  # a robe's sleeve may hang beside a thigh
    return Gowns(layer, points, rig.parents, legs, shins, feet) if points.any() else None
