"""Makes clothes follow the body: its weights where they lie close, a smooth fill where they hang free."""

import numpy as np

from ..errors import AutoSkinError
from ..geometry import kernels
from ..geometry.arrays import Array, closest_on_segments, dot, mean_by, norm, smoothstep, sum_by, unit
from ..geometry.kernels import Embedding
from ..geometry.proxy import Proxy, face_outwards
from ..geometry.surface import Surface
from ..prior.distances import Prior
from .influences import Influences

# Lengths are in the proxy's space, where the character is 2 across.
CLOSE, FREE = 0.015, 0.18
GRIP = 0.008  # the length over which cloth that lies close smooths the body's weights
SLACK = 0.5  # how that length grows with the gap
SPAN = 0.08  # how far to either side cloth comes loose where it bridges two limbs
DRIFT = 1.0  # the length over which free cloth returns to its own guess


def find_clothes(proxy: Proxy, prior: Prior, guess: Influences) -> Array:
    """A mask of the points on clothes: open, sizeable parts that bend, with another part between them and the bones."""
    surface, rig = proxy.surface, proxy.rig
    parts, count = surface.parts, surface.part_count
    table = mean_by(parts, guess.dense(len(rig)), surface.areas, count)
    likely = (table.max(1) < 0.85) & (sum_by(parts, surface.on_border, count) > 0)
    likely &= sum_by(parts, surface.areas, count) > 0.01 * surface.areas.sum()
    if count < 2 or not likely.any():
        return np.zeros(len(proxy.points), bool)
    bones = prior.straight.argmin(1)
    rays = closest_on_segments(surface.points, rig.heads[bones], rig.tails[bones]) - surface.points
    for part in np.flatnonzero(likely):
        nodes, others = parts == part, surface.triangles[parts[surface.triangles[:, 0]] != part]
        met, _ = kernels.cast_rays(surface.points, others, surface.points[nodes], rays[nodes])
        likely[part] = np.average(met >= 0, weights=surface.areas[nodes]) > 0.9
    return (likely & ~likely.all())[parts[proxy.embedding.corners[:, 0]]]


def follow_body(
    proxy: Proxy, prior: Prior, weights: Influences, worn: Array, body: Array, body_weights: Influences, insist: bool
) -> Influences:
    """New weights for the points in the mask `worn`, from `body_weights` at the points in the mask `body`.

    With `insist`, they follow however far off they are, and keep no bones of their own.
    """
    whole = proxy.full_surface
    skin_faces = face_outwards(whole.points, whole.triangles[body[whole.triangles].all(1)], proxy.rig.spans)
    if not len(skin_faces):
        if insist:
            raise AutoSkinError("A Follow the Body rule has no body to follow. Select or show one, or remove the rule.")
        return weights
    rows = np.flatnonzero(worn)
    faces = (np.cumsum(worn) - 1)[whole.triangles[worn[whole.triangles].all(1)]]
    cloth = Surface.of(whole.points[rows], faces)
    hits, gaps = kernels.closest_points(whole.points, skin_faces, cloth.points)
    copied, guess = body_weights.mixed(*hits), weights[rows]
    skin = Surface.of(whole.points, skin_faces)
    if insist:
        trust, drift = np.ones_like(gaps), cloth.areas / DRIFT**2
    else:
        # Past the body's open end there is nothing to follow, as for a new body under a painted head.
        past_end = (hits.interpolate(skin.on_border) > 0.99) * smoothstep(CLOSE, 4 * CLOSE, gaps)
        trust = _trust(proxy, prior, rows, cloth, skin, hits, gaps)
        drift = cloth.areas * (1 / DRIFT**2 + past_end / (3 * CLOSE) ** 2)
    trust = trust * (copied.totals > 0.5) * _away_from_tears(cloth, copied, hits.interpolate(skin.points), gaps)

    hold = cloth.areas * trust / (GRIP + SLACK * np.minimum(gaps, FREE / 2)) ** 2
    hold[(gaps < 1e-4) & cloth.on_border & (copied.totals > 0.5)] = 1e4  # a seam with the body stays shut
    targets = guess.towards(copied, hold / (hold + drift))
    bones, columns = np.unique(targets.bones, return_inverse=True)
    table = Influences(columns.reshape(targets.bones.shape), targets.weights).dense(len(bones))
    table = kernels.solve_screened_poisson(cloth.edges, cloth.cotan_weights, hold + drift, table, 1e-4, 600)
    followed = Influences.from_dense(np.maximum(table, 0)).renumbered(bones).normalised()
    if not insist:
        followed = _keep_own_bones(len(proxy.rig), followed, guess, body_weights[body], weights[body], gaps)
        # A part that nowhere lies on the body is no garment of it.
        contact = mean_by(cloth.parts, trust, cloth.areas, cloth.part_count)[cloth.parts]
        followed = guess.towards(followed, np.maximum(smoothstep(0.005, 0.03, contact), trust))
    return weights.replaced(rows, followed)


def _trust(
    proxy: Proxy, prior: Prior, rows: Array, cloth: Surface, skin: Surface, hits: Embedding, gaps: Array
) -> Array:
    """How surely each point lies on the skin closest to it, from 0 to 1."""
    skin_normals = unit(hits.interpolate(skin.normals))
    # A panel that spans two limbs meets each at an angle. Tight cloth follows whatever its folds do.
    parallel = np.maximum(smoothstep(0.5, 0.9, np.abs(dot(cloth.normals, skin_normals))), gaps < CLOSE)

    # Hair hanging beside the back is close to it through the air, but far from its bones through the character.
    corners, shares = proxy.embedding
    beneath = hits.nearest_corners()
    bones = prior.geodesic.argmin(1)[proxy.embedding.of(beneath).nearest_corners()][:, None]
    detours = prior.geodesic - prior.straight
    own, theirs = (dot(detours[corners[points], bones], shares[points]) for points in (rows, beneath))
    connected = 1 - smoothstep(0.03, 0.1, own - theirs - gaps)
    return (1 - smoothstep(CLOSE, FREE, gaps)) ** 2 * parallel * connected


def _away_from_tears(cloth: Surface, copied: Influences, closest: Array, gaps: Array) -> Array:
    """0 where the closest skin jumps from one limb to another, as between a skirt's legs; 1 well away from there."""
    first, second = cloth.edges.T
    jumps = np.flatnonzero(norm(closest[first] - closest[second]) > 1.5 * cloth.edge_lengths + 0.01)
    count = int(copied.bones.max()) + 1
    torn = jumps[np.abs(copied[first[jumps]].dense(count) - copied[second[jumps]].dense(count)).sum(1) > 1]
    tears = np.isin(np.arange(len(gaps)), cloth.edges[torn])
    return smoothstep(0, SPAN * np.clip(gaps / CLOSE, 0.2, 1), cloth.distances_from(tears, cloth.edge_lengths)) ** 2


def _keep_own_bones(
    count: int, followed: Influences, guess: Influences, painted: Influences, body_guess: Influences, gaps: Array
) -> Influences:
    """Bones that the body has no use for (a skirt's, a ponytail's, an eye's) keep their share."""

    def carried(weights: Influences) -> Array:
        return sum_by(weights.bones.ravel(), weights.weights.ravel() > 0.3, count) > 0

    own = ~carried(body_guess) & (sum_by(painted.bones.ravel(), painted.weights.ravel(), count) == 0)
    kept = guess.only(own).scaled(smoothstep(0, 1e-3, gaps)[:, None])
    return (followed.only(~own).normalised().scaled(1 - kept.totals[:, None]) + kept).normalised()
