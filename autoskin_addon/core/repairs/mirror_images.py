"""Finds each vertex's mirror image on the surface, however the two sides are meshed."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import TABLE_SIZE, Array, closest_on_segments, dot, norm, sum_by, unit
from ..geometry.kernels import Embedding
from ..geometry.proxy import outward_surface
from ..geometry.surface import area_normals
from ..geometry.welding import WELD_TOLERANCE, weld
from ..job import Progress, no_progress
from ..skeleton.rig import Rig
from ..skeleton.symmetry import JOINT_TOLERANCE, Mirror, find_mirror

# Lengths are in a space where the character is 2 across.
IMAGE_REACH = 0.06  # how unlike the two sides may be
EVEN = 1e-3  # how far a joint may be from its twin's image
OFF_CENTRE = 0.04  # how far from the plane a spine or a tail may stray
ALIGNED = np.cos(np.radians(12))
AREA_RATIO = 2.0  # a part's image is about its size: a pouch on one hip is no image of the other hip
EXACT, SLIDE = 1e-4, 0.04  # the gaps to the surface of an image that stays, and of one that finds nothing to slide to
STIFFNESS = (0.02, 0.02, 0.01, 0.005, 0.002)  # the lengths over which images move together, in each round
PART_SPACING = 8.0
OPPOSITES = {"L": "R", "l": "r", "Left": "Right", "left": "right", "LEFT": "RIGHT"}
OPPOSITES |= {right: left for left, right in OPPOSITES.items()}
# Blender looks only at a name's ends, and so misses "mixamorig:LeftArm" and "Bip01_L_Thigh".
SIDE = re.compile(r"Left|Right|left|right|LEFT|RIGHT|(?<![A-Za-z])[LRlr](?![A-Za-z])")
SERIAL = re.compile(r"_\d+$")  # some exporters number every bone, and twins then differ: "fin.L_012", "fin.R_019"


def twins_by_name(names: Sequence[str]) -> Array:
    """Each bone's twin, or itself."""
    sided = list(filter(SIDE.search, names))
    if all(map(SERIAL.search, sided)) and len({SERIAL.sub("", name) for name in sided}) == len(sided):
        names = [SERIAL.sub("", name) if name in sided else name for name in names]
    numbers = {name: number for number, name in enumerate(names)}
    flipped = (SIDE.sub(lambda side: OPPOSITES[side[0]], name) for name in names)
    return np.array([numbers.get(name, number) for number, name in enumerate(flipped)])


def pair_bones(rig: Rig, normal: Array, origin: Array) -> Mirror:
    """Pairs bones by name, or else by position. With no pairs, the plane is the given one.

    The plane faces the same way as `normal` does.
    """
    bones, twins, found = np.arange(len(rig)), twins_by_name(rig.names), find_mirror(rig)
    named = twins != bones
    spans = (rig.heads + rig.tails - rig.heads[twins] - rig.tails[twins])[named]
    agreed = found and 2 * (found.partners == twins)[named].sum() >= named.sum()
    if norm(spans).sum() > JOINT_TOLERANCE and not agreed:
        across = unit(np.median(unit(spans) * np.sign(spans @ spans[norm(spans).argmax()])[:, None], axis=0))
        offset = float(np.median((rig.heads + rig.heads[twins])[named] @ across) / 2)
    elif found:
        across, offset = found.normal, found.offset
    else:
        across, offset = normal, float(origin @ normal)
    # Uneven joints tilt the estimate, so the given plane is the better guess where the two nearly agree.
    misfit = np.abs(spans - (spans @ across)[:, None] * across).max(initial=0)
    if misfit > JOINT_TOLERANCE and abs(across @ normal) > ALIGNED and abs(origin @ across - offset) < OFF_CENTRE:
        across, offset = normal, float(origin @ normal)
    placed = found.partners if found else bones
    partners = np.where(named, twins, np.where(named[placed], bones, placed))
    sided = np.array([bool(SIDE.search(name)) for name in rig.names])
    central = np.abs(rig.heads @ across - offset) < np.where(sided, 2 * JOINT_TOLERANCE, OFF_CENTRE)
    partners = _with_uneven_twins(rig, Mirror(across, offset, partners, (partners != bones) | central), sided)
    sign = 1 if across @ normal >= 0 else -1
    return Mirror(sign * across, sign * offset, partners, (partners != bones) | central)


def _with_uneven_twins(rig: Rig, mirror: Mirror, sided: Array) -> Array:
    """Pairs bones with no side in their names that lie near each other's images, and alike in the hierarchy."""
    partners, single = mirror.partners.copy(), np.flatnonzero(~mirror.matched & ~sided)
    if len(single) > 1:
        middles = (rig.heads + rig.tails)[single] / 2
        kinds = (rig.is_ancestor.sum(1) * len(rig) + rig.is_ancestor.sum(0))[single]
        gaps = np.where(kinds[:, None] == kinds, norm(mirror.reflect(middles)[:, None] - middles), np.inf)
        nearest = gaps.argmin(1)
        mutual = (nearest[nearest] == np.arange(len(single))) & (gaps.min(1) < IMAGE_REACH)
        partners[single[mutual]] = single[nearest[mutual]]
    return partners


