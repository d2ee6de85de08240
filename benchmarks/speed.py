"""Times a whole click beside Automatic Weights at growing density, prints the tables, and plots them."""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from build import build_extension
from tools.blender import Blender, find_blender
from tools.environment import PYTHON, ROOT, install, run
from tools.native import this_platform

CLICKS = ROOT / "benchmarks/clicks.py"


def measure(blender: Blender, level: int, record: list[Path]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:

        def figures(task: str) -> dict[str, Any]:
            return json.loads(Path(folder, f"{task}.json").read_text())

        blender.run_script(CLICKS, "clicks", folder, str(level), *record)
        blender.run_script(CLICKS, "memory", folder)
        result = figures("clicks") | figures("memory")
        screen = ["xvfb-run", "-a"] if shutil.which("xvfb-run") else []
        if screen or "DISPLAY" in os.environ:
            scene = Path(folder, "scene.blend")
            run(*screen, *blender.command, scene, "--python", CLICKS, "--", "panel", folder, **blender.environment)
            result["seconds"] |= figures("panel")
        return result


def print_table(title: str, results: list[dict[str, Any]], rows: list[dict[str, str]]) -> None:
    print(f"\n| {title} |", *(f"{result['vertices']:,} |" for result in results))
    print("|---" * (1 + len(results)) + "|")
    for name in rows[0]:
        print(f"| {name} |", *(f"{row.get(name, '')} |" for row in rows))


def summary(result: dict[str, Any]) -> dict[str, str]:
    times = result["seconds"]
    return {name: f"{value:.2f}" for name, value in times.items()} | {
        "Automatic Weights over Script": f"{times['Automatic Weights'] / times['Script']:.1f}",
        "Peak memory of Blender and the worker, MB": f"{result['megabytes']:.0f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--levels", nargs="+", type=int, default=[0, 1, 2, 3], help="each has 4 times the faces")
    parser.add_argument("--record", nargs=1, type=Path, default=[], help="a character (default: the sample)")
    parser.add_argument("--plot", type=Path, default=ROOT / "out/speed.png")
    arguments, chosen = parser.parse_args(), find_blender()
    chosen.install(build_extension(this_platform()))
    measured = [measure(chosen, level, arguments.record) for level in arguments.levels]
    print_table("Seconds", measured, list(map(summary, measured)))
    print_table("Milliseconds", measured, [{k: f"{1000 * v:.0f}" for k, v in r["stages"].items()} for r in measured])
    install("benchmark")
    run(PYTHON, ROOT / "benchmarks/plot.py", json.dumps(measured), arguments.plot)
