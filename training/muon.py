"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

PyTorch's own version iterates in bfloat16, which on a CPU takes longer than the rest of a training step. It also takes
the matrices one by one, which keeps a GPU waiting.
"""

from collections.abc import Iterable
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for _, alike in groupby(sorted(group["params"], key=_short_side), _short_side):
            matrices = list(alike)
            # Rows of zeros change nothing in the iteration.
            gradients = pad_sequence([_tall(matrix.grad) for matrix in matrices], batch_first=True)
            velocities = self.state[matrices[0]].setdefault("velocities", torch.zeros_like(gradients))
            velocities.lerp_(gradients, 1 - MOMENTUM)
            for matrix, update in zip(matrices, _orthogonalise(gradients.lerp(velocities, MOMENTUM)), strict=True):
                # The factor gives steps of about Adam's size, so one learning rate serves both.
                tall = _tall(matrix).mul_(1 - group["lr"] * group["weight_decay"])
                tall.sub_(update[: len(tall)], alpha=group["lr"] * 0.2 * len(tall) ** 0.5)


def _short_side(matrix: Tensor) -> int:
    return min(matrix.shape)


def _tall(matrix: Tensor) -> Tensor:
    return matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T


def _orthogonalise(matrices: Tensor) -> Tensor:
    """A stack of tall ones."""
    linear, cubic, quintic = NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices.mT @ matrices
        matrices = torch.baddbmm(
            matrices, matrices, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), beta=linear
        )
    return matrices
