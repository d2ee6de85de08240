"""Which loose parts are the body.

The body is the innermost surface around the bones. The rest are accessories: clothes, hair, eyes, teeth, armour, props.
"""

from dataclasses import dataclass

import numpy as np

from ..skeleton.rig import Rig, faces_in_the_way
from ..skeleton.roles import HANGING_ROLES, INNER_ROLES, named
from ..skeleton.things import BAGS, HEADWEAR, bones_for
from . import kernels
from .arrays import Array, mask_of, mean_by, norm, reduce_by, sum_by
from .surface import area_normals
from .welding import WeldedMesh

SAMPLES = np.array([0.15, 0.5, 0.85], np.float32)  # along each bone
RAYS, DEPTH = 20, 8  # from each sample, and the surfaces that a ray is followed through
ENCLOSED = 0.62  # of a bone's rays; a flat sheet beside it stops half at the most
UNCOVERED = 0.25  # of the rays that meet a part from its bones; the rest meet something else first
COVERING = 0.6  # of a part's area; with more of the body beneath it than this, it is worn
PROBES = 3000  # triangles that stand for the parts' area
TINY = 0.015  # of the body's area
IN_VIEW = 0.22  # of the rays from a part's own bones
LARGEST_WORN, FURTHEST_WORN = 2.5, 0.4  # times the size of the character
FLAT = 0.08  # a floor's thickness over its width
LEAST_ENCLOSED = 0.3  # of the skeleton's length, for the enclosing parts to pass for a body
SURROUNDED, GLIMPSE = 0.75, 0.03  # of a bone's rays: those that meet anything, and those that meet one fragment


@dataclass(frozen=True)
class Enclosures:
    """A row for each bone and each part that its rays meet."""

    bones: Array
    parts: Array
    first: Array  # the share of the rays that meet this part first
    met: Array  # the share that meet it at all
    odd: Array  # the share that cross it an odd number of times: few from a cavity, such as the mouth

    @property
    def enclosing(self) -> Array:
        return self.met > ENCLOSED

    def surrounded_by(self, parts: Array, bone_count: int) -> Array:
        """A mask of the bones that the parts of a mask enclose together."""
        return np.bincount(self.bones, self.first * parts[self.parts], bone_count) > SURROUNDED


def bone_samples(rig: Rig) -> Array:
    """(bones, samples, 3)"""
    return rig.heads[:, None] + SAMPLES[:, None] * (rig.tails - rig.heads)[:, None]


def gaps_to_boxes(lows: Array, highs: Array, rig: Rig, bone: int) -> Array:
    samples = bone_samples(rig)[bone]
    return norm(np.maximum(lows[:, None] - samples, samples - highs[:, None]).clip(0)).min(1)


