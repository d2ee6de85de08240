"""Writes an extension's zip: python -m tools.pack ZIP PLATFORM WHEEL..."""

import sys
import tomllib
import zipfile
from pathlib import Path

import tomli_w

from .environment import ROOT


def pack(path: Path, platform: str, wheels: list[Path]) -> None:
    source, manifest = ROOT / "autoskin_addon", tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    manifest |= {"platforms": [platform.replace("_", "-")], "wheels": [f"./wheels/{wheel.name}" for wheel in wheels]}
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", tomli_w.dumps(manifest))
        archive.write(ROOT / "LICENSE", "LICENSE")
        for file in sorted([*source.rglob("*.py"), *source.glob("models/*")]):
            archive.write(file, file.relative_to(source))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)


if __name__ == "__main__":
    pack(Path(sys.argv[1]), sys.argv[2], list(map(Path, sys.argv[3:])))
