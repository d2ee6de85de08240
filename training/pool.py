"""An endless, reproducible series of batches, each made from varied characters and cached on disk."""

import hashlib
import multiprocessing
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from autoskin_addon.core.errors import AutoSkinError
from autoskin_addon.core.geometry.arrays import Array, normalise_rows
from tools.environment import ROOT

from .records import Record, load_record, source_of
from .trainer import Sample, configure_cpu
from .variations import vary

RARE = 0.35
SOURCE_POWER = -0.6  # of a source's size, so that small sources are drawn far above their share
# What a batch depends on, besides its records.
RECIPE = ["autoskin_addon/core/**/*.py", "native/*", "training/variations/*.py", "training/*samples.py"]
RECIPE += [f"training/{name}.py" for name in ("records", "subdivision", "metrics", "graphs", "pool")]


class Sampler(Protocol):
    @property
    def models(self) -> tuple[Path, ...]:
        """Those that it runs."""

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]: ...

    def collate(self, samples: list[Sample]) -> Sample: ...


def read_emphasis(path: Path | None) -> dict[str, float]:
    """Each line names a character or a source, and may give its factor after a tab."""
    lines = [line.partition("\t") for line in path.read_text().splitlines()] if path else []
    return {name: float(factor or RARE) for name, _, factor in lines}


def deal_folds(paths: list[Path], count: int) -> Array:
    """Each character's fold. Whole sources are dealt out in turn, the largest first."""
    sizes = Counter(map(source_of, paths))
    if len(sizes) < count:
        raise AutoSkinError(f"{count} folds need as many sources, and there are {len(sizes)}.")
    places = {source: place for place, source in enumerate(sorted(sizes, key=lambda name: (-sizes[name], name)))}
    return np.array([places[source_of(path)] % count for path in paths])


class BatchPool:
    """There is a fold of the sources for each sampler, and the folds take turns to fill a batch."""

    def __init__(
        self, paths: list[Path], emphasis: dict[str, float], cache: Path, samplers: Sequence[Sampler], size: int
    ) -> None:
        self.paths, self._samplers, self._size, sizes = paths, samplers, size, Counter(map(source_of, paths))
        factors = [emphasis.get(path.stem, emphasis.get(source_of(path), 1)) for path in paths]
        chances = np.array([sizes[source_of(path)] ** SOURCE_POWER for path in paths]) * factors
        self.chances = normalise_rows(chances * np.eye(len(samplers))[:, deal_folds(paths, len(samplers))])
        if not self.chances.any(1).all():
            raise AutoSkinError("--rare leaves nothing to draw, in one fold at least.")
        stamp = hashlib.sha256(repr((samplers, size, self.chances.tolist())).encode())
        code = [path for pattern in RECIPE for path in sorted(ROOT.glob(pattern))]
        for source in (*code, *paths, *(model for sampler in samplers for model in sampler.models)):
            stamp.update(source.read_bytes())
        self.folder = cache / stamp.hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)

    def fold_of(self, number: int) -> int:
        return number % len(self._samplers)

    def batches(self, numbers: list[int], device: torch.device, workers: int = 0) -> Generator[Sample, None, None]:
        """Each holds its own "number". `workers` processes make the missing ones ahead of need."""
        makers, ordered = None, {}
        if workers:
            makers = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), configure_cpu, (1,))
            ordered = {n: makers.submit(self.make, n) for n in dict.fromkeys(numbers) if not self._path(n).exists()}

        def load(number: int) -> Sample:
            path = ordered[number].result() if number in ordered else self.make(number)
            stored = {name: tensor.to(device) for name, tensor in torch.load(path).items()}
            widened = {name: t.float() if t.is_floating_point() else t.long() for name, t in stored.items()}
            return widened | {"number": torch.tensor(number)}

        try:
            yield from map(load, numbers) if device.type == "cpu" else _one_ahead(load, numbers)
        finally:
            if makers:
                makers.shutdown(cancel_futures=True)

    def make(self, number: int) -> Path:
        if not (path := self._path(number)).exists():
            rng, fold = np.random.default_rng(number), self.fold_of(number)
            drawn, sampler = rng.choice(len(self.paths), self._size, p=self.chances[fold]), self._samplers[fold]
            samples = [sampler(vary(load_record(self.paths[character]), rng), rng) for character in drawn]
            batch = sampler.collate([{name: torch.from_numpy(v) for name, v in sample.items()} for sample in samples])
            partial = path.with_suffix(f".{os.getpid()}")
            torch.save({name: t.half() if t.is_floating_point() else t.int() for name, t in batch.items()}, partial)
            partial.replace(path)
        return path

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.pt"


def _one_ahead(load: Callable[[int], Sample], numbers: list[int]) -> Iterator[Sample]:
    """Reading a batch takes about as long as a GPU's step on it."""
    with ThreadPoolExecutor(1) as reader:
        pending = []
        for number in numbers:
            pending.append(reader.submit(load, number))
            if len(pending) > 1:
                yield pending.pop(0).result()
        yield from (last.result() for last in pending)
