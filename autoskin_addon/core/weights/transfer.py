"""Closest-point transfer with inpainting: a layer takes the skin's weights where it lies close, and a smooth fill
where it hangs free. Where the two surfaces coincide the weights are the skin's exactly.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array, dot, mask_of, mean_by, norm, smoothstep, unit
from ..geometry.kernels import Embedding
from ..geometry.meshes import all_in, cells_within
from ..geometry.surface import Surface
from ..geometry.welding import WeldedMesh
from .comparison import difference
from .influences import Influences

# Lengths are in a space where the character is 2 across.
TOUCHING = 2e-4  # surfaces this near coincide
CLOSE, FREE = 0.015, 0.18  # gaps at which a layer starts to come loose, and at which it hangs free
GRIP = 0.008  # the length over which a close layer smooths the skin's weights
SLACK = 0.5  # how that length grows with the gap
SPAN = 0.08  # how far to either side a layer comes loose where it bridges two limbs
DRIFT = 1.0  # the length over which a free layer returns to its own estimate
HANGING_DRIFT = 0.12  # the same where it only hangs beside the skin, as a cape does
FLESH_DRIFT = 0.045  # the same for what has bones inside it and no skin
PARALLEL = (0.5, 0.9)  # cosines between the normals; a panel that spans two limbs meets each at an angle
WORN = (0.005, 0.03)  # the share of a part that lies on the skin; below it the part is no layer of that skin
PRESSED = 0.04  # how far beneath a layer its own skin is looked for, when other skin is closer
ONE_SIDED = 0.6  # the share of a part that faces as its skin does, less the share that does not
THICK, LEAST_LINED, STITCH = 0.01, 0.03, 10.0  # the most between two sides of a cloth, its area, and their tie
SEWN = 25.0  # how much more firmly a trim holds to its garment than that does to the skin
DOUBLED = 0.6  # of a part's points, which face others on its second side
TEAR_JUMP, TEAR_CHANGE = 1.5, 1.0  # along one edge: the closest point's jump over its length, and the weights' change
TEAR_SLACK = 0.01  # a smaller jump is only roughness


@dataclass(frozen=True)
class Layer:
    """Some points of a mesh, over the skin that others form."""

    rows: Array
    surface: Surface
    skin: Surface  # over all of the mesh's points
    hits: Embedding  # the closest skin
    gaps: Array

    @cached_property
    def contact(self) -> Array:
        """How surely each point lies on the skin closest to it, from 0 to 1."""
        cosines = np.abs(dot(self.surface.normals, unit(self.hits.interpolate(self.skin.normals))))
        parallel = np.maximum(smoothstep(*PARALLEL, cosines), self.gaps < CLOSE)  # tight folds follow regardless
        return (1 - smoothstep(CLOSE, FREE, self.gaps)) ** 2 * parallel

    @property
    def past_the_end(self) -> Array:
        """Near 1 beyond the skin's open end, where there is nothing to follow, as under a painted head."""
        return (self.hits.interpolate(self.skin.on_border) > 0.99) * smoothstep(CLOSE, 4 * CLOSE, self.gaps)


def lay_over(mesh: WeldedMesh, upper: Array, lower: Array) -> Layer | None:
    """The points of one mask over those of another. None if either is empty."""
    faces = mesh.full_surface.triangles
    skin_faces = faces[all_in(faces, lower)]
    if not (len(skin_faces) and upper.any()):
        return None
    surface = Surface.of(mesh.points[upper], cells_within(faces, upper))
    hits, gaps = kernels.closest_points(mesh.points, skin_faces, surface.points)
    return _on_its_own_side(Layer(np.flatnonzero(upper), surface, Surface.of(mesh.points, skin_faces), hits, gaps))


def _on_its_own_side(layer: Layer) -> Layer:
    """Where an arm presses on a jacket's side, the closest skin is the arm's, which faces the other way."""
    surface, skin = layer.surface, layer.skin
    middles = mean_by(skin.parts, skin.points, skin.areas, skin.part_count)[skin.parts]
    inverted = np.bincount(skin.parts, skin.areas * dot(skin.normals, skin.points - middles))[skin.parts] < 0
    normals = np.where(inverted[:, None], -skin.normals, skin.normals)
    cosines = dot(surface.normals, unit(layer.hits.interpolate(normals)))
    # Most of a part decides which is its outside. Cloth with two sides has no such majority.
    votes = mean_by(surface.parts, np.sign(cosines), surface.areas, surface.part_count)[surface.parts]
    rows = np.flatnonzero((np.abs(votes) > ONE_SIDED) & (cosines * np.sign(votes) < 0.2) & (layer.gaps < PRESSED))
    if not len(rows):
        return layer
    faces = np.where(inverted[skin.triangles[:, :1]], skin.triangles[:, ::-1], skin.triangles)
    outwards = surface.normals[rows] * np.sign(votes[rows, None])
    hits, gaps = kernels.closest_points(skin.points, faces, surface.points[rows], PRESSED, facings=outwards)
    better = np.isfinite(gaps)
    for ours, theirs in zip((*layer.hits, layer.gaps), (*hits, gaps), strict=True):
        ours[rows[better]] = theirs[better]
    return layer


def follow(
    layer: Layer,
    skin_weights: Influences,
    estimate: Influences,
    attached: Array | float = 1,
    least_contact: Array | float = 0,
) -> Influences:
    """Weights for the layer's points, which drift slowly towards their own `estimate` where they hang free."""
    surface, copied = layer.surface, skin_weights.mixed(*layer.hits)
    trust = np.maximum(layer.contact * attached, least_contact) * _usable(layer, copied)
    drift = 1 / DRIFT**2 + (1 - attached) / HANGING_DRIFT**2 + layer.past_the_end / FLESH_DRIFT**2
    followed = _inpaint(layer, copied, trust, estimate, drift)
    worn = smoothstep(*WORN, mean_by(surface.parts, trust, surface.areas, surface.part_count))[surface.parts]
    return _exact(layer, copied, estimate.towards(followed, np.maximum(worn, trust)), attached)


