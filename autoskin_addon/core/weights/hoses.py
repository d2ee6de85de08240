"""A machine's cables and bellows look as solid as the rest of it, but must bend or their ends tear out."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, closest_on_segments, dot, mask_of, mean_by, norm, reduce_by, unit
from ..geometry.figures import Figure
from ..geometry.meshes import cells_within
from ..geometry.surface import Surface
from ..geometry.welding import WeldedMesh
from .comparison import rigid_parts
from .influences import Influences

PLUGGED = 0.015  # the gap at which a hose sits in another part
GRIP, OWN_BONE, FREE = 1e-4, 0.03, 100.0  # lengths over which it gives way: to a seat, to a bone in it, to neither
RIBS, SEGMENT_RIBS = 3, 5  # of a bellows, and of one with a bone to itself, which may be a beaded leg
LEAST_POINTS, LINES = 42, 7  # its points, and the lines along which its ribs are counted
THIN, SAG = 2.5, 0.3  # in a cable's girths: its length, and how far its middle is from the line between its ends
CHAINED = 0.15  # a chain's share of a ponytail or a cable that it swings
OPEN = 0.3  # of a tube's points, at most, are on open edges


def plug_in_hoses(figure: Figure, weights: Influences, eligible: Array) -> Influences:
    """Each follows the rigid parts that it sits in, and blends evenly between them."""
    mesh, count = figure.mesh, len(figure.rig)
    eligible = eligible & (figure.stiffness <= 0) & (mesh.borders_by_part < OPEN * np.bincount(mesh.parts))
    eligible &= figure.part_shares(weights, figure.chain_bones) < CHAINED
    hoses = _bellows(figure, eligible) | _cables(mesh, eligible & ~figure.body)
    if not (hoses.any() and (solids := rigid_parts(mesh.parts, weights) & ~hoses & ~figure.scenery).any()):
        return weights
    rows, surface = _surface_of(mesh, hoses)
    hits, gaps = kernels.closest_points(mesh.points, mesh.faces_of(solids), surface.points, PLUGGED)
    seated = np.isfinite(gaps)
    targets = weights[rows].towards(weights.mixed(*hits), seated).dense(count)
    joining = ((mean_by(surface.parts, targets, seated, surface.part_count) > 0).sum(1) > 1)[surface.parts]
    lengths = np.select([seated, figure.on_body[rows]], [GRIP, OWN_BONE], FREE)
    table = surface.smooth(targets, 1 / lengths**2, 1e-9, 600)[joining]
    return weights.replaced(rows[joining], Influences.from_dense(np.maximum(table, 0)).normalised())


def _surface_of(mesh: WeldedMesh, parts: Array) -> tuple[Array, Surface]:
    chosen = parts[mesh.parts]
    return np.flatnonzero(chosen), Surface.of(mesh.points[chosen], cells_within(mesh.full_surface.triangles, chosen))


def _bellows(figure: Figure, eligible: Array) -> Array:
    """A mask of the parts that have ribs all round a bone."""
    mesh, rig = figure.mesh, figure.rig
    ribbed = eligible & (np.bincount(mesh.parts) >= LEAST_POINTS)
    ribbed &= rig.distances_to(mesh.centres_by_part) < mesh.spreads_by_part[0][:, 2] / 2
    bones = kernels.segment_distances(mesh.centres_by_part[ribbed], rig.spans, rig.span_bones).argmin(1)
    for part, axis in zip(np.flatnonzero(ribbed), unit(rig.tails - rig.heads)[bones], strict=True):
        centre, faces = mesh.centres_by_part[part], mesh.faces_of(np.arange(len(ribbed)) == part)
        offsets = mesh.points[mesh.parts == part] - centre
        offsets -= np.outer(dot(offsets, axis), axis)
        ways = unit(offsets[np.linspace(0, len(offsets) - 1, LINES).astype(int)])
        ways += 0.02 * np.cross(axis, ways)  # or each line would run along edges
        starts = centre + norm(offsets).mean() * ways - mesh.extents_by_part[part] * axis
        ribs = SEGMENT_RIBS if figure.body[part] else RIBS
        crossings = kernels.pierce(mesh.points, faces, starts, np.tile(axis, (LINES, 1)), 2 * ribs)
        ribbed[part] = (crossings[:, -1] >= 0).mean() > 0.8
    return ribbed


def _cables(mesh: WeldedMesh, eligible: Array) -> Array:
    """A mask of the thin tubes that curve. A straight one is a piston."""
    tubes = eligible & (mesh.areas_by_part < mesh.extents_by_part**2) & (mesh.areas_by_part > 0)
    if not tubes.any():
        return tubes
    rows, surface = _surface_of(mesh, tubes)
    parts, numbers = surface.parts, np.arange(len(rows))

    def furthest(starts: Array) -> tuple[Array, Array]:
        distances = surface.distances_from(mask_of(starts, len(rows)), surface.edge_lengths)
        greatest = distances == reduce_by(np.maximum, parts, distances)[parts]
        return reduce_by(np.maximum, parts, numbers * greatest), distances

    starts, _ = furthest(reduce_by(np.minimum, parts, numbers))
    ends, distances = furthest(starts)
    lengths = distances[ends] + 1e-9
    girths, halfway = surface.part_areas[starts] / lengths, np.abs(distances / lengths[parts] - 0.5) < 0.15
    middles = mean_by(parts, surface.points, halfway, len(starts))
    sags = norm(middles - closest_on_segments(middles, surface.points[starts], surface.points[ends]))
    cables = (lengths > THIN * girths) & (sags > SAG * girths) & mask_of(parts[halfway], len(starts))
    return mask_of(mesh.parts[rows[cables[parts]]], len(tubes))
