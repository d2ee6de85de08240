"""The two things that DeePSD learns from: the solver's keys, and the solver's own losses."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autoskin_addon.core.correctives.cloth.features import Features, compute_features
from autoskin_addon.core.correctives.cloth.physics import Physics
from autoskin_addon.core.correctives.cloth.problem import Problem, evaluate_keys, freedom
from autoskin_addon.core.correctives.job import Poses
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array

from ..trainer import Sample
from .simulation import Simulation

SUPERVISED_POSES, PHYSICS_POSES = 24, 16


class PhysicsLoss(torch.autograd.Function):
    """The add-on's own kernel gives the energy and its gradient, so training and the solver cannot disagree."""

    @staticmethod
    def forward(context: Any, offsets: Tensor, features: Features, physics: Physics, poses: Poses) -> Tensor:
        free = freedom(physics)[:, None].astype(np.float32)
        on_nodes = free * kernels.prolong(features.embedding, offsets.detach().cpu().numpy())
        found = physics.evaluate(physics.pool_of(poses), np.arange(len(offsets)), on_nodes)
        context.gradient = kernels.restrict(features.embedding, free * found.gradient, offsets.shape[1]) / len(offsets)
        return offsets.new_tensor(found.energy.mean())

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
        """The mean energy, strain and share of the skin showing, on the held-out poses."""
        found = evaluate_keys(self.problem, self.physics, keys, self.problem.held_out)
        return np.array([found.energy.mean(), found.strain.mean(), self.physics.share_showing(found.showing)])

    def keys_from(self, shapes: Array) -> Array:
        return self.features.key_offsets(shapes) * freedom(self.physics)[:, None]

    def supervised_loss(self, shapes: Tensor, rng: np.random.Generator) -> Tensor:
        """Keys overlap, so only their sum in a pose is well defined."""
        turns = rng.choice(self.problem.for_fitting.turns, SUPERVISED_POSES)
        solved = shapes.new_tensor(self.solved[:, self.features.nodes])
        free = shapes.new_tensor(freedom(self.physics)[self.features.nodes, None])
        errors, sizes = (
            self._blend(turns, keys).square().sum(2) for keys in (self._keys(shapes) * free - solved, solved)
        )
        return (errors + 1e-7).sqrt().mean() / (sizes.sqrt().mean() + 1e-3)

    def physics_loss(self, shapes: Tensor, poses: Poses) -> Tensor:
        offsets = self._blend(poses.turns, self._keys(shapes))
        return PhysicsLoss.apply(offsets, self.features, self.physics, poses) / float(self.untreated[0])

    def _keys(self, shapes: Tensor) -> Tensor:
        sources, regions = torch.as_tensor(self.features.sources, device=shapes.device), self.features.regions
        offsets = shapes.reshape(-1, 3).index_select(0, sources.ravel()).reshape(*sources.shape, 3)
        return offsets * shapes.new_tensor(regions[..., None])

    def _blend(self, turns: Array, keys: Tensor) -> Tensor:
        return torch.tensordot(keys.new_tensor(self.problem.plan.values(turns)), keys, 1)


def draw_poses(problem: Problem, rng: np.random.Generator) -> Poses:
    return problem.for_fitting[rng.integers(len(problem.for_fitting.turns), size=PHYSICS_POSES)]


class GarmentSamples:
    def __init__(self, samples: list[GarmentSample], supervised: bool) -> None:
        self.samples, self.supervised, self.rng = samples, supervised, np.random.default_rng(0)

    def batches(self, numbers: list[int], device: torch.device) -> Generator[Sample, None, None]:
        for number in numbers:
            inputs = {name: tensor.to(device) for name, tensor in self.samples[number].inputs.items()}
            yield inputs | {"number": torch.tensor(number)}

    def loss(self, network: nn.Module, inputs: Sample) -> Tensor:
        sample, shapes = self.samples[int(inputs["number"])], network(inputs)
        if self.supervised:
            return sample.supervised_loss(shapes, self.rng)
        return sample.physics_loss(shapes, draw_poses(sample.problem, self.rng))
