"""Weights for what a figure wears: layers follow what lies beneath them, and keep any bones of their own."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, reduce_by, smoothstep
from ..geometry.figures import Figure
from ..skeleton.hierarchy import folded_into_parents, nearest_kept
from ..skeleton.purposes import branches_named
from ..skeleton.roles import FACE_ROLES, HANGING_ROLES, INNER_ROLES, named
from .chains import hand_over_to_chains
from .estimate import Estimate
from .flaps import hang_flaps
from .influences import Influences
from .rivets import rivet
from .skirts import find_legs
from .transfer import Layer, follow, lay_over
from .trims import follow_garments

FAINT, CARRIED = 0.05, 0.3  # the weights at which a bone counts as in use: by the skin, and by its estimate
DETOUR = (0.03, 0.1)  # how much further round a layer is from the skin's bone than that skin, if it only hangs beside
HUGGING = 0.005  # the mean gap of a part that lies on the skin, whatever the detour
ON_FACE, FROM_FACE = 0.6, 0.3  # a part's share on the face's bones: by the skin beneath it, and by its own estimate
SKIN_TIGHT = 0.003  # the mean gap of a part that stands for the skin, as a level of detail does
FUR, WHOLE = 0.03, 0.95  # the same for a shell of fur, which has this much of the body's area
WRAPS, RESTING = 0.45, (0.02, 0.06)  # of an arm's rays, for a sleeve; the gaps over which cloth comes free of it
CUFF = 0.1  # of the next bone's rays, where a sleeve ends part of the way down it
LARGEST_PROP = 2.0  # the size of the body
HOST = 0.01  # of the body's area: smaller accessories may sit on larger ones, as buttons and pockets do


def host_parts(figure: Figure) -> Array:
    """A mask of the parts that others may sit on."""
    areas = figure.mesh.areas_by_part
    return figure.body | ((areas > HOST * areas[figure.body].sum()) & ~figure.scenery)


def dress(
    figure: Figure, dressed: Estimate, weights: Influences, skin: Array, pending: Array, rigid: Array, flaps: Array
) -> Influences:
    """The points of the mask `pending` follow those of `skin`, and the `rigid` ones have their bones.

    The large parts go first, then whatever trims them, and last the small things that sit on any of those.
    `flaps` masks the loincloths among the parts.
    """
    mesh, count, hosts = figure.mesh, len(figure.rig), host_parts(figure)
    body_estimate = dressed.weights[figure.on_body]
    own_bones = ~weights[skin].in_use(count, FAINT) & ~(figure.body_bones & body_estimate.in_use(count, CARRIED))
    large, legs = hosts[mesh.parts], find_legs(figure)

    def lay(weights: Influences, upper: Array, lower: Array) -> Influences:
        if not (layer := lay_over(mesh, upper, lower)):
            return weights
        estimate = hand_over_to_chains(layer, figure.rig, dressed.weights[layer.rows], own_bones)
        attached = np.maximum(_attached(dressed, layer), _wrapping(layer, figure, weights))
        followed = (legs.follow if legs else follow)(layer, weights, estimate, attached)
        followed = off_the_arms(layer, figure, _off_the_face(layer, figure, followed, estimate))
        followed = _off_the_tail(layer, figure, followed)
        return weights.replaced(layer.rows, _with_own_bones(followed, estimate, own_bones))

    weights = hang_flaps(figure, lay(weights, pending & large, skin), flaps & hosts)
    eligible = mask_of(mesh.parts[pending & large | rigid], mesh.part_count)
    weights, trims = follow_garments(figure, weights, hosts & ~figure.body, eligible)
    # What turns with an eye has its bone already. A lash only lies near.
    in_eye = weights.only(named(figure.rig.names, "eye", "iris") & own_bones).totals > 0.5
    weights = lay(weights, pending & ~large, skin | (figure.worn & ~in_eye & (large | ~pending)))
    weights = hang_flaps(figure, weights, flaps & ~hosts & ~trims)
    return rivet(figure, weights, rigid & ~trims[mesh.parts], hosts & ~figure.body)


def park_scenery(figure: Figure, weights: Influences) -> Influences:
    """A floor or a far prop goes to a bone that lies in it, or else to the root."""
    mesh, rig = figure.mesh, figure.rig
    if not len(rows := np.flatnonzero(figure.scenery[mesh.parts])):
        return weights
    parts = np.unique(mesh.parts[rows], return_inverse=True)[1]
    lows, highs = (reduce_by(extreme, parts, mesh.points[rows]) for extreme in (np.minimum, np.maximum))
    distances = kernels.segment_distances((lows + highs) / 2, rig.spans, rig.span_bones)
    nearest, root = distances.argmin(1), rig.is_ancestor.sum(0).argmax()
    sizes, sockets = norm(highs - lows), figure.live_bones & ~figure.body_bones & ~named(rig.names, *HANGING_ROLES)
    has_own = sockets[nearest] & (distances.min(1) < sizes) & (sizes < LARGEST_PROP)
    return weights.replaced(rows, Influences.rigid(np.where(has_own, nearest, root)[parts]))


def _attached(dressed: Estimate, layer: Layer) -> Array:
    """Near 0 for hair beside the back: close to it through the air, but far from its bones through the character."""
    (corners, shares), distances = dressed.proxy.embedding, dressed.distances
    beneath = layer.hits.nearest_corners()
    bones = distances.geodesic.argmin(1)[dressed.proxy.embedding.of(beneath).nearest_corners()][:, None]
    detours = distances.geodesic - distances.straight
    own, theirs = (dot(detours[corners[points], bones], shares[points]) for points in (layer.rows, beneath))
    surface = layer.surface  # a lash may have no node of its own to measure from
    hugging = mean_by(surface.parts, layer.gaps, surface.areas, surface.part_count)[surface.parts] < HUGGING
    return np.maximum(1 - smoothstep(*DETOUR, own - theirs - layer.gaps), hugging)


def _wrapping(layer: Layer, figure: Figure, weights: Influences) -> Array:
    """Near 1 where a garment goes round the limb beneath it. Paths through thick cloth are too erratic to tell."""
    rays, count = figure.enclosures, len(figure.rig)
    limbs = figure.body_bones & ~branches_named(figure.rig, "neck", "head")
    parts = figure.mesh.parts[layer.rows]
    if not (garments := figure.holding(limbs)[parts]).any():
        return np.zeros(len(parts))
    beneath, pairs = weights.mixed(*layer.hits), rays.parts.astype(np.int64) * count + rays.bones
    above = pairs - rays.bones + np.maximum(figure.rig.parents[rays.bones], 0)
    cuffs = np.isin(above, pairs[rays.met > WRAPS]) & (rays.met > CUFF) & limbs[rays.bones]
    wrapped = pairs[(rays.met > WRAPS) | cuffs]
    shares = (beneath.weights * np.isin(parts[:, None].astype(np.int64) * count + beneath.bones, wrapped)).sum(1)
    return garments * smoothstep(0, 0.5, shares)


def _off_the_face(layer: Layer, figure: Figure, followed: Influences, estimate: Influences) -> Influences:
    """Expressions move lashes, brows and beards, which grow from the face. Hair and hoods stay with the skull."""
    rig, surface = figure.rig, layer.surface
    face = named(rig.names, *FACE_ROLES, *INNER_ROLES, "ear")
    if not followed.only(face).totals.any():
        return followed
    columns = np.column_stack([followed.only(face).totals, estimate.only(face).totals, layer.gaps])
    beneath, estimated, gaps = mean_by(surface.parts, columns, surface.areas, surface.part_count)[surface.parts].T
    skulls = nearest_kept(rig.parents, ~face)
    folded = followed.renumbered(np.where(face & (skulls >= 0), figure.stand_ins[skulls], np.arange(len(rig))))
    whole = surface.part_areas > WHOLE * figure.mesh.areas_by_part[figure.body].sum()
    second_skin = gaps < np.where(whole, FUR, SKIN_TIGHT)
    return folded.towards(followed, (beneath > ON_FACE) | (estimated > FROM_FACE) | second_skin)


def off_the_arms(layer: Layer, figure: Figure, followed: Influences) -> Influences:
    """An arm drags its sleeve and what rests on it, but not a cape that hangs behind it."""
    rig, rays, parts = figure.rig, figure.enclosures, figure.mesh.parts[layer.rows]
    arms = branches_named(rig, "upperarm")
    if not arms.any():
        return followed
    wraps = np.zeros(figure.mesh.part_count)
    np.maximum.at(wraps, rays.parts, rays.met * arms[rays.bones])
    shares = mean_by(parts, followed.only(arms).totals, layer.surface.areas, len(wraps))
    beside = ((wraps < WRAPS) & (shares < 0.5))[parts] * smoothstep(*RESTING, layer.gaps)
    return _folded(figure, followed, arms, beside)


def _off_the_tail(layer: Layer, figure: Figure, followed: Influences) -> Influences:
    """A tail lies on a skirt without lifting it. A mermaid's gown has the tail inside."""
    rig, tails = figure.rig, branches_named(figure.rig, "tail") & figure.body_bones
    if not tails.any():
        return followed
    beside = figure.holding(figure.body_bones & ~tails) & ~figure.holding(tails & tails[rig.parents])
    return _folded(figure, followed, tails, beside[figure.mesh.parts[layer.rows]])


def _folded(figure: Figure, weights: Influences, limbs: Array, amounts: Array) -> Influences:
    """So much of the limbs' weights goes to the bones that they hang from."""
    folded = weights.renumbered(folded_into_parents(figure.rig.parents, limbs))
    return weights.towards(folded, amounts) if amounts.any() else weights


def _with_own_bones(followed: Influences, estimate: Influences, own_bones: Array) -> Influences:
    """Bones that the body has no use for (a skirt's, a ponytail's, an eye's) keep their share."""
    kept = estimate.only(own_bones)
    others = followed.only(~own_bones)
    others = others.towards(followed, others.totals < 1e-3).normalised()
    return (others.scaled(1 - kept.totals[:, None]) + kept).normalised()
