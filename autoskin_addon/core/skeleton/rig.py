"""The deform bones of a skeleton, freed of what importers and control rigs do to them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..character import Skeleton
from ..geometry import kernels
from ..geometry.arrays import Array, closest_on_segments, dot, mask_of, mean_by, norm, transposed, unit
from ..weights.influences import Influences
from .faces import aim_face
from .hierarchy import ancestry_of, nearest_kept
from .roles import is_relay, named
from .spines import heads_of_spines

AIMED = 0.9  # the cosine within which a tail counts as pointing at a child
PARALLEL = 0.999  # the cosine within which two bones point the same way
SAME_PLACE = 2e-3  # in a space where the character is 2 across
CHAIN_END = 0.3  # the least share of its branch's skin, for a bone that ends a chain
LEAF_LENGTH = 0.7  # of the way from the parent, for a bone whose tail says nothing
JIGGLE_LENGTH = 1.0  # the same from its axis


@dataclass(frozen=True)
class Rig:
    bones: Array  # each one's index in the skeleton
    heads: Array
    tails: Array
    parents: Array  # the nearest deform ancestor, or -1
    is_ancestor: Array  # [a, b]: b is a, or an ancestor of a
    spans: Array  # (spans, 2, 3): one for a straight bone, several for a bendy one
    span_bones: Array
    skeleton: Skeleton  # with every bone, in the same space

    def __len__(self) -> int:
        return len(self.bones)

    @cached_property
    def names(self) -> tuple[str, ...]:
        names = self.skeleton.bone_names
        return tuple(names[bone] for bone in self.bones.tolist())

    @cached_property
    def skulls(self) -> Array:
        """A mask of the heads' bones. The networks go by the names alone, as they did in training."""
        return named(self.names, "head") | heads_of_spines(self.names, self.parents, self.is_ancestor)

    @cached_property
    def as_imported(self) -> bool:
        """Importers mark every bone Deform. Where someone has cleared it on some, it is meant on the others.

        Clearing the root's alone tells nothing, and MMD Tools clears it on the relays that it adds.
        """
        names = self.skeleton.bone_names
        cleared = np.flatnonzero(~self.skeleton.deform & ~named(names, "root")).tolist()
        return all(is_relay(names[bone]) for bone in cleared)

    @cached_property
    def deepest_first(self) -> list[tuple[int, int]]:
        """Each bone that has a parent, with that parent."""
        order = np.argsort(-self.is_ancestor.sum(1), kind="stable")
        return [link for link in zip(order.tolist(), self.parents[order].tolist(), strict=True) if link[1] >= 0]

    def carried(self, table: Array) -> Array:
        """For a table of (rows, bones), each bone's value plus those of all below it.

        A product with `is_ancestor` would be slow in Blender's own builds, whose numpy has no BLAS.
        """
        sums = transposed(table)
        rows = list(sums)
        for bone, parent in self.deepest_first:
            rows[parent] += rows[bone]
        return sums.T

    def ends_a_chain(self, skin: Array) -> Array:
        """A mask of the bones that, like the head, own much of their branch's skin. `skin` is what each owns."""
        return skin > CHAIN_END * self.carried(skin[None])[0]

    def distances_to(self, points: Array) -> Array:
        """From each point to its nearest bone, in a straight line."""
        return kernels.segment_distances(points, self.spans, np.zeros_like(self.span_bones))[:, 0]

    def subset(self, kept: Array) -> "Rig":
        """The bones of a mask, each hanging from its nearest kept ancestor."""
        if kept.all():
            return self
        parents, number = nearest_kept(self.parents, kept), np.append(np.cumsum(kept) - 1, -1)
        spans = kept[self.span_bones]
        return Rig(
            self.bones[kept],
            self.heads[kept],
            self.tails[kept],
            number[parents[kept]],
            self.is_ancestor[kept].compress(kept, axis=1),
            self.spans[spans],
            number[self.span_bones[spans]],
            self.skeleton,
        )

    def apart(self, kept: Array) -> "Rig":
        """One of a crowd. The others' bones lose their names, so that their eyes and feet are not taken for its own."""
        skeleton = self.skeleton
        nearest = kernels.point_distances(skeleton.heads, self.heads).argmin(1)
        nearest[self.bones] = np.arange(len(self))
        names = tuple(name * own for name, own in zip(skeleton.bone_names, kept[nearest].tolist(), strict=True))
        return replace(self, skeleton=replace(skeleton, names=names)).subset(kept)

    def renamed(self, names: dict[int, str]) -> "Rig":
        """For bones whose roles have been told from their geometry."""
        new = {int(self.bones[bone]): name for bone, name in names.items()}
        renamed = tuple(new.get(bone, name) for bone, name in enumerate(self.skeleton.bone_names))
        return replace(self, skeleton=replace(self.skeleton, names=renamed))

    def reframed(self, centre: Array, scale: float) -> "Rig":
        rig = prepare_rig(self.skeleton, centre, scale)
        return rig.subset(np.isin(rig.bones, self.bones))

    def own_weights(self, weights: Influences) -> Influences:
        """From the skeleton's numbering to that of its deform bones."""
        return weights.only(self.skeleton.deform).renumbered(np.maximum(np.cumsum(self.skeleton.deform) - 1, 0))


