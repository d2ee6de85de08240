"""Trained networks whose mean answer a student learns."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.network.predictor import PARTS_FORMATS
from autoskin_addon.core.network.runtime import load_network

from .losses import loss_of
from .model_file import read_model
from .part_net import PART_INPUTS, student_loss
from .trainer import Sample


class Teachers:
    """For SkinningNet, which learns from the artists' weights too."""

    def __init__(self, models: list[Path], share: float, candidates: int) -> None:
        self._networks, self._share, self._answers = list(map(read_model, models)), share, dict[int, Tensor]()
        for model, network in zip(models, self._networks, strict=True):
            if network.shape.candidates != candidates:
                raise AutoSkinError(f'The teacher "{model}" has another number of candidate bones.')

    @torch.no_grad()
    def answer(self, batch: Sample) -> Tensor:
        number, device = int(batch["number"]), batch["areas"].device
        if number not in self._answers:
            answers = [torch.softmax(network.to(device)(batch).weights, dim=1) for network in self._networks]
            self._answers[number] = torch.stack(answers).mean(0).cpu()
        return self._answers[number].to(device)

    def loss_of(self, network: nn.Module, batch: Sample) -> Tensor:
        return loss_of(network, batch | {"taught": self.answer(batch)}, self._share)


class PartTeachers:
    def __init__(self, models: list[Path]) -> None:
        self._networks, self._answers = [load_network(model, PARTS_FORMATS) for model in models], dict[int, Tensor]()

    def loss_of(self, network: nn.Module, batch: Sample) -> Tensor:
        if (number := int(batch["number"])) not in self._answers:
            inputs = {name: batch[name].cpu().numpy() for name in PART_INPUTS}
            scores = [teacher.run(inputs, "CPU").values for teacher in self._networks]
            self._answers[number] = torch.from_numpy(np.mean(scores, axis=0))
        return student_loss(network, batch, self._answers[number].to(batch["offered"].device))


def digest_of(models: Iterable[Path], *settings: object) -> str:
    """Tells one run's starting point and teachers from another's."""
    digest = hashlib.sha256(repr(settings).encode())
    for model in models:
        digest.update(model.read_bytes())
    return digest.hexdigest()
