"""A hat, a pair of glasses or a pack may have a bone of its own, which takes all of it off and moves nothing else."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, reduce_by
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.parts import gaps_to_boxes
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.roles import named
from ..skeleton.things import BAGS, HATS, HEADWEAR, ORNAMENTS, bones_for, is_any, thing_nouns
from .chains import strand_parts
from .influences import Influences
from .long_hair import Head, find_head

# Lengths are in a space where the character is 2 across.
REACH = 0.05  # from a bone to the box round its thing
EARRING = 0.4  # of the head's width: the largest piece of what is not taken unless its bone lies in it
HUGGING = 0.01  # the mean gap to the skin of a lash, a brow or a strap
FAR = 0.2  # gaps are measured no further
WORN = 0.45  # of a limb's or the trunk's rays, for a garment
LIMB = 0.01  # of the skin; a bone with more is a foot, even if it is named for the shoe
RIDING = 0.8  # a bone's mean share of what is worn on it
CROWN, COVER = 0.2, 0.5  # the top of the head, in its widths, and how much of that a hat or a head of hair hides
SWINGS = 0.3  # a part's mean share on the bones that hang from the thing's
HOOP = 0.6  # the second spread of a hat's band or a wire frame, over its first
PROBES, LAYERS = 64, 16  # rays at the crown, and the surfaces that each is followed through
MANY_CARDS, MANY_LOCKS, MOST_PIECES = 6, 12, 24  # open strands of hair, closed ones, and the parts of one thing


def give_belongings(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """Each such bone takes the mesh of its name, or else what looks like its thing. `eligible` masks the parts."""
    rig, hints = figure.rig, figure.hints
    bones = bones_for(rig, HEADWEAR, BAGS)
    if hints and (claimed := (hints.claims > 0).any(0)).any():
        bones |= claimed & (np.array(thing_nouns(rig)) != "")
    if not bones.any():
        return weights
    search, owners = _Search(figure, weights, find_head(figure, weights)), np.full(len(eligible), -1)
    limbs = figure.body_bones & ~bones & ~named(rig.names, "neck") & ~(search.head.bones if search.head else bones)
    eligible = eligible & ~figure.holding(limbs, WORN)
    for bone in np.flatnonzero(bones & (figure.skin_shares(weights) < LIMB)).tolist():
        owners[search.parts_for(bone, eligible)] = bone
    return _handed_over(figure, weights, owners)


def _handed_over(figure: Figure, weights: Influences, owners: Array) -> Influences:
    """Each part rides on its owner, if that is not -1, and all else leaves those bones. A plume's root goes along."""
    rig, parts, taken = figure.rig, figure.mesh.parts, mask_of(owners, len(figure.rig))
    weights, riders = weights.renumbered(folded_into_parents(rig.parents, taken)), owners[parts]
    for bone in np.flatnonzero(taken & mask_of(rig.parents, len(rig))).tolist():
        below = rig.is_ancestor[:, bone]
        rows = np.flatnonzero((figure.part_shares(weights, below) > SWINGS)[parts])
        weights = weights.replaced(rows, weights[rows].renumbered(np.where(below, np.arange(len(rig)), bone)))
        riders[rows] = -1
    return weights.sorted().riding(riders)


