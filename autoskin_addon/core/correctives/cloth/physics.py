"""A garment's energy: stretch, bending, collision both ways, the order of layers, gravity, and staying put."""

import numpy as np

from ...geometry import kernels
from ...geometry.arrays import Array, dot, norm, normalise_rows, smoothstep, unit
from ...geometry.kernels import combine
from ...geometry.surface import Surface
from ..job import FABRICS, ClothSettings, Poses
from ..keys import values_of
from ..shell import PosePool, Shell, Terms, hinges, node_shares, pose_surface, records, shares_in, springs
from .holds import find_holds
from .outfit import Outfit

# Lengths are in the outfit's space, where 0.001 is about a millimetre on a person. Stiffnesses are relative to stretch.
MARGIN = 0.004  # that the cloth's nodes keep from the skin, unless they were modelled closer
COVER_MARGINS = (0.003, 0.012)  # that the skin keeps from the cloth's faces, under tight cloth and under loose
COVER_SHARE = 0.5  # of the modelled gap, within those margins
BEND = 0.15
CONTACT, COVER = 80.0, 70.0
ANCHOR, HOLD = 0.7, 15.0
TIGHTEST = 20  # times the anchor, at full Tightness
GRAVITY = 0.15
TETHER = 3.0
STRAIN_WIDTH, BEND_WIDTH = 0.015, 0.1  # where those losses turn from quadratic to linear
CONTACT_REACH = 0.2  # skin and cloth that are further apart at rest pass through each other
COVER_REACH = 0.6  # skin can be covered by cloth this far along its normal, as under a ball gown
CLOSE_COVER = 0.03  # cloth this close over the skin covers it, whatever its folds
FINE_EDGE, COARSEST = 0.035, 2  # longer edges, up to this many times as long, keep further off and more firmly
HEMMED_IN = 0.3  # of COVER, for skin that faces other skin
PAST_HEM = 0.1  # how far a hem may slide over bare skin
LAYER_REACH = 0.04


class Physics(Shell):
    def __init__(self, outfit: Outfit, settings: ClothSettings, caution: float = 1) -> None:
        """`caution` scales what it costs to uncover skin."""
        cloth, fabric, shares = outfit.cloth, FABRICS[settings.fabric], node_shares(outfit.cloth)
        self.outfit, self.holds = outfit, find_holds(outfit)
        self.covered, under_cloth = _under_cloth(outfit, caution * COVER)
        gravity = (GRAVITY * fabric.weight * shares * outfit.looseness)[:, None] * np.array([0, 0, -1.0])
        linings, between_layers = _layers(outfit, shares)
        terms = Terms(
            records(gravity, ANCHOR * TIGHTEST ** (2 * settings.tightness - 1) * shares, HOLD * self.holds**2 * shares),
            springs(cloth, float(fabric.stretch), STRAIN_WIDTH),
            hinges(cloth, BEND * fabric.bend, BEND_WIDTH),
            linings=linings,
            over_skin=_over_skin(outfit, shares),
            under_cloth=under_cloth,
            between_layers=between_layers,
        )
        super().__init__(cloth, outfit.cloth_weights, terms, outfit.body)

    def pool_of(self, poses: Poses) -> PosePool:
        """With the body in those poses, as its own correctives shape it."""
        outfit, offsets = self.outfit, None
        if keys := outfit.body_keys:
            offsets = combine(
                values_of([key.ramp for key in keys], poses.turns), np.array([key.offsets for key in keys])
            )
        return self.pool(poses.matrices, *pose_surface(outfit.body, outfit.body_weights, poses.matrices, offsets))

    def share_showing(self, showing: Array) -> float:
        """Of the covered skin's area, as the mean over the poses."""
        areas = self.outfit.body.areas[self.covered]
        return float(showing.mean(0) @ areas / (areas.sum() + 1e-20))


def _over_skin(outfit: Outfit, shares: Array) -> Array:
    body = outfit.body
    # What was modelled inside the body, such as a tucked hem, may stay there.
    nodes = np.flatnonzero(outfit.gaps > -MARGIN)
    beneath = outfit.beneath.of(nodes)
    reaches = 2 * norm(body.points[beneath.corners] - outfit.cloth.points[nodes, None]).max(1) + CONTACT_REACH
    margins = np.minimum(outfit.gaps[nodes], MARGIN)
    return records(
        nodes, _faces_at(body)[beneath.nearest_corners()], 0 * nodes, margins, CONTACT * shares[nodes], reaches
    )


