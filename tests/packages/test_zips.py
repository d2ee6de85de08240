"""Each zip in dist/. `run_tests.py --all-platforms` builds every platform's first."""

import io
import struct
import subprocess
import tomllib
import zipfile

import pytest
from packaging import tags
from packaging.utils import parse_wheel_filename

from tools.blender import blenders_to_test
from tools.environment import ROOT
from tools.native import PLATFORMS, VERSION

ZIPS = {target: ROOT / f"dist/autoskin-{VERSION}-{target.name}.zip" for target in PLATFORMS.values()}
# Blender's own builds have Python 3.11 up to 5.0 and 3.13 from 5.1. Linux distributions also build it with 3.14.
PYTHONS = {"linux": (11, 13, 14), "windows": (11, 13), "macos": (11, 13)}
each_zip = pytest.mark.parametrize("target", [t for t in ZIPS if ZIPS[t].exists()], ids=lambda target: target.name)


def machines_of(binary):
    """The platforms that a shared library's header names."""
    if binary.startswith(b"\x7fELF"):
        return {{62: "linux_x64", 183: "linux_arm64"}[binary[18]]}
    if binary.startswith(b"MZ"):
        (start,) = struct.unpack_from("<I", binary, 0x3C)
        return {{0x8664: "windows_x64", 0xAA64: "windows_arm64"}[struct.unpack_from("<H", binary, start + 4)[0]]}
    if binary.startswith(b"\xca\xfe\xba\xbe"):
        kinds = [struct.unpack_from(">I", binary, 8 + 20 * n)[0] for n in range(binary[7])]
    else:
        kinds = struct.unpack_from("<I", binary, 4)
    return {"macos_arm64" for kind in kinds if kind == 0x0100000C}


def wheels_in(target):
    archive = zipfile.ZipFile(ZIPS[target])
    manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    assert manifest["platforms"] == [target.name.replace("_", "-")]
    listed = {name.removeprefix("./") for name in manifest["wheels"]}
    assert listed == {name for name in archive.namelist() if name.endswith(".whl")}
    return {name.removeprefix("wheels/"): zipfile.ZipFile(io.BytesIO(archive.read(name))) for name in listed}


@each_zip
@pytest.mark.parametrize("blender", blenders_to_test(), ids=lambda blender: blender.name)
def test_blender_validates_it(blender, target):
    result = subprocess.run([*blender.command, "-c", "extension", "validate", ZIPS[target]], capture_output=True)
    assert result.returncode == 0, result.stdout


@each_zip
def test_every_python_gets_each_package_once(target):
    system, wheels = target.name.partition("_")[0], list(map(parse_wheel_filename, wheels_in(target)))
    platforms = list(tags.mac_platforms((14, 0), "arm64")) if system == "macos" else [target.wheel_tag]
    for minor in PYTHONS[system]:
        usable = {
            *tags.cpython_tags((3, minor), platforms=platforms),
            *tags.compatible_tags((3, minor), None, platforms),
        }
        names = sorted(name for name, _, _, wheel_tags in wheels if wheel_tags & usable)
        assert names == ["autoskin-native", "onnxruntime", "onnxruntime-ep-webgpu"]


def test_each_small_zip_is_35_mb_or_less():
    assert max(path.stat().st_size for path in ROOT.glob(f"dist/autoskin-{VERSION}-*-python*.zip")) <= 35e6


@each_zip
def test_it_holds_every_model(target):
    models = {f"models/{path.name}" for path in (ROOT / "autoskin_addon/models").iterdir()}
    assert models <= set(zipfile.ZipFile(ZIPS[target]).namelist())


@each_zip
def test_every_binary_is_for_its_platform(target):
    for wheel in wheels_in(target).values():
        binaries = [name for name in wheel.namelist() if name.endswith((".so", ".dll", ".pyd", ".dylib", ".bin"))]
        assert binaries
        for name in binaries:
            assert target.name in machines_of(wheel.read(name)), name


@each_zip
def test_the_kernels_export_every_function(target):
    (wheel,) = (wheel for name, wheel in wheels_in(target).items() if name.startswith("autoskin_native"))
    source = "".join(path.read_text() for path in (ROOT / "native").glob("*.cpp"))
    functions = [piece.partition("(")[0] for piece in source.split("\nKERNEL ")[1:]]
    binary = wheel.read("autoskin_native/kernels.bin")
    assert len(functions) > 15
    assert [name for name in functions if name.encode() + b"\0" not in binary] == []