def find_enclosures(mesh: WeldedMesh, rig: Rig) -> Enclosures:
    count, part_count = len(SAMPLES) * RAYS, mesh.part_count
    steps = np.arange(count).reshape(RAYS, -1).T.ravel()  # a Fibonacci spiral, dealt out among the samples
    heights, angles = 1 - (2 * steps + 1) / count, steps * np.pi * (3 - np.sqrt(5))
    ways = np.column_stack([np.sqrt(1 - heights**2) * wave(angles) for wave in (np.cos, np.sin)] + [heights])
    origins = np.repeat(bone_samples(rig).reshape(-1, 3), RAYS, axis=0)
    met = kernels.pierce(mesh.points, mesh.triangles, origins, np.tile(ways, (len(rig), 1)), DEPTH)
    met = np.append(mesh.parts[mesh.triangles[:, 0]], -1)[met]
    rays, depths = np.nonzero(met >= 0)
    meetings, firsts, crossings = np.unique(
        rays * part_count + met[rays, depths], return_index=True, return_counts=True
    )
    keys, rows = np.unique(meetings // (count * part_count) * part_count + meetings % part_count, return_inverse=True)
    shares = (np.bincount(rows, hits, len(keys)) / count for hits in (depths[firsts] == 0, None, crossings % 2))
    return Enclosures(keys // part_count, keys % part_count, *shares)


def structural_bones(rig: Rig) -> Array:
    """A mask of those that their names would put in the body."""
    on_the_floor = named(rig.names, "root") & (rig.parents < 0)  # under any gown
    for_things = named(rig.names, *INNER_ROLES, *HANGING_ROLES, "socket") | bones_for(rig, HEADWEAR, BAGS)
    return ~for_things & ~named(rig.names, "control") & ~on_the_floor


def find_body(mesh: WeldedMesh, rig: Rig, rays: Enclosures) -> tuple[Array, Array]:
    """Masks of the parts: the body, and the scenery, which is too large or too far off to be worn."""
    count, faces = mesh.part_count, mesh.parts[mesh.triangles[:, 0]]
    areas = sum_by(faces, norm(area_normals(mesh.points, mesh.triangles)), count)
    structural = structural_bones(rig)
    counted = rays.enclosing & structural[rays.bones]
    first, met, held = (np.bincount(rays.parts, counted * values, count) for values in (rays.first, rays.met, 1))
    body = (held > 0) & (first > UNCOVERED * met)
    if body.sum() > 1:
        body &= _covering_shares(mesh, rig.subset(structural), body) < COVERING
    enclosed = np.bincount(rays.bones, counted & body[rays.parts], len(rig)) > 0

    lows, highs = mesh.boxes_by_part
    core = np.vstack([rig.heads, rig.tails, lows[body], highs[body]])
    size, gaps = norm(np.ptp(core, axis=0)), reduce_by(np.minimum, mesh.parts, rig.distances_to(mesh.points))
    scenery = ~body & ((norm(highs - lows) > LARGEST_WORN * size) | (gaps > FURTHEST_WORN * size))
    scenery |= ~body & _floors(lows, highs, core.min(0), core.max(0))
    scenery &= (~scenery & (areas > 0)).any()

    lengths = norm(rig.tails - rig.heads) * structural
    # A cut-out, or a skin of fragments. By length alone, one long root would make any figure so.
    if lengths @ enclosed <= LEAST_ENCLOSED * lengths.sum() and 2 * enclosed.sum() <= structural.sum():
        return ~scenery, scenery
    # Bones within the body that no one part encloses lie under a patch of fragments.
    patched = structural & ~enclosed & rig.is_ancestor[enclosed].any(0)
    patched &= rays.surrounded_by(~scenery, len(rig))
    body[rays.parts[patched[rays.bones] & (rays.first > GLIMPSE) & ~scenery[rays.parts]]] = True
    # On a body of skin, a tiny part around bones that carry nothing further is an eye or the like.
    if areas[skin := np.argmax(areas * body)] > areas[body].sum() / 2:
        in_skin = mask_of(rays.bones[rays.enclosing & (rays.parts == skin)], len(rig))
        leads_on = mask_of(rig.parents, len(rig)) & ~in_skin
        body &= (np.bincount(rays.parts, counted & leads_on[rays.bones], count) > 0) | (
            areas > TINY * areas[body].sum()
        )
        # A toe's bone often lies on the floor, and so in a sole.
        toes = named(rig.names, "toe") & in_skin[rig.parents] & ~leads_on
        body &= np.bincount(rays.parts, counted & ~toes[rays.bones], count) >= (held > 0)
        body[skin] = True
        # Nor is a curtain of hair a limb, though it half surrounds its bones: from there the skin is in plain view.
        in_view = np.bincount(rays.bones, rays.first * (rays.parts == skin), len(rig))[rays.bones]
        own = (structural & ~in_skin)[rays.bones] & (rays.met > ENCLOSED / 2) & (rays.parts != skin)
        body &= (mean_by(rays.parts, in_view, own, count) < IN_VIEW) | (np.bincount(rays.parts, own, count) < 2)
    return body & ~scenery, scenery


def _floors(lows: Array, highs: Array, low: Array, high: Array) -> Array:
    """A mask of the flat parts as wide as the character, that its box stands on."""
    extents, own, parts = highs - lows, high - low, np.arange(len(lows))
    axes, (thickness, width, _) = extents.argmin(1), np.sort(extents, axis=1).T
    beneath = highs[parts, axes] < (low + FLAT * own)[axes]
    # The back of a person is a side of the box too, but not one that can be stood on.
    return (thickness < FLAT * width) & (width > 0.8 * own.max()) & beneath & (own[axes] > 0.3 * own.max())


def _covering_shares(mesh: WeldedMesh, rig: Rig, chosen: Array) -> Array:
    """For each of the chosen parts, how much of it has another of them between it and the nearest bone."""
    faces = mesh.faces_of(chosen)
    owners, areas = mesh.parts[faces[:, 0]], norm(area_normals(mesh.points, faces))
    probes = np.flatnonzero(faces.min(1) % (len(faces) // PROBES + 1) == 0)
    met = faces_in_the_way(mesh.points, faces, mesh.points[faces[probes]].mean(1), rig.spans)
    return mean_by(owners[probes], (met >= 0) & (owners[met] != owners[probes]), areas[probes], mesh.part_count)
