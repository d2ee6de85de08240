"""The part network's inputs: what is known of each loose part, and of each bone that it might ride on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, in_32_bits, norm, pick, squash, stable_order, unit
from ..geometry.figures import Figure
from ..geometry.surface import area_normals
from ..skeleton.roles import FACE_ROLES, HANGING_ROLES, ROLES, named
from ..weights.influences import Influences
from .falloff import log_length

CHOICES = 8  # bones for each part
PART_FEATURES, CHOICE_FEATURES = 27, 54
SAMPLES, ALL_SAMPLES = (9, 160), 100_000  # points of one part, and of all where that leaves each enough
ROOT_DEPTH = 0.008  # a part meets another wherever it is about this near to its closest
LEAST_SOLID = 0.35  # across; on a smaller piece the bending hardly shows, and it had better move with the skin
NO_GAP = 0.5  # stands for the gap where there is nothing to meet
ROLE_GROUPS = (
    *(("head",), ("neck",), ("jaw",), FACE_ROLES[1:], ("eye",), ("iris", "root"), ("teeth",), ("tongue",)),
    *(HANGING_ROLES, ("socket",), ("gear",), ("twist", "helper"), ("control", "end"), ("hand", "foot")),
)


@dataclass(frozen=True)
class PartFeatures:
    parts: Array
    choices: Array  # (parts, CHOICES) bones
    solid: Array  # a mask of the closed accessories that are large enough to be seen to bend
    inputs: dict[str, Array]


@dataclass(frozen=True)
class _Samples:
    """Some points of each part, in the order of the parts, which are numbered from 0."""

    rows: Array
    parts: Array
    areas: Array

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(np.diff(self.parts, prepend=-1))

    @cached_property
    def area_shares(self) -> Array:
        return self._normalised(self.areas)

    def reduce(self, ufunc: np.ufunc, values: Array) -> Array:
        return ufunc.reduceat(values, self.starts)

    def mean(self, values: Array, shares: Array | None = None) -> Array:
        return self.reduce(np.add, values * self._amounts(shares).reshape(-1, *[1] * (values.ndim - 1)))

    def table(self, weights: Influences, bone_count: int, shares: Array | None = None) -> Array:
        """(parts, bones) mean weights."""
        return weights.scaled(self._amounts(shares)[:, None]).summed_by(self.parts, len(self.starts), bone_count)

    def _amounts(self, shares: Array | None) -> Array:
        return self.area_shares if shares is None else self._normalised(self.areas * shares)

    def _normalised(self, amounts: Array) -> Array:
        return amounts / self.reduce(np.add, amounts)[self.parts]

    def pick(self, weights: Influences, choices: Array, bone_count: int) -> Array:
        """(samples, CHOICES) weights of the choices of each sample's part."""
        slots = np.full((len(choices), bone_count), CHOICES)
        np.put_along_axis(slots, choices, np.arange(CHOICES), 1)
        chosen = Influences(slots.take(self.parts[:, None] * bone_count + weights.bones), weights.weights)
        return pick(chosen.dense(CHOICES + 1), pick(slots, choices)[self.parts])


