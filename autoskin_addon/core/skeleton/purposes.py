"""What each bone is for: the body's skin, an accessory of its own, or nothing. Names hint, and geometry decides."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, mask_of, norm
from ..geometry.parts import Enclosures, bone_samples
from ..geometry.welding import WeldedMesh
from .doubles import doubled_bones
from .rig import Rig, faces_in_the_way
from .roles import (
    FACE_ROLES,
    HANGING_ROLES,
    INNER_ROLES,
    LIMB_ROLES,
    named,
    named_as_mechanism,
    named_beside_deformers,
    words_of,
)
from .things import BAGS, HATS, HEADWEAR, bones_for

WRAPPED = 0.5  # of a bone's rays: those that first meet an accessory which encloses it
IN_FLESH = 0.35  # of a bone's rays: those that leave the body once more than they enter it
CLAIM, INNER_CLAIM = 0.7, 1.5  # accessories claim a chain whose gap to them is under this share of its gap to the body
LARGEST_EYE, OFF_CENTRE = 0.4, 0.35  # its extent, and the share of that between its middle and its bone's head
ON_SURFACE = 0.0065  # a bone this near to the body's surface is in a tongue or in teeth that are modelled onto it
BY_ITS_GEAR = 0.05  # a pauldron's bone with an accessory this near is that one's, even in the flesh
COVERED = 0.25  # of a hat's bone's rays: those that meet accessories
SPARE_REACH = 2.0  # times the depth of flesh: a control this near to ordinary bones has no skin to itself
# Small rigs skin to their controls. The only bone that is named for one of these need only lie clear of the others.
EXTREMITIES = ("head", "jaw", "hand", "finger", "foot", "tail", "wing")
SOLE_REACHES = dict.fromkeys(EXTREMITIES, 0.6) | dict.fromkeys(INNER_ROLES, 0)
LINK_REACH, LINK_GAP = 0.15, 0.2  # the same for a link of a limb, and how far its tail may be from its child's head
LARGEST_LIMB = 0.25  # of the bones


def hinted_bones(rig: Rig) -> Array:
    """A mask of the bones that may have no business with the body even when nothing else is selected."""
    return helper_bones(rig) | bones_for(rig, HEADWEAR) | named(rig.names, *INNER_ROLES, *HANGING_ROLES)


def helper_bones(rig: Rig) -> Array:
    """A mask of the likely controls and sockets."""
    return _controls(rig) | named(rig.names, "socket")


def branches_named(rig: Rig, *roles: str) -> Array:
    """A mask of the bones that are named for any of the roles, and of all that hang from them."""
    return rig.is_ancestor[:, named(rig.names, *roles) | (rig.skulls if "head" in roles else False)].sum(1) > 0


def chains_among(rig: Rig, own_bones: Array) -> Array:
    """Of the accessories' own bones, those that swing something. A gun's socket and its muzzle's are no chain."""
    hanging = named(rig.names, *HANGING_ROLES)
    own_bones = own_bones & ~named(rig.names, *INNER_ROLES) & (hanging | ~named(rig.names, "socket"))
    linked = (rig.parents >= 0) & own_bones & own_bones[rig.parents]
    return linked | mask_of(rig.parents[linked], len(rig)) | own_bones & hanging


def _controls(rig: Rig) -> Array:
    hinted = named_as_mechanism(rig.names, rig.is_ancestor) | np.isin(rig.bones, rig.skeleton.targets)
    # A root that the legs and the spine all hang from is the hips by another name.
    roots = named(rig.names, "root")
    branches = np.bincount(rig.parents[~hinted] + 1, minlength=len(rig) + 1)[1:]
    hinted |= roots & ~(rig.is_ancestor & ~(roots & (branches <= 1))).any(1)
    return hinted & rig.as_imported | _idle(rig)