def _under_cloth(outfit: Outfit, cover: float) -> tuple[Array, Array]:
    """The points of the skin that cloth covers at rest, or may slide over, and their records."""
    body, cloth = outfit.body, outfit.cloth
    outwards = unit(outfit.beneath.interpolate(body.normals))  # at each node
    nearest, gaps = kernels.closest_points(cloth.points, cloth.triangles, body.points)
    nodes = nearest.nearest_corners()
    within = dot(body.points - nearest.interpolate(cloth.points), outwards[nodes]) < 0

    # Bare skin that only faces a garment, as a hand does the hip, meets it from outside.
    points, met, distances = _rays_to(cloth, body.points, COVER_REACH * body.normals)
    from_inside = dot(outwards[cloth.triangles[met, 0]], body.normals[points]) > -0.5
    from_inside &= within[points] | (distances < CLOSE_COVER)
    faces, covered = _faces_at(cloth)[nodes], np.zeros(len(gaps), bool)
    faces[points[from_inside]], covered[points[from_inside]] = met[from_inside], True

    facing = dot(unit(cloth.face_normals[faces]), body.normals)
    past_hem = (nearest.interpolate(cloth.on_border) > 0.999) & (gaps < PAST_HEM) & (np.abs(facing) > 0.5)
    points = np.flatnonzero(covered | (past_hem & (dot(outwards[nodes], body.normals) > 0.3)))
    # Between the legs of a skirt the cloth has no room to keep its distance.
    in_the_open = (
        kernels.cast_rays(body.points, body.triangles, body.points + 1e-3 * body.normals, COVER_REACH * body.normals)[0]
        < 0
    )
    shares = normalise_rows((body.areas * np.where(in_the_open | (gaps < CLOSE_COVER), 1, HEMMED_IN))[points])
    # A large face cannot bend round a knee, and all of its tension bears on the few points that hold it off.
    coarseness = np.clip(cloth.edge_lengths[cloth.side_edges[faces[points]]].mean(1) / FINE_EDGE, 1, COARSEST)
    margins = np.clip(COVER_SHARE * gaps * covered * in_the_open, *COVER_MARGINS)[points]
    margins, stiffness = margins + COVER_MARGINS[0] * (coarseness - 1), cover * shares * coarseness**2
    reaches = 3 * gaps[points] + 1.5 * CONTACT_REACH
    return points, records(points, faces[points], facing[points] > 0, margins, stiffness, reaches)


def _faces_at(surface: Surface) -> Array:
    """One of each point's faces."""
    faces = np.zeros(len(surface.points), int)
    faces[surface.triangles] = np.arange(len(surface.triangles))[:, None]
    return faces


def _rays_to(cloth: Surface, origins: Array, rays: Array) -> tuple[Array, Array, Array]:
    """The rays that meet the cloth, the faces that they meet, and how far off those are."""
    met, fractions = kernels.cast_rays(cloth.points, cloth.triangles, origins, rays)
    hitting = np.flatnonzero(met >= 0)
    return hitting, met[hitting], (fractions * norm(rays))[hitting]


def _layers(outfit: Outfit, shares: Array) -> tuple[Array, Array]:
    """Each node with the cloth straight above and below it: a lining or a pocket stays put, and a garment slides."""
    cloth, outwards, bone_count = outfit.cloth, unit(outfit.beneath.interpolate(outfit.body.normals)), len(outfit.rig)
    directions = np.vstack([outwards, -outwards])
    origins = np.tile(cloth.points, (2, 1)) + 2e-4 * directions
    lengths = np.concatenate([np.full(len(shares), LAYER_REACH), outfit.gaps.clip(0, LAYER_REACH)])
    rays, faces, distances = _rays_to(cloth, origins, directions * lengths[:, None])
    nodes, corners, hits = (
        rays % len(shares),
        cloth.triangles[faces],
        origins[rays] + directions[rays] * distances[:, None],
    )
    normals = unit(cloth.face_normals[faces])
    heights = dot(cloth.points[nodes] - hits, normals)
    # Cloth across a gap, such as a sleeve beside the chest, moves with other bones and is no layer.
    weights = outfit.cloth_weights
    unlike = np.abs(weights[nodes].dense(bone_count) - weights[corners[:, 0]].dense(bone_count)).sum(1)
    layered = (unlike < 1.2) & (corners != nodes[:, None]).all(1) & (np.abs(dot(normals, directions[rays])) > 0.5)
    margins, stiffness = np.minimum(0.8 * np.abs(heights), MARGIN / 2), CONTACT * shares[nodes]
    tethers = TETHER * shares[nodes] * (1 - smoothstep(0.003, 0.015, np.abs(heights)))
    slides = cloth.parts[nodes] != cloth.parts[corners[:, 0]]

    corners = np.where(heights[:, None] < 0, corners[:, ::-1], corners)
    linings = records(nodes, corners, shares_in(cloth.points[corners], hits), margins, stiffness * ~slides, tethers)
    sliding = records(nodes, faces, heights < 0, margins, stiffness, CONTACT_REACH)
    return linings[layered & (unlike < 0.6) & (~slides | (tethers > 0))], sliding[layered & slides]