def compute_part_features(figure: Figure, parts: Array, weights: Influences, hosts: Array) -> PartFeatures:
    """For the sorted `parts`, given each point's estimate, and a mask of the parts that they may sit on."""
    mesh, rig, surface, count = figure.mesh, figure.rig, figure.mesh.full_surface, len(figure.rig)
    samples = _sample(figure, parts)
    points, own = mesh.points[samples.rows], weights[samples.rows]
    skin, skin_gaps, skin_cosines, skin_rises = _beneath(figure, samples, figure.body, weights)
    host, host_gaps = (
        (skin, skin_gaps) if (hosts == figure.body).all() else _beneath(figure, samples, hosts, weights)[:2]
    )
    least_gaps = [samples.reduce(np.minimum, gaps) for gaps in (skin_gaps, host_gaps)]
    skin_root, host_root = (
        np.exp((least[samples.parts] - gaps) / ROOT_DEPTH) + 1e-9
        for least, gaps in zip(least_gaps, (skin_gaps, host_gaps), strict=True)
    )
    usable = figure.body_bones if figure.body[parts].all() else figure.live_bones
    to_bones = np.where(usable, kernels.segment_distances(points, rig.spans, rig.span_bones), np.inf)
    tables = [
        samples.table(own, count),
        samples.table(skin, count),
        samples.table(skin, count, skin_root),
        samples.table(own, count, skin_root),
        samples.table(host, count, host_root),
        samples.table(Influences.rigid(to_bones.argmin(1)), count),
        _enclosure_table(figure, parts) * usable,
    ]
    owned = figure.skin_shares(weights)
    choices, offered = _choose(figure, tables, owned, usable)

    centres = samples.mean(points)
    offsets = points - centres[samples.parts]
    spreads = np.linalg.eigvalsh(samples.mean(offsets[:, :, None] * offsets[:, None])).clip(1e-10) ** 0.5
    radii = norm(spreads)[:, None] + 1e-3
    own_weights, skin_weights = samples.pick(own, choices, count), samples.pick(skin, choices, count)
    distances = np.minimum(pick(to_bones, choices[samples.parts]), 2)
    lengths, axes = norm(rig.tails - rig.heads)[choices] + 1e-3, unit(rig.tails - rig.heads)[choices]
    from_heads = centres[:, None] - rig.heads[choices]
    choice_columns = [
        *(2 * pick(table, choices) for table in tables),
        *(2 * pick(table, choices) - 1 for table in np.split(rig.carried(np.vstack(tables[:6])), 6)),
        *(samples.reduce(extreme, w) for extreme in (np.minimum, np.maximum) for w in (own_weights, skin_weights)),
        *(log_length(gaps) for gaps in (samples.mean(distances), samples.reduce(np.minimum, distances))),
        squash(samples.mean(distances) / radii),
        np.log(samples.mean(distances) + 1e-3) - np.log(samples.mean(to_bones.min(1)) + 1e-3)[:, None],
        squash(norm(from_heads) / radii),
        squash(2 * dot(from_heads, axes) / lengths - 1),
        np.log(lengths / radii) / 2,
        log_length(lengths),
        *(column[choices] for column in _bone_columns(figure, owned)),
    ]

    areas = mesh.areas_by_part
    sizes, body_area = np.bincount(mesh.parts)[parts], areas[figure.body].sum()
    mean_gaps, borders = samples.mean(skin_gaps), mesh.borders_by_part[parts]
    part_columns = [
        np.log(areas[parts] / body_area) / 3 + 1.5,
        np.log(areas[parts] / radii[:, 0] ** 2 + 0.1) / 2,
        *log_length(spreads.T),
        np.log(sizes) / 2 - 2,
        borders / sizes,
        borders > 0,
        samples.mean(np.abs(dot(surface.normals[samples.rows], unit(offsets)))),
        np.sqrt(samples.mean((norm(offsets) / radii[samples.parts, 0] - 1) ** 2)),
        *(log_length(gaps) for gaps in (*least_gaps, mean_gaps, samples.reduce(np.maximum, skin_gaps))),
        np.sqrt(samples.mean((skin_gaps - mean_gaps[samples.parts]) ** 2)) / (mean_gaps + 1e-3),
        *(samples.mean(np.exp(-gaps / 0.015)) for gaps in (skin_gaps, host_gaps)),
        samples.mean(skin_cosines),
        samples.mean(skin_rises),
        norm(samples.mean(offsets, skin_root)) / radii[:, 0],
        *(samples.mean(np.abs(w - samples.mean(w)[samples.parts]).sum(1)) for w in (own_weights, skin_weights)),
        samples.mean(np.abs(own_weights - skin_weights).sum(1)),
        tables[6].sum(1).clip(0, 3),
        figure.body[parts],
        np.full(len(parts), areas[figure.body].max() / body_area),
        np.full(len(parts), np.log(figure.body.sum()) / 2),
    ]
    inputs = {
        "part_features": np.stack(part_columns, axis=-1, dtype=np.float32),
        "choice_features": np.stack(choice_columns, axis=-1, dtype=np.float32),
        "offered": offered.astype(np.float32),
    }
    solid = (borders == 0) & ~figure.body[parts] & (mesh.extents_by_part[parts] > LEAST_SOLID)
    return PartFeatures(parts, choices, solid, in_32_bits(inputs))


def _sample(figure: Figure, parts: Array) -> _Samples:
    mesh = figure.mesh
    rows = np.flatnonzero(np.isin(mesh.parts, parts))
    rows = rows[stable_order(mesh.parts[rows])]
    owners = np.searchsorted(parts, mesh.parts[rows])
    sizes = np.bincount(owners)
    ranks = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[owners]
    kept = ranks % -(-sizes // np.clip(ALL_SAMPLES // len(parts), *SAMPLES))[owners] == 0
    return _Samples(rows[kept], owners[kept], mesh.full_surface.areas[rows[kept]])


def _beneath(
    figure: Figure, samples: _Samples, hosts: Array, weights: Influences
) -> tuple[Influences, Array, Array, Array]:
    """At the closest point of another part: its weights, the gap, how parallel the two are, and which is outermost."""
    mesh, surface, points = figure.mesh, figure.mesh.full_surface, figure.mesh.points[samples.rows]
    faces = mesh.triangles[hosts[mesh.parts[mesh.triangles[:, 0]]]]
    hits, gaps = kernels.closest_points(mesh.points, faces, points, groups=(mesh.parts, mesh.parts[samples.rows]))
    gaps, body = np.minimum(gaps, NO_GAP), figure.rig.subset(figure.body_bones)
    cosines = np.abs(dot(surface.normals[samples.rows], unit(area_normals(mesh.points, hits.corners))))
    rises = (body.distances_to(points) - body.distances_to(hits.interpolate(mesh.points))) / (gaps + 1e-3)
    return weights.mixed(*hits), gaps, cosines, rises.clip(-1, 1)


def _enclosure_table(figure: Figure, parts: Array) -> Array:
    """(parts, bones): how far each part surrounds each bone."""
    rays, table = figure.enclosures, np.zeros((len(parts), len(figure.rig)), np.float32)
    rows = np.isin(rays.parts, parts)
    table[np.searchsorted(parts, rays.parts[rows]), rays.bones[rows]] = rays.met[rows] ** 2
    return table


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
        np.isin(np.arange(len(rig)), rig.parents),
        rig.parents < 0,
        *(named(names, *roles) for roles in ROLE_GROUPS),
    ]
