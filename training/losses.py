"""What SkinningNet is asked for: the artist's weights, the artist's deformation, and no more strain.

A small rotation of joint j moves a vertex by (its weight on j and everything below) x (its distance from j).
With independent rotations these add in squares, so the error over all poses needs no pose to be sampled.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import sum_by
from .trainer import Sample

SHARES = {"kl": 0.1, "l1": 1.0, "deform": 20.0, "strain": 3.0, "stray": 0.4, "use": 0.1, "overlap": 0.6}


def skinning_losses(logits: Tensor, use_logits: Tensor, batch: Sample) -> dict[str, Tensor]:
    """Each summed over the batch's characters."""
    importance, offered, candidates = batch["importance"], batch["offered"], batch["candidates"]
    weights, levers = torch.softmax(logits, dim=1), batch["levers_by_bone"]
    kl = torch.xlogy(offered, offered) - offered * torch.log_softmax(logits, dim=1)
    carried = (batch["carriers_by_bone"][candidates] * weights[..., None]).sum(1)

    first, second = batch["edges"].T
    changes = carried.index_select(0, first) - carried.index_select(0, second)
    excess = torch.relu(_length(changes * levers[first]) / batch["edge_lengths"] - batch["allowed_strains"])

    # Each bone's overlap with the artist's counts alike, so that an eyelid matters as much as a thigh.
    masses = torch.stack([weights, torch.minimum(weights, offered)], dim=2) * importance[:, None, None]
    ours, common = sum_by(candidates.reshape(-1), masses.reshape(-1, 2), len(use_logits)).T
    use = functional.binary_cross_entropy_with_logits(use_logits, batch["used"], reduction="none")
    return {
        "kl": importance @ kl.sum(1),
        "l1": importance @ ((weights - offered).abs().sum(1) + 1 - offered.sum(1)),
        "deform": importance @ _length((carried - batch["carried_by_bone"]) * levers),
        "strain": batch["edge_shares"] @ torch.log1p(excess / batch["strain_scales"]),
        "stray": importance @ torch.log1p(20 * (weights * batch["implausible"]).sum(1)),
        "use": batch["bone_shares"] @ use,
        "overlap": batch["firm_bone_shares"] @ (1 - common / (ours + batch["masses"] - common + 1e-4)),
    }


def loss_of(network: nn.Module, batch: Sample) -> Tensor:
    logits, use_logits = network(batch)
    losses = skinning_losses(logits, use_logits, batch)
    return torch.stack([SHARES[name] * loss for name, loss in losses.items()]).sum() / len(batch["node_counts"])


def _length(vectors: Tensor) -> Tensor:
    return torch.sqrt((vectors * vectors).sum(1) + 1e-7)
