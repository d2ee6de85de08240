"""The reach network: for each pair of a vertex and a neighbouring bone, how far the border moves at each stop."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from autoskin_addon.core.network.reach_features import BANDS, NEIGHBOUR_FEATURES, PAIR_FEATURES
from autoskin_addon.core.repairs.border import DEEPEST, EDGE, FAINT, SHIFT
from autoskin_addon.core.repairs.pace import STOPS
from autoskin_addon.core.repairs.reach import STEP_RATE
from autoskin_addon.core.repairs.region import VISIBLE_CHANGE
from autoskin_addon.core.skeleton.roles import ROLE_FEATURES

from .layers import mlp, sum_by
from .trainer import Sample

# There are few artists to learn from, and a network that can tell their characters apart learns them by heart.
PAIR_NOISE, NEIGHBOUR_NOISE, DROPOUT = 0.2, 0.5, 0.2
LEAST_SHIFTS = torch.from_numpy(2 * STOPS**1.5)  # levels, so that no piece of a border ignores the slider
TEMPERATURE = 0.05  # of the least error among the stops, over the bone's surplus or lack
# Beside that least error each stop is drawn to a quantile of the artists' changes, which keeps the four apart.
QUANTILES, QUANTILE_SHARE = torch.tensor([0.35, 0.55, 0.725, 0.875]), 0.15
LARGEST_LACK = 0.15  # of a character's weight; a larger one counts for no more


@dataclass(frozen=True)
class ReachArchitecture:
    width: int = 48


class _Modulated(nn.Module):
    """Updates each pair under a scale and an offset from its neighbour."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale, self.offset, self.update = (
            nn.Linear(width, width),
            nn.Linear(width, width),
            mlp(width, width, width),
        )

    def forward(self, pairs: Tensor, neighbours: Tensor, groups: Tensor) -> Tensor:
        neighbours = functional.dropout(neighbours, DROPOUT, self.training)
        scales, offsets = (
            (1 + self.scale(neighbours)).index_select(0, groups),
            self.offset(neighbours).index_select(0, groups),
        )
        return pairs + self.update(pairs * scales + offsets)


class ReachNet(nn.Module):
    def __init__(self, shape: ReachArchitecture) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.pair_input, self.neighbour_input = nn.Linear(PAIR_FEATURES, width), mlp(NEIGHBOUR_FEATURES, width, width)
        self.role_input = nn.Linear(2 * ROLE_FEATURES, width, bias=False)
        self.survey, self.decide = _Modulated(width), _Modulated(width)
        self.summarise, self.compare = nn.Linear(BANDS * width, width), mlp(2 * width, width, width)
        self.output = nn.Linear(width, 2 * len(STOPS) + 1)
        self.output.weight.data *= 0.1
        self.output.bias.data *= 0

    def forward(self, inputs: Sample) -> Tensor:
        """(pairs, 2 * stops + 1): the shifts for growing, those for shrinking, and the neighbour's odds as an heir."""
        groups, bands, pairs, neighbours = (
            inputs[n] for n in ("groups", "bands", "pair_features", "neighbour_features")
        )
        count = neighbours.shape[0]
        if self.training:
            pairs = pairs + PAIR_NOISE * pairs.new_empty(count, PAIR_FEATURES).normal_()[groups]
            neighbours = neighbours + NEIGHBOUR_NOISE * torch.randn_like(neighbours)
        neighbours = self.neighbour_input(neighbours) + self.role_input(inputs["roles"])
        pairs = self.survey(self.pair_input(pairs), neighbours, groups)
        neighbours = neighbours + self.summarise(_band_means(groups, bands, torch.relu(pairs), count))
        weighted = neighbours * inputs["standing"][:, None]
        if (borders := inputs.get("neighbour_borders")) is None:
            whole = weighted.sum(0, keepdim=True).expand_as(neighbours)
        else:
            whole = sum_by(borders, weighted, len(inputs["lacks"]))[borders]
        neighbours = neighbours + self.compare(torch.cat([neighbours, whole], dim=1))
        growing, shrinking, heirs = self.output(self.decide(pairs, neighbours, groups)).split(len(STOPS), dim=1)
        levels, odds = inputs["levels"][:, None], torch.exp((2 * heirs).clamp(-8, 8))
        odds = odds * (inputs["proportions"][:, None] + VISIBLE_CHANGE)
        return torch.cat([_shifts(growing, levels), _shifts(shrinking, -levels), odds], dim=1)


