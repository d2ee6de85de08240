"""What can be measured of loose parts before they have weights: their shapes, and what lies beneath them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, norm, pick, stable_order, unit
from ..geometry.figures import Figure
from ..geometry.kernels import Embedding
from ..geometry.surface import area_normals
from ..weights.influences import Influences
from .falloff import log_length

SAMPLES, ALL_SAMPLES = (9, 160), 100_000  # points of one part, and of all where that leaves each enough
ROOT_DEPTH = 0.008  # a part meets another wherever it is about this near to its closest
NO_GAP = 0.5  # stands for the gap where there is nothing to meet


@dataclass(frozen=True)
class Samples:
    """Some points of each part, in the order of the parts, which are numbered from 0."""

    rows: Array
    parts: Array
    areas: Array

    def reduce(self, ufunc: np.ufunc, values: Array) -> Array:
        return ufunc.reduceat(values, self._starts)

    def mean(self, values: Array, shares: Array | None = None) -> Array:
        return self.reduce(np.add, values * self._amounts(shares).reshape(-1, *[1] * (values.ndim - 1)))

    def table(self, weights: Influences, bone_count: int, shares: Array | None = None) -> Array:
        """(parts, bones) mean weights."""
        return weights.scaled(self._amounts(shares)[:, None]).summed_by(self.parts, len(self._starts), bone_count)

    def pick(self, weights: Influences, choices: Array, bone_count: int) -> Array:
        """(samples, choices) weights of the bones that each sample's part may choose."""
        (count, width), slots = choices.shape, np.full((len(choices), bone_count), choices.shape[1])
        slots[np.arange(count)[:, None], choices] = np.arange(width)
        chosen = Influences(slots.take(self.parts[:, None] * bone_count + weights.bones), weights.weights)
        return pick(chosen.dense(width + 1), pick(slots, choices)[self.parts])

    @cached_property
    def _starts(self) -> Array:
        return np.flatnonzero(np.diff(self.parts, prepend=-1))

    @cached_property
    def _area_shares(self) -> Array:
        return self._normalised(self.areas)

    def _amounts(self, shares: Array | None) -> Array:
        return self._area_shares if shares is None else self._normalised(self.areas * shares)

    def _normalised(self, amounts: Array) -> Array:
        return amounts / self.reduce(np.add, amounts)[self.parts]


@dataclass(frozen=True)
class Beneath:
    """For each sample, the closest point of another part."""

    hits: Embedding
    gaps: Array
    least_gaps: Array  # for each part
    rooted: Array  # near 1 where the part meets the other


@dataclass(frozen=True)
class PartSurvey:
    parts: Array
    samples: Samples
    skin: Beneath
    host: Beneath
    centres: Array
    radii: Array
    columns: list[Array]  # the network's inputs that need no weights


def survey_parts(figure: Figure, parts: Array, hosts: Array) -> PartSurvey:
    """For the sorted `parts`, given a mask of the parts that they may sit on."""
    mesh, samples = figure.mesh, _sample(figure, parts)
    points, normals = mesh.points[samples.rows], mesh.full_surface.normals[samples.rows]
    skin = _beneath(figure, samples, figure.body)
    host = skin if (hosts == figure.body).all() else _beneath(figure, samples, hosts)
    centres, bones = samples.mean(points), figure.rig.subset(figure.body_bones)
    offsets = points - centres[samples.parts]
    spreads = np.linalg.eigvalsh(samples.mean(offsets[:, :, None] * offsets[:, None])).clip(1e-10) ** 0.5
    radii, mean_gaps = norm(spreads) + 1e-3, samples.mean(skin.gaps)
    rises = bones.distances_to(points) - bones.distances_to(skin.hits.interpolate(mesh.points))

    areas, all_sizes, borders = mesh.areas_by_part, np.bincount(mesh.parts), mesh.borders_by_part[parts]
    sizes, body_area = all_sizes[parts], areas[figure.body].sum()
    gaps = skin.least_gaps, host.least_gaps, mean_gaps, samples.reduce(np.maximum, skin.gaps)
    columns = [
        np.log(areas[parts] / body_area) / 3 + 1.5,
        np.log(areas[parts] / radii**2 + 0.1) / 2,
        *log_length(spreads.T),
        np.log(sizes) / 2 - 2,
        borders / sizes,
        borders > 0,
        samples.mean(np.abs(dot(normals, unit(offsets)))),
        np.sqrt(samples.mean((norm(offsets) / radii[samples.parts] - 1) ** 2)),
        *map(log_length, gaps),
        np.sqrt(samples.mean((skin.gaps - mean_gaps[samples.parts]) ** 2)) / (mean_gaps + 1e-3),
        *(samples.mean(np.exp(-each.gaps / 0.015)) for each in (skin, host)),
        samples.mean(np.abs(dot(normals, unit(area_normals(mesh.points, skin.hits.corners))))),
        samples.mean((rises / (skin.gaps + 1e-3)).clip(-1, 1)),
        norm(samples.mean(offsets, skin.rooted)) / radii,
        figure.body[parts],
        np.full(len(parts), areas[figure.body].max() / body_area),
        np.full(len(parts), np.log(figure.body.sum()) / 2),
    ]
    return PartSurvey(parts, samples, skin, host, centres, radii, columns)


def _sample(figure: Figure, parts: Array) -> Samples:
    mesh = figure.mesh
    rows = np.flatnonzero(np.isin(mesh.parts, parts))
    rows = rows[stable_order(mesh.parts[rows])]
    owners = np.searchsorted(parts, mesh.parts[rows])
    sizes = np.bincount(owners)
    ranks = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[owners]
    kept = ranks % -(-sizes // np.clip(ALL_SAMPLES // len(parts), *SAMPLES))[owners] == 0
    return Samples(rows[kept], owners[kept], mesh.full_surface.areas[rows[kept]])


def _beneath(figure: Figure, samples: Samples, hosts: Array) -> Beneath:
    mesh, groups = figure.mesh, (figure.mesh.parts, figure.mesh.parts[samples.rows])
    faces = mesh.triangles.compress(hosts[mesh.parts[mesh.triangles[:, 0]]], 0)
    hits, gaps = kernels.closest_points(mesh.points, faces, mesh.points[samples.rows], groups=groups)
    gaps = np.minimum(gaps, NO_GAP)
    least = samples.reduce(np.minimum, gaps)
    return Beneath(hits, gaps, least, np.exp((least[samples.parts] - gaps) / ROOT_DEPTH) + 1e-9)
