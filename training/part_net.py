"""The part network: for each loose part, a score for riding on each of a few bones, and one for bending."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from autoskin_addon.core.network.features import UNUSABLE
from autoskin_addon.core.network.part_features import CHOICE_FEATURES, PART_FEATURES

from .layers import mlp
from .trainer import Sample

PART_INPUTS = ("part_features", "choice_features", "offered")
TEMPERATURE = 0.08  # of the costs, for the answers that count as about right
SOFTENING = 2.0  # of a teacher's scores: the meshes' names shift them, so the runners-up matter too
LIKELIHOOD_SHARE = 0.25  # beside the expected cost, whose gradient fades once the network is sure


@dataclass(frozen=True)
class PartArchitecture:
    width: int = 64
    rounds: int = 2
    members: int = 3  # one alone is sure of something else after each training
    noise: float = 0.15
    dropout: float = 0.2


STUDENT = PartArchitecture(members=1, noise=0.05, dropout=0)  # it copies several members, in the time of one


class _Member(nn.Module):
    def __init__(self, shape: PartArchitecture) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.part_input, self.choice_input = mlp(PART_FEATURES, width, width), mlp(CHOICE_FEATURES, width, width)
        self.compare = nn.ModuleList(mlp(2 * width, width, width) for _ in range(shape.rounds))
        self.rides, self.bends = nn.Linear(width, 1), mlp(2 * width, width, 1)

    def forward(self, inputs: Sample) -> Tensor:
        parts, choices = (self._noisy(inputs[name]) for name in ("part_features", "choice_features"))
        parts, barred = self.part_input(parts), UNUSABLE * (1 - inputs["offered"][..., None])
        choices = self.choice_input(choices) + parts[:, None]

        def favourite(choices: Tensor) -> Tensor:
            return (torch.softmax(self.rides(choices) + barred, dim=1) * choices).sum(1, keepdim=True)

        for compare in self.compare:
            update = compare(torch.cat([choices, favourite(choices) - choices], dim=2))
            choices = choices + functional.dropout(update, self.shape.dropout, self.training)
        bends = self.bends(torch.cat([favourite(choices)[:, 0], parts], dim=1))
        return torch.cat([(self.rides(choices) + barred)[..., 0], bends], dim=1)

    def _noisy(self, features: Tensor) -> Tensor:
        return features + self.shape.noise * torch.randn_like(features) if self.training else features


class PartNet(nn.Module):
    def __init__(self, shape: PartArchitecture) -> None:
        super().__init__()
        self.shape, self.members = shape, nn.ModuleList(_Member(shape) for _ in range(shape.members))

    def forward(self, inputs: Sample) -> Tensor:
        """(parts, choices + 1) logits. While training, each member's own, so that they learn apart."""
        logits = torch.stack([member(inputs) for member in self.members])
        return logits if self.training else logits.mean(0)


def part_loss(network: nn.Module, batch: Sample) -> Tensor:
    logits, costs = network(batch), batch["costs"]
    right = torch.softmax(UNUSABLE * functional.pad(1 - batch["offered"], (0, 1)) - costs / TEMPERATURE, dim=1)
    losses = torch.softmax(logits, dim=-1) * costs - LIKELIHOOD_SHARE * right * torch.log_softmax(logits, dim=-1)
    return (losses.sum(-1) @ batch["importance"]).mean() / (batch["importance"].sum() + 1e-6)


def student_loss(network: nn.Module, batch: Sample, taught: Tensor) -> Tensor:
    own, theirs = (torch.log_softmax(logits / SOFTENING, dim=-1) for logits in (network(batch), taught))
    divergences = SOFTENING**2 * (theirs.exp() * (theirs - own)).sum(-1)
    return (divergences @ batch["importance"]).mean() / (batch["importance"].sum() + 1e-6)
