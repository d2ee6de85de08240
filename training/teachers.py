"""Trained networks whose mean answer a student learns, beside the artists' weights."""

from pathlib import Path

import torch
from torch import Tensor, nn

from autoskin_addon.core.errors import AutoSkinError

from .losses import loss_of
from .model_file import read_model
from .trainer import Sample


class Teachers:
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