def follow_at_any_gap(layer: Layer, skin_weights: Influences, estimate: Influences) -> Influences:
    copied = skin_weights.mixed(*layer.hits)
    return _exact(layer, copied, _inpaint(layer, copied, _usable(layer, copied), estimate, 1 / DRIFT**2), 1)


def sewn_on(layer: Layer, weights: Influences, touching: Array, staying: Array) -> Influences:
    """The layer takes the weights beneath it where it touches, and carries them on up to where it keeps its own."""
    copied, drift = weights.mixed(*layer.hits), 1 / DRIFT**2 + staying / GRIP**2
    return _inpaint(layer, copied, SEWN * touching, weights[layer.rows], drift)


def meet(layer: Layer, skin_weights: Influences, estimate: Influences) -> Influences:
    """For a piece of a body, such as a new head: it keeps its own `estimate`, but for where it meets the skin."""
    copied = skin_weights.mixed(*layer.hits)
    hems = layer.surface.on_border * smoothstep(2 * CLOSE, CLOSE, layer.gaps)  # where any slip would show
    trust = layer.contact * _usable(layer, copied) * (1 - layer.past_the_end) * (1 + SEWN * hems)
    return _exact(layer, copied, _inpaint(layer, copied, trust, estimate, 1 / FLESH_DRIFT**2, sharp=True), 1)


def _inpaint(
    layer: Layer, copied: Influences, trust: Array, estimate: Influences, drift: Array | float, sharp: bool = False
) -> Influences:
    """The smooth field between the two. With `sharp`, only the difference from the estimate is smoothed."""
    gaps = np.minimum(layer.gaps, FREE / 2)
    hold = trust / (np.minimum(GRIP, TOUCHING + 4 * gaps) + SLACK * gaps) ** 2
    targets = estimate.towards(copied, hold / (hold + drift))
    used = targets.in_use(int(max(targets.bones.max(), estimate.bones.max())) + 1, 0)
    columns = np.maximum(np.cumsum(used) - 1, 0)
    table = targets.renumbered(columns).dense(used.sum())
    spared = estimate.only(used).renumbered(columns).dense(used.sum()) if sharp else 0
    surface, stitches = layer.surface, _stitches(layer, copied)
    edges, stiffness = np.vstack([surface.edges, stitches]), np.append(surface.cotan_weights, [STITCH] * len(stitches))
    screening = (hold + drift) * surface.areas
    table = spared + kernels.solve_screened_poisson(edges, stiffness, screening, table - spared, 1e-4, 600)
    return Influences.from_dense(np.maximum(table, 0)).renumbered(np.flatnonzero(used)).normalised()


def _stitches(layer: Layer, copied: Influences) -> Array:
    """Edges between the two sides of thick or lined cloth. Where two sleeves touch, the skins beneath them differ."""
    surface = layer.surface
    rows = np.flatnonzero((layer.gaps > TOUCHING) & (surface.part_areas > LEAST_LINED))
    if not len(rows):
        return np.empty((0, 2), np.int32)
    ways, rows = np.vstack([surface.normals[rows], -surface.normals[rows]]), np.tile(rows, 2)
    met, depths = kernels.cast_rays(
        surface.points, surface.triangles, surface.points[rows] + TOUCHING * ways, THICK * ways
    )
    rows, corners, depths = rows[met >= 0], surface.triangles[met[met >= 0]], THICK * depths[met >= 0]
    lengths = norm(surface.points[corners] - surface.points[rows, None])
    others = corners[np.arange(len(rows)), lengths.argmin(1)]
    # Close to the skin the weights change quickly, and stitches here and there would pucker the cloth.
    faced = mask_of(rows[lengths.min(1) < 1.2 * (depths + TOUCHING)], len(surface.points))
    doubled = mean_by(surface.parts, faced, surface.areas, surface.part_count)[surface.parts] > DOUBLED
    sound = (faced & doubled | (layer.gaps > 2 * CLOSE))[rows]
    return np.column_stack([rows, others])[sound & (difference(copied[rows], copied[others]) < 0.5)]


def _exact(layer: Layer, copied: Influences, weights: Influences, attached: Array | float) -> Influences:
    touching = 1 - smoothstep(TOUCHING, 3 * TOUCHING, layer.gaps)
    return weights.towards(copied, touching * attached * (copied.totals > 0.5))


def _usable(layer: Layer, copied: Influences) -> Array:
    """0 over unweighted skin, and where the closest skin jumps from one limb to another, as between a skirt's legs."""
    surface, closest = layer.surface, layer.hits.interpolate(layer.skin.points)
    first, second = surface.edges.T
    jumps = np.flatnonzero(norm(closest[first] - closest[second]) > TEAR_JUMP * surface.edge_lengths + TEAR_SLACK)
    count = int(copied.bones.max()) + 1
    changes = np.abs(copied[first[jumps]].dense(count) - copied[second[jumps]].dense(count)).sum(1)
    tears = mask_of(surface.edges[jumps[changes > TEAR_CHANGE]], len(closest))
    reach = SPAN * np.clip(layer.gaps / CLOSE, 0.2, 1)
    return (copied.totals > 0.5) * smoothstep(0, reach, surface.distances_from(tears, surface.edge_lengths)) ** 2
