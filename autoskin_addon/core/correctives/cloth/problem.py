"""An outfit with its poses, keys and losses, and the descent that fits the keys to them."""

from dataclasses import dataclass

import numpy as np

from ...character import PaintedMesh
from ...errors import AutoSkinError
from ...geometry.arrays import Array
from ...geometry.kernels import combine
from ...job import Progress, no_progress
from ..job import ClothJob, ClothSettings, Poses
from ..keys import KeyPlan, plan_keys
from ..poses import training_poses
from ..shapes import Shapes
from .outfit import Outfit, prepare_outfit
from .physics import Physics

HELD_OUT, BATCH = 32, 4
POSES, PLANNING_POSES = 3000, 800  # the fewer are enough to choose the keys


@dataclass(frozen=True)
class Problem:
    outfit: Outfit
    settings: ClothSettings
    axes: Array  # (bones, 3, 3): the columns are the axes in which each joint's turn is read
    poses: Poses  # the first `HELD_OUT` are only for measuring
    plan: KeyPlan


def pose_problem(job: ClothJob, body: list[PaintedMesh], pose_count: int) -> Problem:
    outfit = prepare_outfit(job, body)
    poses = training_poses(outfit, job.joints, job.recorded, HELD_OUT + pose_count)
    plan = plan_keys(outfit, poses.turns, job.settings.max_keys)
    if not plan.ramps:
        raise AutoSkinError("No joint bends these garments, so there is nothing to correct.")
    return Problem(outfit, job.settings, job.joints.axes[outfit.rig.bones], poses, plan)


def descend(problem: Problem, physics: Physics, start: Array, steps: int, progress: Progress = no_progress) -> Array:
    """(keys, nodes, 3) offsets that lower the losses from `start`."""
    outfit, poses, rng = problem.outfit, problem.poses, np.random.default_rng(0)
    shapes, values = Shapes(outfit.cloth, problem.plan.regions, outfit.pins, start), problem.plan.values(poses.turns)
    for step in range(1, steps + 1):
        batch = HELD_OUT + rng.integers(len(values) - HELD_OUT, size=BATCH)
        gradient, _ = physics.evaluate(poses.matrices[batch], shapes.blend(values[batch]))
        shapes.descend(values[batch], gradient, min(step / 20, (1 - (step - 1) / steps) ** 2), step)
        if step % 20 == 0:
            progress(step / steps, "Fitting the cloth")
    return shapes.blend(np.eye(len(start), dtype=np.float32))


def held_out_figures(problem: Problem, physics: Physics, keys: Array) -> Array:
    """The mean energy, strain and share inside the body."""
    poses = problem.poses
    offsets = combine(problem.plan.values(poses.turns[:HELD_OUT]), keys)
    return physics.evaluate(poses.matrices[:HELD_OUT], offsets)[1].mean(0)
