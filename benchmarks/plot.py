"""Draws what benchmarks.speed measured: python plot.py JSON PICTURE"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

if __name__ == "__main__":
    results, picture = json.loads(sys.argv[1]), Path(sys.argv[2])
    counts, figure = [result["vertices"] for result in results], Figure((10, 3.8), layout="constrained")
    labels = [f"{count / 1000:.0f}k" for count in counts]
    totals, stages = figure.subplots(1, 2)
    for name, label in (("Automatic Weights", "Automatic Weights"), ("Script", "Auto Skin")):
        totals.loglog(counts, [result["seconds"][name] for result in results], "o-", label=label)
    totals.set_xticks(counts, labels)
    totals.set_xticks([], minor=True)
    table = {name: [result["stages"][name] for result in results] for name in results[0]["stages"]}
    for (name, times), top in zip(table.items(), np.cumsum(list(table.values()), axis=0), strict=True):
        stages.bar(labels, times, bottom=top - times, label=name)
    for axes, title in ((totals, "A whole click"), (stages, "Auto Skin, by stage")):
        axes.set(title=title, xlabel="Vertices", ylabel="Seconds")
        axes.legend(frameon=False)
    picture.parent.mkdir(exist_ok=True)
    figure.savefig(picture, dpi=90)
