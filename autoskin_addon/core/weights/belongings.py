"""A hat, a pair of glasses or a pack may have a bone of its own, which takes all of it off and moves nothing else."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, mean_by, norm, reduce_by
from ..geometry.assemblies import find_assemblies
from ..geometry.figures import Figure
from ..geometry.parts import bone_samples
from ..skeleton.hierarchy import folded_into_parents
from ..skeleton.roles import named
from ..skeleton.things import BAGS, HATS, HEADWEAR, ORNAMENTS, bones_for, thing_nouns
from .chains import strand_parts
from .influences import Influences
from .long_hair import Head, find_head

# Lengths are in a space where the character is 2 across.
REACH = 0.05  # from a bone to the box round its thing
EARRING = 0.4  # of the head's width: the largest piece of what is not taken unless its bone lies in it
HUGGING = 0.01  # the mean gap to the skin of a lash, a brow or a strap
WORN = 0.45  # of a limb's or the trunk's rays, for a garment
LIMB = 0.01  # of the skin; a bone with more is a foot, even if it is named for the shoe
RIDING = 0.8  # the skull's mean share of what is worn on it
CROWN, COVER = 0.2, 0.5  # the top of the head, in its widths, and how much of that a hat or a head of hair hides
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
    folded = weights.renumbered(folded_into_parents(rig.parents, mask_of(owners, len(rig))))
    return folded.riding(owners[figure.mesh.parts])


@dataclass(frozen=True)
class _Search:
    """Its masks are of the parts."""

    figure: Figure
    weights: Influences
    head: Head | None

    @cached_property
    def clear(self) -> Array:
        """Of the skin."""
        mesh, rows, reach = self.figure.mesh, np.flatnonzero(self.figure.worn), 4 * HUGGING
        gaps = np.minimum(
            kernels.closest_points(mesh.points, self.figure.skin_faces, mesh.points[rows], reach)[1], reach
        )
        return mean_by(mesh.parts[rows], gaps, mesh.full_surface.areas[rows], mesh.part_count) > HUGGING

    def parts_for(self, bone: int, eligible: Array) -> Array:
        figure, hints, is_headwear = self.figure, self.figure.hints, bones_for(self.figure.rig, HEADWEAR)[bone]
        if hints and (namesakes := hints.claims[:, bone] > 0).any():
            own = eligible & namesakes[hints.meshes]
            own &= is_headwear or self.clear | ~strand_parts(figure.mesh)  # a pack's straps stay on the shoulders
            is_shared = (hints.claims[namesakes] > 0).any(0).sum() > 1
            return self._nearest_assembly(bone, own, REACH) if is_shared else own
        eligible = eligible & ~figure.body & (figure.stiffness >= 0)
        eligible &= ~figure.barred_from(figure.body_bones & named(figure.rig.names, "hips", "spine", "chest"))  # hair
        if hints:  # and what is named for another bone
            eligible &= hints.claims.max(1)[hints.meshes] <= 0
        if is_headwear and self.head:
            return self._on_the_head(bone, self.head, eligible)
        return self._nearest_assembly(bone, self._pieces(eligible), REACH)

    def _on_the_head(self, bone: int, head: Head, eligible: Array) -> Array:
        """What covers the crown is hair, but for a hat, which is the outermost."""
        figure, rig = self.figure, self.figure.rig
        skull = mask_of(head.skull, len(rig)) | named(rig.names, "head", "brow", "ear")
        worn = eligible & (figure.part_shares(self.weights, skull) > RIDING)
        depths = head.depths(figure.mesh.points)
        depths -= depths[head.skin].min()
        if not bones_for(rig, HATS, ORNAMENTS)[bone]:  # it is worn on the face, and a lock comes from higher up
            worn &= ~mask_of(figure.mesh.parts[depths < CROWN / 2], len(worn))
        layers = self._layers_over(figure.mesh.points[head.skin & (depths < CROWN)], head.down, worn)
        pieces = self._pieces(worn) & np.isinf(layers)
        if not bones_for(rig, HATS)[bone]:
            own = self._nearest_assembly(bone, pieces, head.width)
            is_large = figure.mesh.extents_by_part[own].max(initial=0) > EARRING * head.width
            return own if is_large else self._nearest_assembly(bone, pieces, 0)
        outermost = mask_of(layers.argmin(), len(worn)) & np.isfinite(layers)
        assemblies = find_assemblies(figure.mesh, pieces | outermost)
        hat = np.isin(assemblies, assemblies[outermost])
        return hat if hat.sum() <= MOST_PIECES else outermost

    def _pieces(self, parts: Array) -> Array:
        """Without what hugs the skin, and without strands that are so many that they must be hair."""
        mesh = self.figure.mesh
        (first, second, _), closed = mesh.spreads_by_part[0].T, mesh.borders_by_part == 0
        strands = parts & strand_parts(mesh) & (second < HOOP * first)
        many = np.where(closed, (strands & closed).sum() >= MANY_LOCKS, (strands & ~closed).sum() >= MANY_CARDS)
        return parts & self.clear & ~(strands & many)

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
        mesh, samples = self.figure.mesh, bone_samples(self.figure.rig)[bone]
        assemblies = find_assemblies(mesh, pieces)
        lows, highs = (reduce_by(extreme, assemblies[mesh.parts], mesh.points) for extreme in (np.minimum, np.maximum))
        gaps = norm(np.maximum(lows[:, None] - samples, samples - highs[:, None]).clip(0)).min(1)
        costs = (norm((lows + highs) / 2 - self.figure.rig.heads[bone]) + REACH) / (norm(highs - lows) + 1e-6)
        counts = np.bincount(assemblies, pieces)
        costs[(gaps > reach) | (counts == 0) | (counts > MOST_PIECES)] = np.inf
        return (assemblies == costs.argmin()) & np.isfinite(costs.min())
