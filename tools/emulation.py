"""Runs x86-64 Pythons, for Linux and for Windows, on any Debian machine. Needs root."""

import platform
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .environment import BUILD, ROOT, group, install_system_packages, pip, run
from .native import PLATFORMS, Platform

FOLDER = BUILD / "emulation"
PROGRAMS = {"mmdebstrap": "mmdebstrap", "bwrap": "bubblewrap"}
LINUX, WINDOWS = PLATFORMS["linux", "x86_64"], PLATFORMS["win32", "amd64"]
# What PyPI's bpy links to.
BPY_LIBRARIES = ("libx11-6", "libxi6", "libxxf86vm1", "libxfixes3", "libxrender1", "libxkbcommon0", "libsm6", "libgl1")


@dataclass(frozen=True)
class ForeignPython:
    command: tuple[str | Path, ...]
    version: str
    target: Platform

    def install(self, folder: Path, *packages: str | Path) -> None:
        platforms = [self.target.wheel_tag] + ["manylinux2014_x86_64"] * (self.target == LINUX)
        options = ["--only-binary=:all:", "--no-compile", f"--python-version={self.version}", f"--target={folder}"]
        pip("install", *options, *(f"--platform={name}" for name in platforms), *packages)

    def unpack(self, extension: Path, folder: Path) -> None:
        """The extension as the package `autoskin_addon`, beside the wheels that this Python would get."""
        zipfile.ZipFile(extension).extractall(folder / "autoskin_addon")
        tags = ("-py3-", f"-cp{self.version.replace('.', '')}-")
        wheels = [wheel for wheel in folder.glob("autoskin_addon/wheels/*") if any(tag in wheel.name for tag in tags)]
        self.install(folder, "--no-deps", group("emulated"), *wheels)


def linux_python() -> ForeignPython:
    """Python 3.11, as in Blender up to 5.0."""
    program = "/usr/bin/python3.11"
    return ForeignPython((*_enter(_root("linux", "bookworm", ["python3"], [program])), program), "3.11", LINUX)


def bpy_python() -> ForeignPython:
    program = "/usr/bin/python3.13"
    root = _root("bpy", "trixie", ["python3", *BPY_LIBRARIES], [program])
    python = ForeignPython((*_enter(root), program), "3.13", LINUX)
    if not (packages := root / "usr/local/lib/python3.13/dist-packages").exists():
        python.install(packages, group("bpy"))
    return python


def windows_python() -> ForeignPython:
    """conda-forge's, under Wine."""
    wine, server, home = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver64", FOLDER / "windows-python"
    if not (home / "python.exe").exists():
        if not shutil.which("micromamba"):
            sys.exit("Put micromamba on the PATH. It fetches Python for Windows from conda-forge.")
        run("micromamba", "create", "-qyp", home, "--platform=win-64", "-c", "conda-forge", "--no-pyc", "python=3.11")
    root = _root("wine", "trixie", ["wine64"], [wine, server])
    # Debian's own installation script would do this.
    shutil.copy(root / "usr/x86_64-w64-mingw32/lib/zlib1.dll", root / "usr/lib/x86_64-linux-gnu/wine/x86_64-windows")
    shutil.copy(root / server.lstrip("/"), root / "usr/lib/wine/wineserver")  # in place of a script that needs a shell
    # No installers and no debugger. The C runtime is Microsoft's, beside Python, as Wine's lacks what numpy calls.
    overrides = "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b"
    # A new prefix each time, since its server is killed before it saves.
    settings = {"WINEPREFIX": "/tmp/prefix", "WINEDEBUG": "-all", "WINEDLLOVERRIDES": overrides}
    return ForeignPython((*_enter(root, **settings), wine, home / "python.exe"), "3.11", WINDOWS)


def _root(name: str, suite: str, packages: list[str], programs: list[str]) -> Path:
    """Debian's x86-64 packages. On other processors each of `programs` becomes a script that emulates it."""
    root = FOLDER / name
    if not (root / ".ready").exists():
        _unpack(root, suite, [*packages, "dash", "libc-bin", "libstdc++6"], "--arch=amd64")
        for folder in ("bin", "lib", "lib64"):
            if not (root / folder).exists():
                (root / folder).symlink_to(f"usr/{folder}")
        if platform.machine() != "x86_64":
            _emulate(root, programs)
        (root / ".ready").touch()
    return root


def _emulate(root: Path, programs: list[str]) -> None:
    if not (qemu := FOLDER / "qemu/usr/bin/qemu-x86_64").exists():
        _unpack(FOLDER / "qemu", "trixie", ["qemu-user"])  # bpy aborts under Debian 12's
    shutil.copy(qemu, root / "qemu")
    for program in programs:
        (script := root / program.lstrip("/")).rename(f"{script}.real")
        script.write_text(f'#!/qemu /bin/dash\nexec /qemu -0 {program} {program}.real "$@"\n')
        script.chmod(0o755)


def _unpack(root: Path, suite: str, packages: list[str], *options: str) -> None:
    install_system_packages(PROGRAMS)
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    run("mmdebstrap", "--quiet", "--variant=extract", f"--include={','.join(packages)}", *options, suite, root)


def _enter(root: Path, **environment: str) -> list[str | Path]:
    """The start of a command that runs in the root, with no network, and ends all that it has started."""
    command: list[str | Path] = ["bwrap", "--bind", root, "/", "--dev", "/dev", "--proc", "/proc"]
    command += ["--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp", "--bind", ROOT, ROOT, "--chdir", ROOT]
    command += ["--unshare-net", "--unshare-pid", "--die-with-parent", "--unsetenv", "TMPDIR"]
    environment |= {"LC_ALL": "C.UTF-8", "XDG_RUNTIME_DIR": "/tmp"}
    return command + [word for pair in environment.items() for word in ("--setenv", *pair)]
