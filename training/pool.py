"""An endless, reproducible series of samples, each made from a varied character and cached on disk."""

import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch.utils.data import Dataset

from autoskin_addon.core.geometry.arrays import Array, normalise_rows
from tools.environment import ROOT

from .records import Record, load_record, source_of
from .trainer import Sample
from .variations import vary

RARE = 0.35
SOURCE_POWER = -0.6  # of a source's size, so that small sources are drawn far above their share
# What a sample depends on, besides its records.
RECIPE = ["autoskin_addon/core/**/*.py", "native/*", "training/variations/*.py", "training/*samples.py"]
RECIPE += ["training/records.py", "training/subdivision.py", "training/metrics.py"]


class Sampler(Protocol):
    @property
    def models(self) -> tuple[Path, ...]:
        """Those that it runs."""

    def __call__(self, record: Record, rng: np.random.Generator) -> dict[str, Array]: ...


def read_emphasis(path: Path | None) -> dict[str, float]:
    """Each line names a character or a source, and may give its factor after a tab."""
    lines = [line.partition("\t") for line in path.read_text().splitlines()] if path else []
    return {name: float(factor or RARE) for name, _, factor in lines}


class SamplePool(Dataset[Sample]):
    def __init__(self, paths: list[Path], emphasis: dict[str, float], cache: Path, sampler: Sampler) -> None:
        self.paths, self._sampler, sizes = paths, sampler, Counter(map(source_of, paths))
        factors = [emphasis.get(path.stem, emphasis.get(source_of(path), 1)) for path in paths]
        self.chances = normalise_rows(np.array([sizes[source_of(path)] ** SOURCE_POWER for path in paths]) * factors)
        stamp = hashlib.sha256(repr((sampler, self.chances.tolist())).encode())
        for source in (*(path for pattern in RECIPE for path in sorted(ROOT.glob(pattern))), *paths, *sampler.models):
            stamp.update(source.read_bytes())
        self.folder = cache / stamp.hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, number: int) -> Sample:
        path = self.folder / f"{number}.pt"
        if not path.exists():
            rng = np.random.default_rng(number)
            arrays = self._sampler(vary(load_record(self.paths[rng.choice(len(self.paths), p=self.chances)]), rng), rng)
            compact = {
                k: torch.from_numpy(v.astype(np.float16) if v.dtype.kind == "f" else v) for k, v in arrays.items()
            }
            partial = path.with_suffix(f".{os.getpid()}")
            torch.save(compact, partial)
            partial.replace(path)
        return {k: v.float() if v.is_floating_point() else v.long() for k, v in torch.load(path).items()}
