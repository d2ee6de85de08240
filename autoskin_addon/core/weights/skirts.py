"""Skirts, gowns and long coats must keep both legs covered in a stride, and stay smooth with four influences."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, smoothstep
from ..geometry.figures import Figure
from ..geometry.meshes import cells_within
from ..geometry.surface import Surface
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.purposes import branches_named
from ..skeleton.roles import named
from .influences import Influences
from .transfer import Layer, follow

LEAST_CONTACT = 0.08  # with the legs, although the cloth hangs free of them
AROUND = 0.5  # of a thigh's rays, which is more than a cape stops
BETWEEN = np.linspace(0.35, 1.5, 6)[:, None]  # in thighs' lengths from the hips: where trousers part the legs
BOTH, LOW = 0.1, 0.7  # each leg's weight on cloth that spans them, so many thighs' lengths below the hips
DRAPE = 0.05  # the length over which a skirt with no legs in it is smoothed


@dataclass(frozen=True)
class Legs:
    figure: Figure
    sides: Array  # (2, bones) masks, from each thigh down
    shins: Array  # a mask of the bones from the shins down
    joints: Array  # the two thighs, and in a second row the two shins

    @property
    def hips(self) -> Array:
        return self.figure.rig.heads[self.joints[0]]

    @property
    def knees(self) -> Array:
        return self.figure.rig.heads[self.joints[1]]

    @property
    def trunk(self) -> Array:
        rig = self.figure.rig
        return ~self.bones & (rig.is_ancestor[self.bones].any(0) | named(rig.names, "hips", "spine", "chest"))

    @property
    def bones(self) -> Array:
        return self.sides[0] | self.sides[1]

    def unparted_by(self, parts: Array) -> Array:
        """Of the parts of a mask, those with nothing between the legs."""
        mesh, parts = self.figure.mesh, parts.copy()
        starts, ends = (hip + BETWEEN * (knee - hip) for hip, knee in zip(self.hips, self.knees, strict=True))
        for part in np.flatnonzero(parts):
            met, _ = kernels.cast_rays(mesh.points, mesh.faces_of(np.arange(len(parts)) == part), starts, ends - starts)
            parts[part] = (met < 0).all()
        return parts

    def depths(self, rows: Array) -> Array:
        """Of the points below the hips, in thighs' lengths."""
        hip, thigh = self.hips.mean(0), (self.knees - self.hips).mean(0)
        return dot(self.figure.mesh.points[rows] - hip, thigh) / (dot(thigh, thigh) + 1e-12)

    def spanning(self, rows: Array, weights: Influences) -> Array:
        """A mask of the parts that hang from both legs at once, as a long cape does, given some points' weights."""
        mesh, both = self.figure.mesh, np.minimum(*(weights.only(side).totals for side in self.sides)) > BOTH
        return self.unparted_by(mask_of(mesh.parts[rows[both][self.depths(rows[both]) > LOW]], mesh.part_count))

    def simplified(self, weights: Influences, points: Array, keep_feet: bool = False) -> Influences:
        """The middle has a share of both legs, and to cut it down to four bones afterwards would crumple it.

        So each leg keeps a thigh and a shin. Where the hips and the shins meet, equal shares go to the thighs.
        """
        rig, legs, trunk = self.figure.rig, self.bones, self.trunk
        hips, shins = weights.only(trunk), weights.only(self.shins)
        shared = points * np.minimum(hips.totals, shins.totals)
        from_hips, from_shins = ((shared / np.maximum(each.totals, 1e-9))[:, None] for each in (hips, shins))
        kept = weights.scaled(1 - from_hips * trunk[weights.bones] - from_shins * self.shins[weights.bones])
        weights = kept + shins.scaled(2 * from_shins).renumbered(folded_into_parents(rig.parents, self.shins))
        pelvis = named(rig.names, "hips")
        halves = pelvis & (np.bincount(rig.parents + 1, pelvis)[rig.parents + 1] > 1)
        feet = branches_named(rig, "foot")
        # Other bones under a thigh may be the skirt's own.
        minor = np.where(feet, not keep_feet, named(rig.names, "thigh", "shin", "leg", "twist", "helper"))
        minor = halves | minor & legs & legs[rig.parents] & (self.shins == self.shins[rig.parents])
        return weights.towards(weights.renumbered(folded_into_parents(rig.parents, minor)), points)

    def _skirts_in(self, layer: Layer, estimate: Influences) -> Array:
        """A mask of the layer's points."""
        figure, rays = self.figure, self.figure.enclosures
        count, parts = figure.mesh.part_count, figure.mesh.parts[layer.rows]
        thighs = (self.sides & ~self.shins)[:, rays.bones] & (rays.met > AROUND)
        left, right = (mask_of(rays.parts[thigh], count) for thigh in thighs)
        skirts = self.unparted_by(left & right & mask_of(parts, count))[parts]
        # A robe's sleeve may hang beside a thigh.
        return skirts & (estimate.only(branches_named(figure.rig, "upperarm")).totals < 0.5)

    def follow(self, layer: Layer, skin_weights: Influences, estimate: Influences, attached: Array) -> Influences:
        """As any layer follows the skin, but a skirt feels the legs however far from them it hangs."""
        skirts, above_the_feet = self._skirts_in(layer, estimate), self.bones & ~branches_named(self.figure.rig, "foot")
        over_legs = skirts * skin_weights.mixed(*layer.hits).only(above_the_feet).totals if skirts.any() else 0
        followed = follow(layer, skin_weights, estimate, attached, LEAST_CONTACT * over_legs)
        skirts |= self.spanning(layer.rows, followed)[self.figure.mesh.parts[layer.rows]]
        return self.simplified(followed, skirts) if skirts.any() else followed


def find_legs(figure: Figure) -> Legs | None:
    """Of someone with two."""
    rig = figure.rig
    legs = branches_named(rig, "thigh") & figure.body_bones
    lower = legs & named(rig.names, "shin", "leg") & ~named(rig.names, "thigh", "twist", "helper")
    thighs = np.flatnonzero(legs & ~legs[rig.parents] & rig.is_ancestor[lower].any(0))
    if len(thighs) != 2:
        return None
    sides, shins = rig.is_ancestor[:, thighs].T & legs, legs & rig.is_ancestor[:, lower].any(1)
    return Legs(figure, sides, shins, np.array([thighs, (sides & lower).argmax(1)]))


def drape_legless_skirts(figure: Figure, weights: Influences, parts: Array) -> Influences:
    """Among the body's parts of a mask: with the legs deleted beneath it, a skirt is body too."""
    if not (legs := find_legs(figure)):
        return weights
    mesh, rows = figure.mesh, np.flatnonzero(parts[figure.mesh.parts])
    skirts = legs.spanning(rows, weights[rows])
    if not skirts.any():
        return weights
    chosen, feet = skirts[mesh.parts] & (weights.only(legs.bones).totals > 0), branches_named(figure.rig, "foot")
    has_feet = mesh.part_count == 1 or bool((figure.holding(feet) & skirts).any())
    surface = Surface.of(mesh.points[chosen], cells_within(mesh.full_surface.triangles, chosen))
    own = weights[chosen]
    smooth = Influences.from_dense(np.maximum(surface.smooth(own.dense(len(feet)), 1 / DRAPE**2), 0)).normalised()
    amounts = smoothstep(0, LOW, legs.depths(chosen)) * own.only(legs.bones & ~(feet & has_feet)).totals
    own = legs.simplified(own.towards(smooth, amounts), np.ones(len(own), bool), has_feet)
    return weights.replaced(np.flatnonzero(chosen), own)