def _idle(rig: Rig) -> Array:
    """A mask of the bones that surely carry nothing, wherever they lie."""
    lost = np.isin(rig.bones, rig.skeleton.lost)
    if not rig.as_imported:
        return lost
    # A face's root is the head by another name.
    above_jaw, above_eye = (rig.is_ancestor[named(rig.names, role)].any(0) for role in ("jaw", "eye"))
    face_roots = named(rig.names, "face") & above_jaw & above_eye & rig.skulls[rig.parents]
    # Character Creator's upper jaw, under that, only holds the teeth's bone.
    holders = face_roots[rig.parents] & mask_of(rig.parents[named(rig.names, "teeth")], len(rig))
    holders &= named(rig.names, "jaw") & named(rig.names, "upper")
    # Blender's glTF exporter parks unweighted vertices on a bone of its own, at the origin, which never moves.
    neutral = np.array([words_of(name) == ("neutral", "bone") for name in rig.names]) & (rig.parents < 0)
    return named_beside_deformers(rig.names) | doubled_bones(rig) | face_roots | holders | neutral | lost


def find_purposes(mesh: WeldedMesh, rig: Rig, rays: Enclosures, body: Array) -> tuple[Array, Array]:
    """Masks of the bones that may carry the body, and of those that may carry anything. `body` masks the parts."""
    samples, on_body = bone_samples(rig), body[mesh.parts[mesh.triangles[:, 0]]]
    (skin, to_body), (_, to_accessories) = (
        kernels.closest_points(mesh.points, mesh.triangles[faces], samples.reshape(-1, 3))
        for faces in (on_body, ~on_body)
    )
    to_body, to_accessories = to_body.reshape(len(rig), -1), to_accessories.reshape(len(rig), -1)
    enclosing = rays.enclosing & body[rays.parts]
    first_met = np.bincount(rays.bones, rays.enclosing * ~body[rays.parts] * rays.first, len(rig))
    place = _Placement(
        np.bincount(rays.bones, enclosing, len(rig)) > 0,
        np.bincount(rays.bones, enclosing & (rays.odd > IN_FLESH), len(rig)) > 0,
        (first_met > WRAPPED) | _in_eyeballs(mesh, rig, body),
        _beside_a_flap(mesh, rig, on_body, skin.interpolate(mesh.points)),
        to_body.mean(1),
        to_accessories.mean(1),
    )
    controls, idle = _controls(rig), _idle(rig)
    # A "Gun_hand" may be a hand, so it has the controls' test, unless it hangs from one.
    sockets = named(rig.names, "socket")
    limbs = [named(rig.names, role) for role in (*LIMB_ROLES, "hips", "spine", "chest", "tail", "wing", "fin")]
    sure = sockets & ~np.any([limb & ~(limb & ~sockets)[rig.parents] for limb in limbs], axis=0)
    sure &= ~rig.is_ancestor[~sockets & ~controls].any(0)
    sure |= idle | controls & (rig.parents < 0) & bool(rig.skeleton.lost)  # with the exporter's own root
    # A hat with nothing over it may be modelled onto the head.
    headwear = bones_for(rig, HEADWEAR)
    covered = np.bincount(rays.bones, rays.met * ~body[rays.parts], len(rig)) > COVERED
    sure |= headwear & (covered | ~bones_for(rig, HATS))
    spare = _spare_bones(rig, controls | sockets | headwear, sure, samples, to_body * place.in_body[:, None])
    carries_body = ~_accessory_bones(rig, place) & ~spare
    if not carries_body.any():
        return np.ones(len(rig), bool), np.ones(len(rig), bool)
    return carries_body, ~(spare & (controls | headwear)) | (place.wrapped & ~place.in_body & ~idle)


@dataclass(frozen=True)
class _Placement:
    """For each bone."""

    in_body: Array
    in_flesh: Array  # and not in a cavity, such as the mouth
    wrapped: Array  # by an accessory
    by_flap: Array  # the share of it that lies beside a skirt or a scarf modelled onto the body
    to_body: Array
    to_accessories: Array


