"""What the network is told of each node: the shape around it, and the flesh beneath it."""

import numpy as np

from ..geometry.arrays import Array, dot, mean_by, norm, squash, unit
from ..prior.heat import Heat
from .falloff import log_length
from .neighbourhoods import Neighbourhoods

SHAPE_WIDTH, FLESH_WIDTH = 19, 8


def shape(heat: Heat, hoods: Neighbourhoods) -> Array:
    surface, distances = heat.surface, heat.distances
    points, normals, areas, parts = surface.points, surface.normals, surface.areas, surface.parts

    def over_part(values: Array) -> Array:
        return mean_by(parts, values, areas, surface.part_count)[parts]

    part_areas = surface.part_areas
    from_part = points - over_part(points)
    part_radii = np.sqrt(over_part(dot(from_part, from_part)))
    nearest = distances.nearest
    ring, near = hoods.lists["ring"], hoods.lists["near"]
    ring_offsets = points[ring] - points
    has_beneath = np.isfinite(hoods.gaps)
    gaps = np.where(has_beneath, hoods.gaps, 1)
    columns = [
        log_length(nearest),
        np.log(nearest / distances.straight.min(1)),
        log_length(norm(ring_offsets).mean(0)),
        norm(points - np.average(points, 0, areas)) * 2 - 1,
        2 * dot(unit(ring_offsets).mean(0), normals),
        dot(normals[near].mean(0), normals),
        surface.on_border,
        np.log(part_areas / areas.sum()) / 3 + 1,
        log_length(part_radii),
        np.log(part_areas / (part_radii**2 + 1e-8) + 0.1) / 2,
        over_part(surface.on_border),
        norm(over_part(normals)),
        squash(norm(from_part) / (part_radii + 1e-6)),
        np.exp(-gaps / 0.02),
        np.exp(-gaps / nearest),
        has_beneath * dot(normals, normals[hoods.beneath]),
        has_beneath * np.tanh(np.log(part_areas[hoods.beneath] / part_areas)),
        over_part(np.exp(-gaps / 0.02)),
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
