"""What can be measured of loose parts before they have weights: their shapes, and what lies beneath them."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot, norm, unit
from ..geometry.figures import Figure
from ..geometry.kernels import Embedding
from ..geometry.samples import Samples, sample_parts
from ..geometry.surface import area_normals
from .falloff import log_length

ROOT_DEPTH = 0.008  # a part meets another wherever it is about this near to its closest
NO_GAP = 0.5  # stands for the gap where there is nothing to meet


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
    mesh, samples = figure.mesh, sample_parts(figure.mesh, parts)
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


def _beneath(figure: Figure, samples: Samples, hosts: Array) -> Beneath:
    mesh = figure.mesh
    faces = mesh.faces_of(hosts)
    hits, gaps = samples.closest_others(mesh, faces)
    gaps = np.minimum(gaps, NO_GAP)
    least = samples.reduce(np.minimum, gaps)
    return Beneath(hits, gaps, least, np.exp((least[samples.parts] - gaps) / ROOT_DEPTH) + 1e-9)
