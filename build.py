"""Builds the extension: dist/autoskin-VERSION-PLATFORM.zip, which works in every supported Blender."""

import argparse
import shutil
from pathlib import Path

from tools.environment import PYTHON, ROOT, group, install, pip, run
from tools.native import PLATFORMS, VERSION, Platform, build_wheel, this_platform


def download_wheels(target: Platform, packages: str) -> list[Path]:
    """Of a dependency group, for each of the platform's Pythons."""
    folder, recipe = ROOT / "wheels" / target.name / packages, f"{target}\n{(ROOT / 'pyproject.toml').read_text()}"
    stamp = folder / "downloaded.txt"
    if not stamp.exists() or stamp.read_text() != recipe:
        shutil.rmtree(folder, ignore_errors=True)
        for python in target.pythons:
            options = ["--no-deps", "--only-binary=:all:", "--python-version", python, "--platform", target.wheel_tag]
            if packages == "cuda" and target.name == "linux_arm64":
                options += ["--platform", "manylinux_2_34_aarch64"]
            pip("download", *options, "--dest", folder, group(packages))
        stamp.write_text(recipe)
    return sorted(folder.glob("*.whl"))


def build_extension(target: Platform, cuda: bool = False) -> Path:
    install("build")
    return _pack(target, "-cuda" * cuda, download_wheels(target, "cuda" if cuda else "runtime"))


def build_small_extensions(target: Platform) -> list[Path]:
    """One for each Python, with its own ONNX Runtime alone, and no GPU provider."""
    install("build")
    wheels = download_wheels(target, "runtime")
    return [
        _pack(target, f"-python{python}", [wheel for wheel in wheels if f"-cp{python.replace('.', '')}-" in wheel.name])
        for python in target.pythons
    ]


def _pack(target: Platform, variant: str, wheels: list[Path]) -> Path:
    path = ROOT / "dist" / f"autoskin-{VERSION}-{target.name}{variant}.zip"
    run(PYTHON, "-m", "tools.pack", path, target.name, build_wheel(target), *wheels, PYTHONPATH=str(ROOT))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="for every platform, not only this machine's")
    variants = parser.add_mutually_exclusive_group()
    variants.add_argument("--small", action="store_true", help="a zip of 35 MB or less for each Python, for the CPU")
    variants.add_argument("--cuda", action="store_true", help="with NVIDIA's provider in place of WebGPU")
    arguments = parser.parse_args()
    targets = list(PLATFORMS.values()) if arguments.all else [this_platform()]
    if arguments.cuda and not (targets := [t for t in targets if t.name not in ("macos_arm64", "windows_arm64")]):
        parser.error("This platform has no CUDA. The ordinary build uses its GPU.")
    for chosen in targets:
        built = build_small_extensions(chosen) if arguments.small else [build_extension(chosen, arguments.cuda)]
        print(*built, sep="\n")
