"""What the network is asked for: the artist's weights, the artist's deformation, and no more strain.

A small turn of joint j moves a vertex by (its weight on j and everything below) x (its distance from j).
With independent turns these add in squares, so the error over all poses needs no pose to be sampled.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .trainer import Sample

SHARES = {"kl": 0.1, "l1": 1.0, "deform": 20.0, "strain": 0.3, "stray": 8.0, "use": 0.1}


def skinning_losses(logits: Tensor, use_logits: Tensor, sample: Sample) -> dict[str, Tensor]:
    truth, importance, candidates = sample["truth"], sample["importance"], sample["candidates"]
    weights = torch.zeros_like(truth).scatter_add(1, candidates, torch.softmax(logits, dim=1))
    offered = truth.gather(1, candidates) * (sample["prior_logits"] > -100)
    kl = torch.xlogy(offered, offered) - offered * torch.log_softmax(logits, dim=1)

    # A joint that no artist would weight is not posed on its own.
    carriers, levers = sample["is_ancestor"] * sample["used"], sample["levers"]
    carried, true_carried = weights @ carriers, truth @ carriers
    displacement = _length((carried - true_carried) * levers)

    first, second = sample["edges"].T
    edge_levers = levers[first] / (sample["edge_lengths"][:, None] + 2e-3)
    strain, true_strain = (
        _length((c.index_select(0, first) - c.index_select(0, second)) * edge_levers) for c in (carried, true_carried)
    )
    # Strain that the artist also has elsewhere is tolerated; on a rigid character that is none.
    allowed = torch.maximum(true_strain, 0.7 * true_strain.quantile(0.95))
    excess = torch.relu(strain - allowed) / (true_strain.quantile(0.99) + 0.4)
    return {
        "kl": importance @ kl.sum(1),
        "l1": importance @ (weights - truth).abs().sum(1),
        "deform": importance @ displacement,
        "strain": 10 * torch.log1p(excess).mean(),
        "stray": importance @ torch.log1p(20 * (weights * _implausible(truth, sample["is_ancestor"])).sum(1)) / 20,
        "use": functional.binary_cross_entropy_with_logits(use_logits, sample["used"]),
    }


def loss_of(network: nn.Module, sample: Sample) -> Tensor:
    logits, use_logits = network(sample)
    losses = skinning_losses(logits, use_logits, sample)
    return torch.stack([SHARES[name] * loss for name, loss in losses.items()]).sum()


def _implausible(truth: Tensor, is_ancestor: Tensor) -> Tensor:
    """(nodes, bones): more than two steps from the artist's bones, along the hierarchy or across shared skin."""
    painted, depths = (truth > 0.05).float(), is_ancestor.sum(1)
    kin = is_ancestor * (depths[:, None] - depths <= 1)
    steps = painted.T @ painted + kin + kin.T
    return painted @ (steps @ steps) == 0


def _length(vectors: Tensor) -> Tensor:
    return torch.sqrt((vectors * vectors).sum(1) + 1e-7)