def _accessory_bones(rig: Rig, place: _Placement) -> Array:
    inner, hanging = named(rig.names, *INNER_ROLES), named(rig.names, *HANGING_ROLES)
    anatomical = named(rig.names, *FACE_ROLES, *LIMB_ROLES) & ~named(rig.names, "socket", "gear")
    free = (~place.in_body | place.wrapped) & ~anatomical | inner | hanging
    links = np.column_stack([np.arange(len(rig)), rig.parents])[(rig.parents >= 0) & free & free[rig.parents]]
    chains = kernels.components(len(rig), links)

    def over_chain(values: Array) -> Array:
        return np.bincount(chains, values)[chains] / np.bincount(chains)[chains]

    own = free & (place.wrapped | (over_chain(place.to_accessories) < CLAIM * over_chain(place.to_body)))
    own |= inner & (place.to_accessories < INNER_CLAIM * place.to_body)
    # What is near a hat's bone may be hair.
    gear = named(rig.names, "gear") | bones_for(rig, BAGS)
    own |= gear & ~branches_named(rig, "head") & (place.to_accessories < BY_ITS_GEAR)
    # These hold whether or not their parts are selected, so that a body can be skinned first.
    outside = over_chain(place.in_flesh) < 0.5
    in_cavity = inner & place.in_body & (place.to_body > ON_SURFACE)
    own |= outside & (hanging & (over_chain(place.by_flap) < 0.5) | in_cavity)
    own |= inner & own[rig.parents] & (rig.parents >= 0)
    own |= named(rig.names, "iris") & own[named(rig.names, "eye")].any()
    return own & ~rig.is_ancestor[place.in_body & ~own].any(0)


def _in_eyeballs(mesh: WeldedMesh, rig: Rig, body: Array) -> Array:
    """A mask of the eye bones that turn about the middle of a small accessory, wherever their tails lie."""
    eyes, balls = named(rig.names, "eye"), ~body & (mesh.extents_by_part < LARGEST_EYE)
    if not (eyes.any() and balls.any()):
        return np.zeros(len(rig), bool)
    offsets = kernels.point_distances(rig.heads[eyes], mesh.centres_by_part[balls])
    eyes[eyes] = (offsets < OFF_CENTRE * mesh.extents_by_part[balls]).any(1)
    return eyes


def _beside_a_flap(mesh: WeldedMesh, rig: Rig, faces: Array, closest: Array) -> Array:
    """Whether more of the body lies between each hanging bone's closest surface and the bones beneath that."""
    hanging = named(rig.names, *HANGING_ROLES)
    if hanging.all() or not hanging.any():
        return np.zeros(len(rig))
    met = faces_in_the_way(mesh.points, mesh.triangles[faces], closest, rig.subset(~hanging).spans, 0.98)
    return (met >= 0).reshape(len(rig), -1).mean(1)


def _spare_bones(rig: Rig, hinted: Array, sure: Array, samples: Array, depths: Array) -> Array:
    """The sure ones, and the hinted ones with no flesh to themselves. A foot that is its own IK target has some."""
    if hinted.all() or not hinted.any():
        return np.zeros(len(rig), bool)
    to_others = rig.subset(~hinted).distances_to(samples.reshape(-1, 3)).reshape(depths.shape)
    reaches, markers = np.full(len(rig), SPARE_REACH), named(rig.names, "end", "socket")
    for role, reach in SOLE_REACHES.items():
        if hinted[with_role := named(rig.names, role)].all():
            reaches[with_role & ~markers] = reach
    reaches = np.where(_links(rig, hinted) & ~markers, np.minimum(reaches, LINK_REACH), reaches)
    needed = (depths > 0) & (to_others > (reaches * depths.max(1))[:, None])
    return sure | hinted & (needed.mean(1) < 0.5)


def _links(rig: Rig, hinted: Array) -> Array:
    """A mask of those in a limb or a spine that end where an ordinary child begins, as a "heel" does at the toes."""
    gaps, lengths = norm(rig.heads - rig.tails[rig.parents]), norm(rig.tails - rig.heads)
    links = mask_of(rig.parents[~hinted & (gaps < LINK_GAP * lengths[rig.parents])], len(rig))
    in_a_chain = (rig.is_ancestor.sum(0) < LARGEST_LIMB * len(rig)) | (rig.parents >= 0) & ~hinted[rig.parents]
    return links & ~named(rig.names, "root") & in_a_chain
