"""Builds the extension: dist/autoskin-VERSION-PLATFORM.zip."""

import argparse
import json
import zipfile
from pathlib import Path

from tools.environment import ROOT, install, pip, requirements
from tools.native import PLATFORMS, VERSION, Platform, build_wheel, this_platform


def gather_wheels(target: Platform, cuda: bool) -> list[Path]:
    folder, wanted = ROOT / "wheels" / _label(target, cuda), requirements("cuda" if cuda else "runtime")
    stamp, recipe = folder / "downloaded.txt", repr((wanted, target))
    if not stamp.exists() or stamp.read_text() != recipe:
        install("build")
        for stale in folder.glob("onnxruntime*.whl"):
            stale.unlink()
        for python in target.pythons:
            options = ["--no-deps", "--only-binary=:all:", "--python-version", python, "--platform", target.wheel_tag]
            options += ["--platform", "manylinux_2_34_aarch64"] if cuda and target.name == "linux_arm64" else []
            pip("download", *options, "--dest", folder, *wanted)
        stamp.write_text(recipe)
    return [build_wheel(target, folder), *sorted(folder.glob("onnxruntime*.whl"))]


def build_extension(target: Platform, cuda: bool = False) -> Path:
    wheels, source = gather_wheels(target, cuda), ROOT / "autoskin_addon"
    lists = {"platforms": [target.name.replace("_", "-")], "wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
    settings, _, tables = (ROOT / "blender_manifest.toml").read_text().partition("# build.py adds")
    manifest = (
        settings + "".join(f"{key} = {json.dumps(value)}\n" for key, value in lists.items()) + tables.partition("\n")[2]
    )
    path = ROOT / "dist" / f"autoskin-{VERSION}-{_label(target, cuda)}.zip"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        archive.write(ROOT / "LICENSE", "LICENSE")
        for file in sorted(source.rglob("*")):
            if file.suffix == ".py" or file.parent.name == "models":
                archive.write(file, file.relative_to(source))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def _label(target: Platform, cuda: bool) -> str:
    return target.name + "-cuda" * cuda


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="for every platform, not only this machine's")
    parser.add_argument("--cuda", action="store_true", help="with NVIDIA's provider in place of WebGPU")
    arguments = parser.parse_args()
    targets = list(PLATFORMS.values()) if arguments.all else [this_platform()]
    if arguments.cuda and not (targets := [target for target in targets if "macos" not in target.name]):
        parser.error("macOS has no CUDA. The ordinary build uses its GPU through Metal.")
    for chosen in targets:
        print(build_extension(chosen, arguments.cuda))
