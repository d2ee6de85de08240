"""What the network is told of each node: the shape around it, and the flesh beneath it."""

import numpy as np

from ..geometry.arrays import Array, dot, mean_by, norm, squash
from ..prior.heat import Heat
from .falloff import log_length
from .neighbourhoods import Neighbourhoods

SHAPE_WIDTH, FLESH_WIDTH = 19, 8


def shape(heat: Heat, hoods: Neighbourhoods) -> Array:
    surface, distances = heat.surface, heat.distances
    points, normals, areas, parts = surface.points, surface.normals, surface.areas, surface.parts

    def over_part(*values: Array) -> Array:
        return mean_by(parts, np.column_stack(values), areas, surface.part_count).take(parts, 0)

    nearest, part_areas, has_beneath = distances.nearest, surface.part_areas, np.isfinite(hoods.gaps)
    gaps = np.where(has_beneath, hoods.gaps, 1)
    means = over_part(points, normals, surface.on_border, np.exp(-gaps / 0.02))
    from_part, part_normals, (borders, contacts) = points - means[:, :3], means[:, 3:6], means[:, 6:].T
    part_radii = np.sqrt(over_part(dot(from_part, from_part))[:, 0])
    ring_offsets = points.take(hoods.lists["ring"], 0) - points
    ring_lengths = norm(ring_offsets)
    columns = [
        log_length(nearest),
        np.log(nearest / distances.straight.min(1)),
        log_length(ring_lengths.mean(0)),
        norm(points - surface.centre) * 2 - 1,
        2 * (dot(ring_offsets, normals) / (ring_lengths + 1e-12)).mean(0),
        dot(normals.take(hoods.lists["near"], 0).mean(0), normals),
        surface.on_border,
        np.log(part_areas / areas.sum()) / 3 + 1,
        log_length(part_radii),
        np.log(part_areas / (part_radii**2 + 1e-8) + 0.1) / 2,
        borders,
        norm(part_normals),
        squash(norm(from_part) / (part_radii + 1e-6)),
        np.exp(-gaps / 0.02),
        np.exp(-gaps / nearest),
        has_beneath * dot(normals, normals.take(hoods.beneath, 0)),
        has_beneath * np.tanh(np.log(part_areas[hoods.beneath] / part_areas)),
        contacts,
        np.full(len(points), np.log(surface.part_count) / 3),
    ]
    return np.stack(columns, axis=-1, dtype=np.float32)


def flesh(heat: Heat) -> Array:
    surface, nearest = heat.surface, heat.distances.nearest
    bulk = np.log(heat.radii / nearest + 0.05)
    columns = [log_length(heat.radii), bulk, heat.across >= 0, np.log(heat.nearest_facing / nearest)]
    # Smoothing lifts a crease and lowers a bulge. Artists end a bone's reach in the creases.
    fields = np.column_stack([surface.points, bulk])
    for screening in (30, 3):
        smooth = surface.smooth(fields, screening / nearest**2)
        lift = dot(smooth[:, :3] - surface.points, surface.normals) / nearest
        columns += [np.tanh(lift * screening**0.5), smooth[:, 3]]
    return np.stack(columns, axis=-1, dtype=np.float32)
