"""The two things that DeePSD learns from: the solver's keys, and the solver's own losses."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from autoskin_addon.core.correctives.cloth.features import Features, compute_features
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.problem import HELD_OUT, Problem, held_out_figures
from autoskin_addon.core.correctives.job import Poses
from autoskin_addon.core.correctives.poses import pose_of
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array

from ..trainer import Sample
from .simulation import Simulation

SUPERVISED_POSES, PHYSICS_POSES = 24, 12
ANIMATION = 32  # poses of each outfit, for the ablation without random ones


class PhysicsLoss(torch.autograd.Function):
    """The add-on's own kernel gives the energy and its gradient, so training and the solver cannot disagree."""

    @staticmethod
    def forward(context: Any, offsets: Tensor, features: Features, physics: Physics, matrices: Array) -> Tensor:
        gradient, figures = physics.evaluate(matrices, kernels.prolong(features.embedding, offsets.cpu().numpy()))
        context.gradient = kernels.restrict(features.embedding, gradient, offsets.shape[1]) / len(matrices)
        return offsets.new_tensor(figures[:, 0].mean())

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, None, None, None]:
        return scale * scale.new_tensor(context.gradient), None, None, None


class GarmentSample:
    def __init__(self, simulation: Simulation) -> None:
        self.problem, self.solved = simulation.problem, simulation.keys
        self.features = compute_features(self.problem)
        self.physics = Physics(self.problem.outfit, self.problem.settings)
        self.untreated = self.figures(np.zeros(self.solved.shape, np.float32))

    @property
    def inputs(self) -> Sample:
        tensors = {name: torch.from_numpy(array) for name, array in self.features.inputs.items()}
        return {name: tensor if tensor.is_floating_point() else tensor.long() for name, tensor in tensors.items()}

    def figures(self, keys: Array) -> Array:
        return held_out_figures(self.problem, self.physics, keys)

    def supervised_loss(self, shapes: Tensor, rng: np.random.Generator) -> Tensor:
        """Keys overlap, so only their sum in a pose is well defined."""
        turns = self.problem.poses.turns[rng.integers(HELD_OUT, len(self.problem.poses.turns), size=SUPERVISED_POSES)]
        solved = shapes.new_tensor(self.solved[:, self.features.nodes])
        errors, sizes = (self._blend(turns, keys).square().sum(2) for keys in (self._keys(shapes) - solved, solved))
        return (errors + 1e-7).sqrt().mean() / (sizes.sqrt().mean() + 1e-3)

    def physics_loss(self, shapes: Tensor, poses: Poses) -> Tensor:
        offsets = self._blend(poses.turns, self._keys(shapes))
        return PhysicsLoss.apply(offsets, self.features, self.physics, poses.matrices) / float(self.untreated[0])

    def _keys(self, shapes: Tensor) -> Tensor:
        sources, regions = torch.as_tensor(self.features.sources, device=shapes.device), self.features.regions
        offsets = shapes.reshape(-1, 3).index_select(0, sources.ravel()).reshape(*sources.shape, 3)
        return offsets * shapes.new_tensor(regions[..., None])

    def _blend(self, turns: Array, keys: Tensor) -> Tensor:
        return torch.tensordot(keys.new_tensor(self.problem.plan.values(turns)), keys, 1)


def draw_poses(problem: Problem, random: bool, rng: np.random.Generator) -> Poses:
    """A random pose takes each joint's turn from a different one of the simulation's."""
    turns = problem.poses.turns[HELD_OUT:]
    joints = np.arange(turns.shape[1])
    picks = rng.integers(len(turns) if random else ANIMATION, size=(PHYSICS_POSES, len(joints) if random else 1))
    return pose_of(problem.outfit.rig, problem.axes, turns[picks, joints])


class Lessons(Dataset[Sample]):
    def __init__(self, lessons: list[GarmentSample], stage: str) -> None:
        self.lessons, self.stage, self.rng = lessons, stage, np.random.default_rng(0)

    def __getitem__(self, number: int) -> Sample:
        return self.lessons[number].inputs | {"number": torch.tensor(number)}

    def loss(self, network: nn.Module, sample: Sample) -> Tensor:
        lesson, shapes = self.lessons[int(sample["number"])], network(sample, self.stage != "supervised")
        if self.stage == "supervised":
            return lesson.supervised_loss(shapes, self.rng)
        return lesson.physics_loss(shapes, draw_poses(lesson.problem, self.stage == "random-poses", self.rng))
