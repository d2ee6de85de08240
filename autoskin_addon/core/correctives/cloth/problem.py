"""An outfit with its poses and its planned keys, and the descent that fits the keys to them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...character import PaintedMesh
from ...errors import AutoSkinError
from ...geometry.arrays import Array
from ...geometry.kernels import combine
from ...job import Progress, no_progress
from ..descent import BATCH, Schedule, Shapes, descend
from ..job import ClothJob, ClothSettings, Poses
from ..keys import KeyPlan
from ..poses import Motion, sample_motion
from ..shell import Evaluation
from .keys import plan_keys
from .outfit import Outfit, prepare_outfit
from .physics import Physics

HELD_OUT, POOL = 32, 512  # poses for checking the keys, and the most for fitting them
SKEW = np.array([1.3, 2, 3])  # clothes are mostly seen in everyday poses, which twist little
HELD_FREEDOM = 0.25  # what is left of a held node's movement, so that it can still get out of the skin's way


@dataclass(frozen=True)
class Problem:
    outfit: Outfit
    settings: ClothSettings
    motion: Motion
    plan: KeyPlan

    @property
    def held_out(self) -> Poses:
        return self.motion.poses[:HELD_OUT]

    @property
    def for_fitting(self) -> Poses:
        return self.motion.poses[HELD_OUT:]


def pose_problem(job: ClothJob, body: list[PaintedMesh]) -> Problem:
    outfit = prepare_outfit(job, body)
    motion = sample_motion(outfit.space, outfit.radii, job.joints, job.recorded, HELD_OUT + POOL, SKEW)
    plan = plan_keys(outfit, motion, job.settings.max_keys)
    if not plan.ramps:
        raise AutoSkinError("No joint bends these garments, so there is nothing to correct.")
    return Problem(outfit, job.settings, motion, plan)


def freedom(physics: Physics) -> Array:
    """What scales each node's offsets."""
    return (1 - physics.outfit.pins) * (1 - (1 - HELD_FREEDOM) * physics.holds)


def fit_keys(
    problem: Problem,
    physics: Physics,
    start: Array,
    schedule: Schedule,
    progress: Progress = no_progress,
    fit_weights: Callable[[Array, float], None] | None = None,
) -> Array:
    """(keys, nodes, 3) offsets that lower the energy from `start`."""
    poses = problem.for_fitting[: BATCH * schedule.steps]
    free = freedom(physics)
    shapes = Shapes(problem.outfit.cloth, problem.plan.regions, free, start / np.maximum(free, 1e-6)[:, None])

    def report(fraction: float) -> None:
        progress(fraction, "Fitting the cloth")

    pool, values = physics.pool_of(poses), problem.plan.values(poses.turns)
    return descend(physics, pool, values, shapes, schedule, report, fit_weights)


def evaluate_keys(problem: Problem, physics: Physics, keys: Array, poses: Poses) -> Evaluation:
    offsets = combine(problem.plan.values(poses.turns), keys)
    return physics.evaluate(physics.pool_of(poses), np.arange(len(offsets)), offsets)
