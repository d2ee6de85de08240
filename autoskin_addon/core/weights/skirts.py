"""Skirts, gowns and long coats must keep both legs covered in a stride, and stay smooth with four influences."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.figures import Figure
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.purposes import branches_named
from ..skeleton.rig import Rig
from ..skeleton.roles import named
from .influences import Influences
from .transfer import Layer

LEAST_CONTACT = 0.08  # with the legs, although the cloth hangs free of them
AROUND = 0.5  # of a thigh's rays, which is more than a cape stops
BETWEEN = np.linspace(0.35, 1.5, 6)[:, None]  # in thighs' lengths from the hips: where trousers part the legs


@dataclass(frozen=True)
class Skirts:
    layer: Layer
    points: Array  # a mask of the layer's
    rig: Rig
    legs: Array  # a mask of the bones from the thighs down
    shins: Array  # and from the shins down

    def least_contact(self, skin_weights: Influences) -> Array:
        above_the_feet = self.legs & ~branches_named(self.rig, "foot")
        return LEAST_CONTACT * self.points * skin_weights.mixed(*self.layer.hits).only(above_the_feet).totals

    def simplified(self, weights: Influences) -> Influences:
        """The middle has a share of both legs, and to cut it down to four bones afterwards would crumple it.

        So each leg keeps a thigh and a shin. Where the hips and the shins meet, equal shares go to the thighs.
        """
        parents = self.rig.parents
        hips, shins = weights.only(~self.legs), weights.only(self.shins)
        shared = self.points * np.minimum(hips.totals, shins.totals)
        from_hips, from_shins = ((shared / np.maximum(each.totals, 1e-9))[:, None] for each in (hips, shins))
        kept = weights.scaled(1 - from_hips * ~self.legs[weights.bones] - from_shins * self.shins[weights.bones])
        weights = kept + shins.scaled(2 * from_shins).renumbered(folded_into_parents(parents, self.shins))
        return weights.towards(weights.renumbered(folded_into_parents(parents, self._minor_bones())), self.points)

    def _minor_bones(self) -> Array:
        """A mask of the feet, twist bones and further segments, and of the halves of the pelvis."""
        parents, hips = self.rig.parents, named(self.rig.names, "hips")
        halves = hips & (np.bincount(parents + 1, hips)[parents + 1] > 1)
        return halves | self.legs & self.legs[parents] & (self.shins == self.shins[parents])


def find_skirts(layer: Layer, figure: Figure, estimate: Influences) -> Skirts | None:
    mesh, rig, rays = figure.mesh, figure.rig, figure.enclosures
    legs, parts = branches_named(rig, "thigh") & figure.body_bones, mesh.parts[layer.rows]
    lower = legs & named(rig.names, "shin", "leg") & ~named(rig.names, "thigh", "twist", "helper")
    shins = legs & rig.is_ancestor[:, lower].any(1)
    thighs = np.flatnonzero(legs & ~legs[rig.parents] & rig.is_ancestor[lower].any(0))
    if len(thighs) != 2:
        return None
    hips, knees = rig.heads[thighs], rig.heads[(rig.is_ancestor[:, thighs] & lower[:, None]).argmax(0)]
    starts, ends = (hip + BETWEEN * (knee - hip) for hip, knee in zip(hips, knees, strict=True))
    around = [rays.parts[(rays.met > AROUND) & (rig.is_ancestor[:, thigh] & ~shins)[rays.bones]] for thigh in thighs]
    points = np.zeros(len(parts), bool)
    for part in np.intersect1d(np.intersect1d(around[0], around[1]), parts):
        met, _ = kernels.cast_rays(
            mesh.points, mesh.faces_of(np.arange(mesh.part_count) == part), starts, ends - starts
        )
        points[parts == part] = (met < 0).all()
    points &= estimate.only(branches_named(rig, "upperarm")).totals < 0.5  # a robe's sleeve may hang beside a thigh
    return Skirts(layer, points, rig, legs, shins) if points.any() else None
