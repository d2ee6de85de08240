"""The role network: attention between bones, steered by how each pair lies and is related."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from autoskin_addon.core.network.role_features import BONE_FEATURES, TOUCH
from autoskin_addon.core.network.role_guesses import GUESSES

from .layers import mlp
from .trainer import Sample

BONE_INPUTS = ("bone_features", "known", "heads", "tails")
PAIR_FEATURES = 14
NOISE, DROPOUT, SMOOTHING = 0.15, 0.1, 0.02


@dataclass(frozen=True)
class RoleArchitecture:
    width: int = 64
    rounds: int = 4
    heads: int = 4
    pair_width: int = 16


class _Round(nn.Module):
    def __init__(self, shape: RoleArchitecture) -> None:
        super().__init__()
        self.heads, width = shape.heads, shape.width
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.project, self.steer = nn.Linear(width, 3 * width), nn.Linear(shape.pair_width, shape.heads)
        self.merge, self.update = nn.Linear(width + shape.heads * shape.pair_width, width), mlp(width, 2 * width, width)

    def forward(self, bones: Tensor, pairs: Tensor) -> Tensor:
        projected = self.project(self.norms[0](bones)).unflatten(1, (3, self.heads, -1))
        queries, keys, values = projected.permute(1, 2, 0, 3)
        scores = queries @ keys.mT / keys.shape[2] ** 0.5 + 3 * self.steer(pairs).permute(2, 0, 1)
        attention = torch.softmax(scores, dim=2)
        seen = torch.cat([(attention @ values).transpose(0, 1), attention.transpose(0, 1) @ pairs], dim=2)
        bones = bones + functional.dropout(self.merge(seen.flatten(1)), DROPOUT, self.training)
        return bones + functional.dropout(self.update(self.norms[1](bones)), DROPOUT, self.training)


class RoleNet(nn.Module):
    def __init__(self, shape: RoleArchitecture) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.bone_input, self.known_input = mlp(BONE_FEATURES, width, width), nn.Linear(len(GUESSES), width, bias=False)
        self.pair_input = nn.Linear(PAIR_FEATURES, shape.pair_width)
        self.rounds = nn.ModuleList(_Round(shape) for _ in range(shape.rounds))
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(GUESSES) + 1))

    def forward(self, inputs: Sample) -> Tensor:
        """(bones, guesses + 1) log chances, the last for none of them. A batch has the `counts` of its rigs' bones."""
        if "counts" not in inputs:
            return self._of_one(inputs)
        counts = inputs["counts"].tolist()
        ancestries = inputs["is_ancestor"].split([count * count for count in counts])
        rigs = zip(counts, ancestries, *(inputs[name].split(counts) for name in BONE_INPUTS), strict=True)
        return torch.cat(
            [
                self._of_one(dict(zip(BONE_INPUTS, own, strict=True), is_ancestor=ancestry.view(count, count)))
                for count, ancestry, *own in rigs
            ]
        )

    def _of_one(self, inputs: Sample) -> Tensor:
        features = inputs["bone_features"]
        if self.training:
            features = features + NOISE * (torch.randn_like(features) + torch.randn_like(features[:1]))
        bones = self.bone_input(features) + 4 * self.known_input(inputs["known"])
        pairs = torch.relu(self.pair_input(_pair_features(inputs["heads"], inputs["tails"], inputs["is_ancestor"])))
        for attend in self.rounds:
            bones = attend(bones, pairs)
        return torch.log_softmax(self.output(bones), dim=1)


def _pair_features(heads: Tensor, tails: Tensor, is_ancestor: Tensor) -> Tensor:
    """(bones, bones, PAIR_FEATURES)"""
    offsets, lengths, radii = heads - heads[:, None], _lengths(tails - heads), _lengths(heads)
    gaps, axes, outwards = _lengths(offsets), (tails - heads) / lengths[:, None], heads / radii[:, None]
    along, depths = (offsets * axes[:, None]).sum(2) / gaps, is_ancestor.sum(1)
    common = is_ancestor @ is_ancestor.T
    up, down = depths[:, None] - common, depths - common
    unlike = (lengths[:, None] / lengths).log().abs() + (radii[:, None] / radii).log().abs() + (up - down).abs()
    columns = [gaps.log() / 1.5 + 1.2, 2 * gaps - 1, along, along.T, axes @ axes.T, outwards @ outwards.T]
    columns += [is_ancestor, is_ancestor.T, 2 * (-up - down).exp(), up.log1p() - 1, down.log1p() - 1]
    columns += [2 * (-4 * unlike).exp(), (-gaps / lengths[:, None]).exp(), (offsets * outwards[:, None]).sum(2) / gaps]
    return torch.stack(columns, dim=2)


def _lengths(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(-1).sqrt() + TOUCH


def role_loss(network: nn.Module, batch: Sample) -> Tensor:
    losses = functional.cross_entropy(network(batch), batch["answers"], reduction="none", label_smoothing=SMOOTHING)
    return losses @ batch["importance"] / (batch["importance"].sum() + 1e-6)