def prepare_rig(skeleton: Skeleton, centre: Array, scale: float) -> Rig:
    def place(points: Array) -> Array:
        return ((points - centre) * scale).astype(np.float32)

    heads = place(skeleton.heads)
    tails = _aim_tails(heads, place(skeleton.tails), skeleton.parents, named(skeleton.bone_names, "jiggle"))
    tails = aim_face(heads, tails, skeleton.parents, skeleton.bone_names)
    placed = replace(skeleton, heads=heads, tails=tails, curves={b: place(line) for b, line in skeleton.curves.items()})
    bones = np.flatnonzero(skeleton.deform)
    parents = deform_parents(placed, SAME_PLACE)
    straight = np.stack([heads, tails], axis=1)
    lines = [placed.curves.get(bone, straight[bone]) for bone in bones.tolist()]
    span_bones = np.repeat(np.arange(len(bones)), [len(line) - 1 for line in lines])
    spans = np.concatenate(lines)[(np.arange(len(span_bones)) + span_bones)[:, None] + (0, 1)]
    return Rig(bones, heads[bones], tails[bones], parents, ancestry_of(parents), spans, span_bones, placed)


def closest_on_bones(points: Array, spans: Array) -> Array:
    nearest = spans[kernels.segment_distances(points, spans, np.arange(len(spans))).argmin(1)]
    return closest_on_segments(points, nearest[:, 0], nearest[:, 1])


def faces_in_the_way(points: Array, faces: Array, places: Array, spans: Array, reach: float = 1) -> Array:
    """The first face met on so much of the way from the nearest bone to each place, or -1."""
    origins = closest_on_bones(places, spans)
    return kernels.cast_rays(points, faces, origins, reach * (places - origins))[0]


def _aim_tails(heads: Array, tails: Array, parents: Array, jiggling: Array) -> Array:
    """Formats that store only joints leave tails pointing anywhere. Where most do, aim them all anew."""
    count = len(heads)
    reach = np.where(parents[:, None] >= 0, heads - heads[parents], 0)
    children = np.flatnonzero(norm(reach) > SAME_PLACE)
    owners = parents[children]
    # A bone with one child shows plainly whether tails follow the limbs.
    lone = children[np.bincount(owners, minlength=count)[owners] == 1]
    aimed = dot(unit(tails - heads)[parents[lone]], unit(reach[lone])) > AIMED
    if len(lone) < 3 or aimed.mean() >= 0.4:
        return tails
    # Long chains outweigh twigs, so that a spine bone follows the spine and not an accessory.
    descendants = ancestry_of(parents).sum(0)
    towards_children = mean_by(owners, heads[children], descendants[children], count)
    # A breast or a belly stands out from its parent's bone, wherever along that it starts.
    along = unit(towards_children - heads)[parents]
    outwards = reach - along * dot(reach, along)[:, None]
    ways = np.where((jiggling & (norm(outwards) > SAME_PLACE))[:, None], JIGGLE_LENGTH * outwards, LEAF_LENGTH * reach)
    return np.where(mask_of(owners, count)[:, None], towards_children, heads + ways)


def deform_parents(skeleton: Skeleton, tolerance: float) -> Array:
    """The parent of each deform bone, among the deform bones.

    A control bone that lies on a deform bone stands for it: in Rigify the deform bones hang from such twins.
    """
    bones = np.flatnonzero(skeleton.deform)
    index = np.cumsum(skeleton.deform) - 1
    axes = unit(skeleton.tails - skeleton.heads)
    parents = np.full(len(bones), -1)

    stand_ins, controls = index.copy(), np.flatnonzero(~skeleton.deform)
    twins = np.abs(skeleton.heads[controls, :1] - skeleton.heads[bones, 0]) <= tolerance
    rows, columns = np.nonzero(twins)
    twins[rows, columns] = (norm(skeleton.heads[controls[rows]] - skeleton.heads[bones[columns]]) <= tolerance) & (
        dot(axes[controls[rows]], axes[bones[columns]]) > PARALLEL
    )
    stand_ins[controls] = np.where(twins.any(1), twins.argmax(1), -1)

    def descends_from(bone: int, ancestor: int) -> bool:
        while bone >= 0 and bone != ancestor:
            bone = parents[bone]
        return bone == ancestor

    for own, bone in enumerate(bones):
        ancestor = skeleton.parents[bone]
        while ancestor >= 0 and (stand_ins[ancestor] < 0 or descends_from(stand_ins[ancestor], own)):
            ancestor = skeleton.parents[ancestor]
        parents[own] = stand_ins[ancestor] if ancestor >= 0 else -1
    return parents
