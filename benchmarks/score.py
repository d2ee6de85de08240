"""Scores what skin.py saved against the artists' weights: python -m benchmarks.score RECORDS RESULTS..."""

import sys
from pathlib import Path

import numpy as np

from autoskin_addon.core.geometry.arrays import normalise_rows
from training.metrics import describe, mean_over_sources, measure
from training.records import load_record, source_of

if __name__ == "__main__":
    records, *folders = map(Path, sys.argv[1:])
    for folder in folders:
        rows = []
        for path in sorted(records.glob("*.npz")):
            result = np.load(folder / path.name)
            figures = measure(load_record(path), normalise_rows(result["weights"].astype(np.float32)))
            rows.append((source_of(path), figures | {"seconds": float(result["seconds"])}))
        print(f"{folder.name:24}", describe(mean_over_sources(rows)))
