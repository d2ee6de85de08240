"""Pose-space shape keys that keep a body's thickness and its surface detail under linear skinning."""

import numpy as np

from ...errors import AutoSkinError
from ...geometry import kernels
from ...geometry.arrays import Array, smoothstep
from ...geometry.kernels import Embedding, combine
from ...geometry.meshes import cells_within
from ...job import Progress, no_progress
from ...weights.influences import Influences
from ..descent import Schedule, Shapes, descend
from ..job import FleshJob, FleshResult
from ..keys import for_vertices
from ..poses import sample_motion
from ..shell import Shell, pose_surface
from ..skinned import SkinnedSurface, Space, bone_radii, reduce_mesh
from .bare import bare_nodes
from .keys import plan_keys
from .thickness import Chords, find_chords, flesh_terms

# Lengths are in a space where the character is 2 across.
SPACING = 0.007  # nodes that are closer together are merged
SEAM = 0.03  # keys fade out over this towards an open edge, where another mesh may be joined on
FOLLOWED = (0.03, 0.1)  # the gaps over which a garment stops following the skin
HELD_OUT, POOL = 24, 1024
SKEW = np.array([1.0, 1.3, 1.3])  # volume is lost in strong poses
WORK, STEPS = 1.2e6, (100, 300)  # steps times nodes, and the fewest and the most steps
RATE = 0.02


def solve(job: FleshJob, progress: Progress = no_progress) -> FleshResult:
    progress(0, "Finding poses")
    space = Space.of(job.character)
    rig, vertices, triangles = space.rig, space.place(job.character.vertices), job.character.triangles
    body = reduce_mesh(rig, vertices, triangles, job.weights, SPACING)
    if not len(body.surface.triangles):
        raise AutoSkinError("The body has no faces with any area, so there is no volume to keep.")
    bare = bare_nodes(rig, body.surface)[body.vertices.nearest_corners()]
    if not bare.all():
        body = reduce_mesh(rig, vertices[bare], cells_within(triangles, bare), job.weights[bare], SPACING)
    skin = body.surface
    motion = sample_motion(space, bone_radii(rig, skin, body.weights), job.joints, job.recorded, HELD_OUT + POOL, SKEW)
    plan = plan_keys(rig, skin, body.weights, motion, job.settings.max_keys)
    if not plan.ramps:
        raise AutoSkinError("No joint bends these meshes, so there is nothing to correct.")

    chords, poses = find_chords(skin), motion.poses[HELD_OUT:]
    shell = Shell(skin, body.weights, flesh_terms(skin, chords))
    free = smoothstep(0, SEAM, skin.distances_from(skin.on_border, skin.edge_lengths).clip(0, SEAM))
    schedule = Schedule(job.settings.steps or int(np.clip(WORK / len(skin.points), *STEPS)), RATE)

    def report(fraction: float) -> None:
        progress(fraction, "Fitting the body")

    shapes = Shapes(skin, plan.regions, free, plan.zeros(), confined=True)
    keys = descend(shell, shell.pool(poses.matrices), plan.values(poses.turns), shapes, schedule, report)

    fresh = motion.poses[:HELD_OUT]
    before, after = (
        _collapse(body, chords, fresh.matrices, offsets) for offsets in (None, combine(plan.values(fresh.turns), keys))
    )
    places, following = _all_vertices(body, vertices, rig.own_weights(job.weights), ~bare)
    return FleshResult(for_vertices(space, plan.ramps, keys, places, following), (before, after))


def _collapse(body: SkinnedSurface, chords: Chords, matrices: Array, offsets: Array | None) -> float:
    posed, _ = pose_surface(body.surface, body.weights, matrices, offsets)
    return 100 * float(np.mean([chords.collapse(points) for points in posed]))


def _all_vertices(body: SkinnedSurface, vertices: Array, weights: Influences, worn: Array) -> tuple[Embedding, Array]:
    """Every vertex's place on the skin, and how closely it follows that place."""
    corners, shares = np.empty((len(worn), 3), np.int32), np.empty((len(worn), 3), np.float32)
    corners[~worn], shares[~worn] = body.vertices
    skin, following = body.surface, np.ones(len(worn))
    (corners[worn], shares[worn]), gaps = kernels.closest_points(skin.points, skin.triangles, vertices[worn])
    # Hair that hangs beside the back moves with other bones, and is no layer of it.
    own, beneath = weights[worn].normalised(), body.weights.mixed(corners[worn], shares[worn])
    shared = np.minimum(own.weights[:, :, None], beneath.weights[:, None]) * (
        own.bones[:, :, None] == beneath.bones[:, None]
    )
    following[worn] = (1 - smoothstep(*FOLLOWED, gaps)) * smoothstep(0.1, 0.5, shared.sum((1, 2)))
    return Embedding(corners, shares), following
