"""The training loop: resumable, on a GPU when there is one, and data-parallel under torchrun."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry import kernels

from .muon import Muon

Model = TypeVar("Model", bound=nn.Module)
Sample = dict[str, Tensor]
CHECKPOINT_EVERY = 200
WARM_UP = 100
DECAY_SHARE = 0.6  # of the steps, at the end, over which the learning rate falls to nothing


@dataclass(frozen=True)
class Schedule:
    steps: int
    batches: list[int]  # the numbers of those that it learns from
    learning_rate: float
    validate_every: int
    origin: str  # tells this run's data and starting point from another's


def join_ranks() -> tuple[int, int, torch.device]:
    """This process's rank, the number of ranks, and its device."""
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else torch.device("cpu")
    if on_gpu:
        torch.cuda.set_device(device)  # or every rank's collectives would run on the first GPU
        torch.set_float32_matmul_precision("high")
    if "RANK" not in os.environ:
        return 0, 1, device
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    return distributed.get_rank(), distributed.get_world_size(), device


def leave_ranks() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def configure_cpu(threads: int) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(threads)
    kernels.set_threads(threads)
    torch.set_flush_denormal(True)
    # oneDNN plans anew for each matrix size, and no two characters have the same.
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]


def train(
    network: Model,
    batches_of: Callable[[list[int], torch.device], Generator[Sample, None, None]],
    loss_of: Callable[[nn.Module, Sample], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    place: tuple[int, int, torch.device],
    report: Callable[[int, Model], None],
) -> Model:
    """Trains from the checkpoint if there is one, and returns the running average of the weights."""
    rank, ranks, device = place
    network.to(device).train()
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - min(0.1, 15 / schedule.steps)))
    optimisers = _optimisers(network)
    averaged = cast(Model, average.module)
    parts: dict[str, Any] = {"network": network, "average": average, "matrices": optimisers[0], "others": optimisers[1]}
    run = [asdict(cast(Any, network).shape), schedule.origin, schedule.learning_rate]
    start = _resume(checkpoint, run, parts) if checkpoint.exists() else 0
    model = DistributedDataParallel(network, [device] if device.type == "cuda" else None) if ranks > 1 else network

    batches = batches_of(_batch_numbers(schedule, ranks)[start:, rank].tolist(), device)
    progress = tqdm(
        range(start + 1, schedule.steps + 1), initial=start, total=schedule.steps, disable=rank > 0, mininterval=5
    )
    recent = 0.0
    with closing(batches):  # or an error would wait for every batch that the workers have yet to make
        for step, batch in zip(progress, batches, strict=True):
            loss = loss_of(model, batch)
            loss.backward()
            recent += (loss.item() - recent) / min(200, step - start)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2, error_if_nonfinite=True)
            rate = schedule.learning_rate * min(step / WARM_UP, 1, (1.01 - step / schedule.steps) / DECAY_SHARE)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
            average.update_parameters(network)
            progress.set_postfix(loss=f"{recent:.3f}", refresh=False)
            if rank == 0 and (step % CHECKPOINT_EVERY == 0 or step == schedule.steps):
                state = {name: part.state_dict() for name, part in parts.items()}
                torch.save(state | {"step": step, "run": run}, checkpoint.with_suffix(".partial"))
                checkpoint.with_suffix(".partial").replace(checkpoint)
            if rank == 0 and step % schedule.validate_every == 0 and step < schedule.steps:
                report(step, averaged)
    return averaged


def _optimisers(network: nn.Module) -> tuple[torch.optim.Optimizer, torch.optim.Optimizer]:
    """Muon for the matrices, where it needs far fewer steps than Adam; Adam for the rest."""
    learning = [p for p in network.parameters() if p.requires_grad]
    matrices = [p for p in learning if p.ndim == 2 and min(p.shape) > 1]
    others = [p for p in learning if p.ndim != 2 or min(p.shape) == 1]
    return (
        Muon(matrices, weight_decay=0.15),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, foreach=True),
    )


def _batch_numbers(schedule: Schedule, ranks: int) -> np.ndarray:
    """(steps, ranks): the batches again and again, each time in a new order."""
    rng, needed, numbers = np.random.default_rng(0), schedule.steps * ranks, np.array(schedule.batches)
    epochs = [numbers, *(rng.permutation(numbers) for _ in range(needed // len(numbers)))]
    return np.concatenate(epochs)[:needed].reshape(schedule.steps, ranks)


def _resume(checkpoint: Path, run: list, parts: dict) -> int:
    state = torch.load(checkpoint, map_location="cpu")
    if state.get("run") != run:
        raise AutoSkinError(f"{checkpoint} is from other data, settings or code. Delete it, or choose another output.")
    for name, part in parts.items():
        part.load_state_dict(state[name])
    return int(state["step"])
