"""What SkinningNet is asked for: the artist's weights, the artist's deformation, and no more strain.

A small rotation of joint j moves a vertex by (its weight on j and everything below) x (its distance from j).
With independent rotations these add in squares, so the error over all poses needs no pose to be sampled.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import sum_by
from .skinning_net import Logits
from .trainer import Sample

SHARES = {"kl": 0.1, "l1": 1.0, "deform": 20.0, "strain": 3.0, "stray": 0.6, "use": 0.1, "overlap": 0.6}
SHARES |= {"screen": 0.7}
FLOOR = 1e-4  # keeps the divergence finite where a pair was dropped


def skinning_losses(logits: Logits, batch: Sample) -> dict[str, Tensor]:
    """Each summed over the batch's characters."""
    importance, offered, candidates = batch["importance"], batch["offered"], batch["candidates"]
    weights, levers = torch.softmax(logits.weights, dim=1), batch["levers_by_bone"]
    taught = batch.get("taught")
    carried = (batch["carriers_by_bone"][candidates] * weights[..., None]).sum(1)

    first, second = batch["edges"].T
    changes = carried.index_select(0, first) - carried.index_select(0, second)
    excess = torch.relu(_length(changes * levers[first]) / batch["edge_lengths"] - batch["allowed_strains"])

    # Each bone's overlap with the artist's counts alike, so that an eyelid matters as much as a thigh.
    masses = torch.stack([weights, torch.minimum(weights, offered)], dim=2) * importance[:, None, None]
    ours, common = sum_by(candidates.reshape(-1), masses.reshape(-1, 2), len(logits.use)).T
    use = functional.binary_cross_entropy_with_logits(logits.use, batch["used"], reduction="none")
    # The screen must keep whatever the network may want.
    wanted = (offered + weights.detach()) / 2 if taught is None else (offered + 3 * taught) / 4
    return {
        "kl": importance @ _divergence(offered, weights),
        "screen": importance @ _divergence(wanted, torch.softmax(logits.screened, dim=1)),
        "teacher": importance @ (torch.zeros_like(importance) if taught is None else _divergence(taught, weights)),
        "l1": importance @ ((weights - offered).abs().sum(1) + 1 - offered.sum(1)),
        "deform": importance @ _length((carried - batch["carried_by_bone"]) * levers),
        "strain": batch["edge_shares"] @ torch.log1p(excess / batch["strain_scales"]),
        "stray": importance @ torch.log1p(20 * (weights * batch["implausible"]).sum(1)),
        "use": batch["bone_shares"] @ use,
        "overlap": batch["firm_bone_shares"] @ (1 - common / (ours + batch["masses"] - common + 1e-4)),
    }


def loss_of(network: nn.Module, batch: Sample, teacher_share: float = 0) -> Tensor:
    losses, shares = skinning_losses(network(batch), batch), SHARES | {"teacher": teacher_share}
    return torch.stack([shares[name] * loss for name, loss in losses.items()]).sum() / len(batch["node_counts"])


def _divergence(wanted: Tensor, weights: Tensor) -> Tensor:
    """Kullback and Leibler's, for each node."""
    return (wanted * torch.log((wanted + FLOOR) / (weights + FLOOR))).sum(1)


def _length(vectors: Tensor) -> Tensor:
    return torch.sqrt((vectors * vectors).sum(1) + 1e-7)
