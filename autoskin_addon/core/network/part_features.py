"""The part network's inputs: what is known of each loose part, and of each bone that it might ride on."""

from dataclasses import dataclass

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, in_32_bits, mask_of, norm, pick, squash, sum_by, unit
from ..geometry.figures import Figure
from ..skeleton.rig import Rig
from ..skeleton.roles import FACE_ROLES, HANGING_ROLES, named
from ..skeleton.vocabulary import ROLES
from ..weights.influences import Influences
from ..weights.skirts import find_legs
from .falloff import log_length
from .part_survey import PartSurvey

CHOICES = 8  # bones for each part
PART_FEATURES, CHOICE_FEATURES = 29, 62
SURROUNDING = 0.15  # of a bone's rays
LEAST_SOLID = 0.35  # across; on a smaller piece the bending hardly shows, and it had better move with the skin
OVER_THE_CHEST = 0.2  # of a part
LEAST_SWORD, AT_THE_HIP = 1.2, 0.1  # in thighs: its extent, and how far its top is below the hip
IN_TOUCH = 0.035  # beyond a part's least gap
ROLE_GROUPS = (
    *(("head",), ("neck",), ("jaw",), FACE_ROLES[1:], ("eye",), ("iris", "root"), ("teeth",), ("tongue",)),
    *(HANGING_ROLES, ("socket",), ("gear",), ("twist", "helper"), ("control", "end"), ("hand", "foot")),
    *(("hips", "spine", "chest"), ("clavicle", "shoulder"), ("thumb", "finger")),
)


@dataclass(frozen=True)
class PartFeatures:
    figure: Figure
    parts: Array
    choices: Array  # (parts, CHOICES) bones
    solid: Array  # a mask of the closed accessories that are large enough to be seen to bend
    slender: Array  # and of those among them that hardly surround any bone, and so are no garment
    inputs: dict[str, Array]


def compute_part_features(figure: Figure, survey: PartSurvey, weights: Influences) -> PartFeatures:
    """`weights` are each point's estimate."""
    mesh, rig, count, parts, samples = figure.mesh, figure.rig, len(figure.rig), survey.parts, survey.samples
    own, skin = weights[samples.rows], weights.mixed(*survey.skin.hits)
    host = skin if survey.host is survey.skin else weights.mixed(*survey.host.hits)
    usable = figure.body_bones if figure.body[parts].all() else figure.live_bones
    to_bones = np.where(usable, kernels.segment_distances(mesh.points[samples.rows], rig.spans, rig.span_bones), np.inf)
    tables = [
        samples.table(own, count),
        samples.table(skin, count),
        samples.table(skin, count, survey.skin.rooted),
        samples.table(own, count, survey.skin.rooted),
        samples.table(host, count, survey.host.rooted),
        samples.table(Influences.rigid(to_bones.argmin(1)), count),
        figure.enclosure_table(parts) ** 2 * usable,
    ]
    owned = figure.skin_shares(weights)
    namesakes = [figure.hints.claims[figure.hints.meshes[parts]] > 0] if figure.hints else []
    choices, offered = _choose(figure, tables + namesakes, owned, usable)
    closed = ((mesh.borders_by_part == 0) & ~figure.body & (mesh.extents_by_part > LEAST_SOLID))[parts]
    if closed.any():
        offered &= ~(closed[:, None] & _out_of_touch(figure, survey, host, choices, owned))
    if (rods := closed & mesh.rods[parts] if closed.any() else closed).any():
        offered &= ~(rods[:, None] & (_too_low(rig, tables[1], choices) | _below_the_belt(figure, survey, choices)))

    gear = np.zeros(len(parts), bool) if figure.gear is None else figure.gear[parts]
    offered &= ~(gear[:, None] & figure.chain_bones[choices])

    own_weights, skin_weights = samples.pick(own, choices, count), samples.pick(skin, choices, count)
    distances, radii = np.minimum(pick(to_bones, choices[samples.parts]), 2), survey.radii[:, None]
    mean_distances, least_distances = samples.mean(distances), samples.reduce(np.minimum, distances)
    lengths, axes = norm(rig.tails - rig.heads)[choices] + 1e-3, unit(rig.tails - rig.heads)[choices]
    from_heads, shares = survey.centres[:, None] - rig.heads[choices], pick(tables[0], choices)
    # A deform bone mostly carries something, and this may be all that it has.
    loads = sum_by(weights.bones.ravel(), (weights.weights * mesh.full_surface.areas[:, None]).ravel(), count)[choices]
    areas = mesh.areas_by_part[parts, None]
    choice_columns = [
        *(2 * pick(table, choices) for table in tables),
        *(2 * pick(table, choices) - 1 for table in np.split(rig.carried(np.vstack(tables[:6])), 6)),
        *(samples.reduce(extreme, w) for extreme in (np.minimum, np.maximum) for w in (own_weights, skin_weights)),
        *map(log_length, (mean_distances, least_distances)),
        squash(mean_distances / radii),
        np.log(mean_distances + 1e-3) - np.log(samples.mean(to_bones.min(1)) + 1e-3)[:, None],
        squash(norm(from_heads) / radii),
        squash(2 * dot(from_heads, axes) / lengths - 1),
        np.log(lengths / radii) / 2,
        log_length(lengths),
        *(column[choices] for column in _bone_columns(figure, owned)),
        2 * np.minimum(shares * areas / (loads + 1e-9), 1),
        np.log(np.maximum(loads / areas - shares, 0) + 0.02) / 3,
        np.log((least_distances + 0.01) / (np.minimum(to_bones.min(0), 2)[choices] + 0.01)) / 2,
        *_relatives_columns(rig, choices, shares * offered),
    ]
    pieces = np.ones(len(parts)) if figure.pieces is None else figure.pieces[parts]
    part_columns = [
        *survey.columns,
        *(samples.mean(np.abs(w - samples.mean(w)[samples.parts]).sum(1)) for w in (own_weights, skin_weights)),
        samples.mean(np.abs(own_weights - skin_weights).sum(1)),
        tables[6].sum(1).clip(0, 3),
        2 * (pieces > 1),
        np.log(pieces) / 2,
    ]
    inputs = {
        "part_features": np.stack(part_columns, axis=-1, dtype=np.float32),
        "choice_features": np.stack(choice_columns, axis=-1, dtype=np.float32),
        "offered": offered.astype(np.float32),
    }
    solid = (closed | gear) & (pieces == 1)
    slender = solid & (gear | (tables[6].max(1) < SURROUNDING**2))
    return PartFeatures(figure, parts, choices, solid, slender, in_32_bits(inputs))