def fitted_images(vertices: Array, triangles: Array, rig: Rig, mirror: Mirror) -> Array:
    """The vertices' reflections. Where a limb rests unlike its twin, they move as far as its bones are from the twin's.

    Joints may be uneven in a mesh that is not, so each bone's vertices move only if they then fit the surface better.
    """
    images = mirror.reflect(vertices)
    head_shifts, tail_shifts = (
        (ends[mirror.partners] - mirror.reflect(ends)) * mirror.matched[:, None] for ends in (rig.heads, rig.tails)
    )
    if max(norm(head_shifts).max(), norm(tail_shifts).max()) < EVEN:
        return images
    pieces = np.array_split(vertices, len(vertices) * len(rig) // TABLE_SIZE + 1)
    bones = np.concatenate([kernels.segment_distances(each, rig.spans, rig.span_bones).argmin(1) for each in pieces])
    heads, tails = rig.heads[bones], rig.tails[bones]
    along = norm(closest_on_segments(vertices, heads, tails) - heads) / (norm(tails - heads) + 1e-9)
    moved = images + head_shifts[bones] + along[:, None] * (tail_shifts - head_shifts)[bones]
    plain, fitted = (
        np.bincount(bones, kernels.closest_points(vertices, triangles, places, IMAGE_REACH)[1].clip(max=IMAGE_REACH))
        for places in (images, moved)
    )
    return np.where((fitted < plain)[bones, None], moved, images)


def slid_onto_surface(vertices: Array, triangles: Array, rig: Rig, mirror: Mirror, images: Array) -> Array:
    """Moves the images, as one pliable sheet, onto skin that faces as they do.

    A scanned finger lies a little off its twin, and the closest skin to one of its flanks is then the next finger's.
    """
    mesh = weld(vertices, triangles)
    places = images[mesh.point_vertices]
    hits, gaps = kernels.closest_points(mesh.points, mesh.triangles, places, 2 * EXACT)
    if (gaps <= EXACT).all():
        return images
    # Only a twin vertex holds an image fast. On a flat end, it may lie on the next finger's by chance.
    uneven = (gaps > EXACT) | (norm(mesh.points[hits.nearest_corners()] - places) > EXACT)
    surface = outward_surface(mesh.points, mesh.triangles, rig)
    facings = replace(mirror, offset=0).reflect(surface.normals[uneven])
    for length in STIFFNESS:
        hits, gaps = kernels.closest_points(mesh.points, surface.triangles, places[uneven], SLIDE, facings=facings)
        pulls, holds = np.zeros_like(mesh.points), np.ones(len(places), np.float32)
        pulls[uneven] = np.where(np.isfinite(gaps)[:, None], hits.interpolate(mesh.points) - places[uneven], 0)
        holds[uneven] = np.isfinite(gaps) + 0.01
        places = places + uneven[:, None] * surface.smooth(pulls, holds / length**2)
    return places[mesh.vertex_points]


def find_images(vertices: Array, triangles: Array, mirror: Mirror, images: Array) -> tuple[Embedding, Array]:
    """The surface at each vertex's place in `images`, and a mask of the vertices that have one.

    A loose part looks only at its own twin, so that a shirt never takes the skin beneath it for its image.
    """
    mesh = weld(vertices, triangles)
    parts = mesh.parts[mesh.vertex_points]
    count = int(parts.max()) + 1
    areas = sum_by(parts[triangles[:, 0]], norm(area_normals(vertices, triangles)), count)
    hits, gaps = kernels.closest_points(vertices, triangles, images, IMAGE_REACH)
    met = parts[hits.corners[:, 0]]
    alike = np.isfinite(gaps) & (areas[met] <= AREA_RATIO * areas[parts]) & (areas[parts] <= AREA_RATIO * areas[met])
    # A part's twin is the one of its own size that most of its vertices' images lie on.
    links, votes = np.unique(parts[alike].astype(np.int64) * count + met[alike], return_counts=True)
    links = links[np.argsort(votes, kind="stable")]
    twins = np.arange(count)
    twins[links // count] = links % count
    if len(astray := np.flatnonzero(met != twins[parts])):
        # With each part moved to a place of its own, one search finds the closest point on any chosen part.
        places = PART_SPACING * np.column_stack(np.unravel_index(np.arange(count), (int(np.cbrt(count)) + 1,) * 3))
        queries = images[astray] + places[twins[parts[astray]]]
        again, gaps[astray] = kernels.closest_points(vertices + places[parts], triangles, queries, IMAGE_REACH)
        hits.corners[astray], hits.shares[astray] = again
    # A part that is off to one side has no twin but itself, and its own surface is no image of it.
    sides = np.sign(heights(vertices, mirror))
    one_sided = (twins == np.arange(count)) & (np.abs(np.bincount(parts, sides)) == np.bincount(parts))
    return hits, np.isfinite(gaps) & ~one_sided[parts]


def heights(points: Array, mirror: Mirror) -> Array:
    """Signed distances from the plane, which are exactly 0 on it."""
    distances = dot(points, mirror.normal) - mirror.offset
    return distances * (np.abs(distances) > 10 * WELD_TOLERANCE)


def mirrored_selection(
    vertices: Array, triangles: Array, mirror: Mirror, selected: Array, progress: Progress = no_progress
) -> Array:
    """The selected vertices and their images."""
    hits, found = find_images(vertices, triangles, mirror, mirror.reflect(vertices))
    points = weld(vertices, triangles)
    return selected | (found & points.points_of(np.flatnonzero(selected))[points.vertex_points[hits.nearest_corners()]])