def _band_means(groups: Tensor, bands: Tensor, pairs: Tensor, count: int) -> Tensor:
    if torch.onnx.is_in_onnx_export():  # ONNX Runtime scatters slowly
        members = (groups == torch.arange(count)[:, None]).float()
        sums, sizes = [members @ (band * pairs) for band in bands.split(1, dim=1)], members @ bands
    else:
        sums, sizes = (
            [sum_by(groups, band * pairs, count) for band in bands.split(1, dim=1)],
            sum_by(groups, bands, count),
        )
    return torch.cat([total / (size + 0.3) for total, size in zip(sums, sizes.split(1, dim=1), strict=True)], dim=1)


def _shifts(outputs: Tensor, levels: Tensor) -> Tensor:
    """The outputs are rising levels to come to. Shifts themselves would have no gradient far from the border."""
    rises = torch.cat([3 * outputs[:, :1] - 3, functional.softplus(2 * outputs[:, 1:] + 1)], dim=1)
    targets = rises @ torch.ones(len(STOPS), len(STOPS), device=rises.device).triu()
    return functional.softplus(targets - levels) + LEAST_SHIFTS.to(rises.device)


def reach_loss(network: nn.Module, batch: Sample) -> Tensor:
    """A rigger drags until it looks best, so the error is that of the best stop."""
    answers, vertices, lacks = network(batch), batch["vertices"], batch["lacks"]
    signs, shares, truth = (
        lacks.sign()[batch["vertex_borders"], None],
        batch["shares"][:, None],
        batch["truth"][:, None],
    )
    gains = gains_at_stops(answers, batch, signs[vertices])
    surpluses = (1 - shares[vertices]) * batch["proportions"][:, None] - batch["other_truth"][:, None]
    gained = sum_by(vertices, gains, len(shares))
    errors = sum_by(vertices, (surpluses - gains).abs() - surpluses.abs(), len(shares))
    errors = errors + (shares + gained - truth).abs() - (shares - truth).abs()
    errors, moved = (
        sum_by(batch["vertex_borders"], values * batch["importance"][:, None], len(lacks)) / lacks.abs()[:, None]
        for values in (errors, gained * signs)
    )
    pinball = errors - 2 * moved * (2 * QUANTILES.to(moved.device) - 1)
    losses = QUANTILE_SHARE * pinball.mean(1) - TEMPERATURE * torch.logsumexp(-errors / TEMPERATURE, dim=1)
    emphasis = lacks.abs().clamp(max=LARGEST_LACK)
    return emphasis @ losses / (emphasis.sum() + 1e-6)


def gains_at_stops(answers: Tensor, batch: Sample, signs: Tensor) -> Tensor:
    """(pairs, stops): what `Adjustment` takes from each neighbour, in a form that has a gradient."""
    (growing, shrinking, odds), vertices = answers.split(len(STOPS), dim=1), batch["vertices"]
    shifts, levels = torch.where(signs > 0, growing.clamp(max=DEEPEST - EDGE), shrinking), batch["levels"][:, None]
    evening = (STEP_RATE * shifts / SHIFT).clamp(max=1) * batch["steps"][vertices, None]
    bending = _profile(levels + signs * torch.relu(shifts + signs * evening)) - _profile(levels)
    rigid = torch.sigmoid(2 * (levels + signs * shifts)) - batch["shares"][vertices, None]
    heirs = odds / sum_by(vertices, odds, len(batch["shares"]))[vertices]
    divisions = torch.where(signs > 0, batch["proportions"][:, None], heirs)
    return divisions * torch.where(batch["rigid"][vertices, None] > 0, rigid, bending)


def _profile(levels: Tensor) -> Tensor:
    return (0.5 + 0.5 * torch.tanh(levels / 2) / (1 - 2 * FAINT)).clamp(0, 1)