def _out_of_touch(figure: Figure, survey: PartSurvey, host: Influences, choices: Array, owned: Array) -> Array:
    """A mask of the heads and hands that a part stays clear of, as a sword on the back does and a braid does not."""
    rig, samples = figure.rig, survey.samples
    near = survey.host.gaps < survey.host.least_gaps[samples.parts] + IN_TOUCH
    touched = pick(rig.carried(samples.table(host.scaled(near[:, None]), len(rig))), choices) > 0
    return (rig.ends_a_chain(owned) & figure.body_bones)[choices] & ~touched


def _too_low(rig: Rig, beneath: Array, choices: Array) -> Array:
    """A mask of the waist and the hips, for a sword that comes up over the chest and so hangs from that."""
    shoulders = named(rig.names, "clavicle", "shoulder")
    chest = mask_of(rig.parents[shoulders], len(rig)) | shoulders
    below = rig.is_ancestor[chest].any(0) & ~chest
    return below[choices] & (beneath[:, chest].sum(1) > OVER_THE_CHEST)[:, None]


def _below_the_belt(figure: Figure, survey: PartSurvey, choices: Array) -> Array:
    """A mask of the legs' bones, for a sword that comes up to the hip and is not strapped flat to a thigh."""
    if not (legs := find_legs(figure)):
        return np.zeros(choices.shape, bool)
    tops = survey.samples.reduce(np.minimum, legs.depths(survey.samples.rows))
    long = figure.mesh.extents_by_part[survey.parts] > LEAST_SWORD * norm(legs.knees - legs.hips).mean()
    free = survey.samples.mean(survey.skin.gaps) > IN_TOUCH
    return legs.bones[choices] & (long & free & (tops < AT_THE_HIP))[:, None]


def _relatives_columns(rig: Rig, choices: Array, shares: Array) -> list[Array]:
    """The part's share on bones that look like each one's twin, and on those that start at the same joint."""
    ones, others = choices[:, :, None], choices[:, None]
    kinds = rig.is_ancestor.sum(1) * len(rig) + rig.is_ancestor.sum(0)
    relations = kinds[ones] == kinds[others], norm(rig.heads[ones] - rig.heads[others]) < 0.01
    return [2 * dot(related & (ones != others), shares[:, None]) for related in relations]


def _choose(figure: Figure, tables: list[Array], owned: Array, usable: Array) -> tuple[Array, Array]:
    """The bones that any table favours, and those of their ancestors that own much skin, as the head does."""
    scores = np.max(tables, axis=0) + tables[0]
    scores += 0.5 * np.minimum(figure.rig.carried(tables[0] + tables[2]), 1) * (owned / _branch_shares(figure, owned))
    choices = np.argsort(-np.round(scores * usable, 3), axis=1, kind="stable")[:, np.arange(CHOICES) % len(owned)]
    offered = (pick(scores * usable, choices) > 0.01) & (np.arange(CHOICES) < len(owned))
    return choices, offered


def _branch_shares(figure: Figure, owned: Array) -> Array:
    return figure.rig.carried(owned[None])[0] + 1e-4


def _bone_columns(figure: Figure, owned: Array) -> list[Array]:
    rig, branches = figure.rig, _branch_shares(figure, owned)
    names, has_face = rig.names, rig.is_ancestor[named(rig.names, *FACE_ROLES, "eye")].sum(0) > 0
    rays = figure.enclosures
    return [
        np.log(owned + 1e-4) / 3 + 1.5,
        np.log(branches) / 3 + 1,
        owned / branches,
        np.log(rig.is_ancestor.sum(0)) / 2,
        np.log(rig.is_ancestor.sum(1)) - 1.5,
        ~figure.body_bones,
        ~figure.body_bones[rig.parents] & (rig.parents >= 0),
        rig.is_ancestor[~figure.body_bones].sum(0) > ~figure.body_bones,
        np.bincount(rays.bones, rays.enclosing & figure.body[rays.parts], len(rig)) > 0,
        has_face,
        has_face & (np.bincount(rig.parents[has_face & (rig.parents >= 0)], minlength=len(rig)) > 1),
        ~named(names, *ROLES),
        np.full(len(rig), not rig.skeleton.deform.all()),
        mask_of(rig.parents, len(rig)),
        rig.parents < 0,
        *(named(names, *roles) for roles in ROLE_GROUPS),
    ]
