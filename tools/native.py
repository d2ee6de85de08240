"""Compiles native/ with Zig, which targets every platform from any, and packs it as a wheel."""

import hashlib
import platform
import shutil
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from .environment import BUILD, PYTHON, ROOT, install, pip, run

VERSION = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]


@dataclass(frozen=True)
class Platform:
    name: str
    zig_target: str
    wheel_tag: str
    pythons: tuple[str, ...]  # of Blender's own builds, and on Linux of the distributions' too


PLATFORMS = {
    ("linux", "x86_64"): Platform(
        "linux_x64", "x86_64-linux-gnu.2.28", "manylinux_2_28_x86_64", ("3.11", "3.13", "3.14")
    ),
    ("linux", "aarch64"): Platform(
        "linux_arm64", "aarch64-linux-gnu.2.28", "manylinux_2_28_aarch64", ("3.11", "3.13", "3.14")
    ),
    ("win32", "amd64"): Platform("windows_x64", "x86_64-windows-gnu", "win_amd64", ("3.11", "3.13")),
    ("win32", "arm64"): Platform("windows_arm64", "aarch64-windows-gnu", "win_arm64", ("3.11", "3.13")),
    ("darwin", "arm64"): Platform("macos_arm64", "aarch64-macos.11.0", "macosx_14_0_arm64", ("3.11", "3.13")),
}


def this_platform() -> Platform:
    key = (sys.platform, platform.machine().lower())
    return PLATFORMS.get(key) or sys.exit(f"Auto Skin cannot be built for {' on '.join(key)}.")


def compile_package(python: Path, target: Platform, stage: Path) -> Path:
    """The package `autoskin_native`, in `stage`. `python` must have ziglang."""
    flags = ["-std=c++17", "-O3", "-fno-math-errno", "-shared", "-s", "-fvisibility=hidden"]
    flags += ["-Wall", "-Wno-nullability-completeness"]
    if "linux" in target.name:  # keeps our copy of the C++ library from meeting anyone else's
        flags.append(f"-Wl,--version-script={ROOT / 'native/exports.map'}")
    code, package = sorted((ROOT / "native").glob("*.cpp")), stage / "autoskin_native"
    run(python, "-m", "ziglang", "c++", "-target", target.zig_target, *flags, *code, "-o", stage / "kernels.bin")
    package.mkdir()
    shutil.move(stage / "kernels.bin", package)
    (package / "__init__.py").write_text('"""Holds Auto Skin\'s compiled kernels."""\n')
    return package


def kernels_version() -> str:
    """Blender keeps an installed wheel of the same version, so other kernels must have another."""
    sources = [*sorted((ROOT / "native").iterdir()), Path(__file__)]
    return f"{VERSION}+{hashlib.sha256(b''.join(path.read_bytes() for path in sources)).hexdigest()[:12]}"


def build_wheel(target: Platform) -> Path:
    version, folder = kernels_version(), ROOT / "wheels" / target.name
    wheel = folder / f"autoskin_native-{version}-py3-none-{target.wheel_tag}.whl"
    if wheel.exists():
        return wheel
    for stale in folder.glob("autoskin_native-*.whl"):
        stale.unlink()
    install("build")
    print(f"Compiling the kernels for {target.name}", flush=True)
    stage = BUILD / "native" / target.name
    shutil.rmtree(stage, ignore_errors=True)
    info = stage / f"wheel/autoskin_native-{version}.dist-info"
    for directory in (info, folder):
        directory.mkdir(parents=True, exist_ok=True)
    compile_package(PYTHON, target, stage).rename(stage / "wheel/autoskin_native")
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.4\nName: autoskin-native\nVersion: {version}\nLicense-Expression: GPL-3.0-or-later\n"
    )
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{target.wheel_tag}\n")
    run(PYTHON, "-m", "wheel", "pack", stage / "wheel", "--dest-dir", folder)
    return wheel


def install_core() -> None:
    """Lets the project's environment run `autoskin_addon.core`."""
    install("runtime")
    pip("install", build_wheel(this_platform()))