@dataclass(frozen=True)
class _Search:
    """Its masks are of the parts."""

    figure: Figure
    weights: Influences
    head: Head | None

    def _gaps(self, parts: Array, others: Array) -> Array:
        """The mean distance of each part of one mask from those of another."""
        mesh = self.figure.mesh
        gaps = np.minimum(mesh.gaps_to(mesh.faces_of(others), parts, FAR), FAR)
        return parts * mean_by(mesh.parts, gaps, mesh.full_surface.areas, mesh.part_count)

    @cached_property
    def nouns(self) -> list[str]:
        return thing_nouns(self.figure.rig)

    @cached_property
    def skin_gaps(self) -> Array:
        return self._gaps(~self.figure.body & ~self.figure.scenery, self.figure.body)

    @cached_property
    def unclaimed(self) -> Array:
        """The accessories that are not named as cloth, as hair or for a bone."""
        figure, hints = self.figure, self.figure.hints
        hair = figure.barred_from(figure.body_bones & named(figure.rig.names, "hips", "spine", "chest"))
        return ~figure.body & (figure.stiffness >= 0) & ~hair & (not hints or hints.claims.max(1)[hints.meshes] <= 0)

    def parts_for(self, bone: int, eligible: Array) -> Array:
        figure, hints, is_headwear = self.figure, self.figure.hints, is_any(self.nouns[bone], HEADWEAR)
        if hints and (namesakes := hints.claims[:, bone] > 0).any():
            own = eligible & namesakes[hints.meshes]
            if not is_headwear:  # a pack's straps stay on the shoulders
                own &= (self.skin_gaps > HUGGING) | ~strand_parts(figure.mesh)
            if (hints.claims[namesakes] > 0).any(0).sum() > 1:
                own &= self._nearest_assembly(bone, own, REACH) | is_headwear & ~self._on_other_bones(bone)
            return self._with_fittings(bone, own, eligible & self.unclaimed)
        eligible = eligible & self.unclaimed & ~figure.barred_from(np.array([bone]))
        if is_headwear and self.head:
            return self._on_the_head(bone, self.head, eligible)
        if (own := eligible & self._riding(bone)).any():
            return self._with_fittings(bone, own, eligible)
        eligible &= self._riding(int(figure.rig.parents[bone]))
        return self._nearest_assembly(bone, self._pieces(eligible), REACH)

    def _riding(self, bone: int) -> Array:
        return self.figure.part_shares(self.weights, mask_of(bone, len(self.figure.rig))) > RIDING

    def _on_other_bones(self, bone: int) -> Array:
        """The parts that have bones of their own, as a visor has."""
        others = ~self.figure.body_bones & ~mask_of(bone, len(self.figure.rig))
        return self.figure.part_shares(self.weights, others) > 0.5

    def _with_fittings(self, bone: int, own: Array, eligible: Array) -> Array:
        """Other meshes may hold its lenses, its band or its pockets. What touches a wheel need not turn with it."""
        mesh = self.figure.mesh
        own = own | eligible & self._riding(bone)
        if not (own.any() and is_any(self.nouns[bone], HEADWEAR, BAGS)):
            return own
        small = mesh.areas_by_part < mesh.areas_by_part[own].sum()
        return self._with_what_sits_on(own, self._pieces(eligible & small & ~self._on_other_bones(bone)))

    def _with_what_sits_on(self, own: Array, pieces: Array) -> Array:
        """Hair that pokes through a hat lies nearer to the scalp, or hangs far from both."""
        assemblies = find_assemblies(self.figure.mesh, own | pieces)
        touching = np.isin(assemblies, assemblies[own]) & ~own
        if not 0 < touching.sum() <= MOST_PIECES:
            return own
        return own | touching & (self._gaps(touching, own) < self.skin_gaps)

    def _on_the_head(self, bone: int, head: Head, eligible: Array) -> Array:
        """What covers the crown is hair, but for a hat, which is the outermost."""
        figure, rig = self.figure, self.figure.rig
        skull = mask_of([head.skull, bone], len(rig)) | named(rig.names, "head", "brow", "ear")
        worn = eligible & (figure.part_shares(self.weights, skull) > RIDING)
        depths = head.depths(figure.mesh.points)
        depths -= depths[head.skin].min()
        if not is_any(self.nouns[bone], HATS, ORNAMENTS):  # it is worn on the face, and a lock comes from higher up
            worn &= ~mask_of(figure.mesh.parts[depths < CROWN / 2], len(worn))
        layers = self._layers_over(figure.mesh.points[head.skin & (depths < CROWN)], head.down, worn)
        pieces = self._pieces(worn) & np.isinf(layers)
        if not is_any(self.nouns[bone], HATS):
            own = self._nearest_assembly(bone, pieces, head.width)
            return own if self._spans_the_head(own, head) else self._nearest_assembly(bone, pieces, 0)
        return self._with_what_sits_on(mask_of(layers.argmin(), len(worn)) & np.isfinite(layers), pieces)

    def _spans_the_head(self, parts: Array, head: Head) -> bool:
        """As glasses and a crown do, and not an earring or one of two horns."""
        mesh, mirror = self.figure.mesh, self.figure.mirror
        if mesh.extents_by_part[parts].max(initial=0) < EARRING * head.width:
            return False
        points = mesh.points[parts[mesh.parts]]
        return not mirror or np.ptp(np.sign(dot(points, mirror.normal) - mirror.offset)) == 2

    def _pieces(self, parts: Array) -> Array:
        """Without what hugs the skin, and without strands that are so many that they must be hair."""
        mesh = self.figure.mesh
        (first, second, _), closed = mesh.spreads_by_part[0].T, mesh.borders_by_part == 0
        strands = parts & strand_parts(mesh) & (second < HOOP * first)
        many = np.where(closed, (strands & closed).sum() >= MANY_LOCKS, (strands & ~closed).sum() >= MANY_CARDS)
        return parts & (self.skin_gaps > HUGGING) & ~(strands & many)

    def _layers_over(self, crown: Array, down: Array, parts: Array) -> Array:
        """For each part that covers it, the mean number of surfaces above. Infinite for the others."""
        mesh, faces = self.figure.mesh, self.figure.mesh.faces_of(parts)
        origins = crown[:: len(crown) // PROBES + 1] - 2 * down
        met = kernels.pierce(mesh.points, faces, origins, np.tile(down, (len(origins), 1)), LAYERS)
        rays, layers = np.nonzero(met >= 0)
        pairs, firsts = np.unique(rays * len(parts) + mesh.parts[faces[met[rays, layers], 0]], return_index=True)
        hidden = np.bincount(pairs % len(parts), minlength=len(parts))
        above = np.bincount(pairs % len(parts), layers[firsts], len(parts)) / np.maximum(hidden, 1)
        return np.where(hidden > COVER * len(origins), above, np.inf)

    def _nearest_assembly(self, bone: int, pieces: Array, reach: float) -> Array:
        """The pieces that touch each other and are the best centred on the bone, for their size."""
        mesh = self.figure.mesh
        assemblies = find_assemblies(mesh, pieces)
        lows, highs = (reduce_by(extreme, assemblies[mesh.parts], mesh.points) for extreme in (np.minimum, np.maximum))
        gaps = gaps_to_boxes(lows, highs, self.figure.rig, bone)
        costs = (norm((lows + highs) / 2 - self.figure.rig.heads[bone]) + REACH) / (norm(highs - lows) + 1e-6)
        counts = np.bincount(assemblies, pieces)
        costs[(gaps > reach) | (counts == 0) | (counts > MOST_PIECES)] = np.inf
        return (assemblies == costs.argmin()) & np.isfinite(costs.min())
