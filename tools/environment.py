"""The project's own Python environment, set up on first use. Needs only the standard library."""

import functools
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*command: str | Path, **environment: str) -> None:
    """Ends the program if the command fails: it has said why."""
    if code := subprocess.run(command, env=os.environ | environment).returncode:
        sys.exit(code)


def group(name: str) -> str:
    """pip's option for a dependency group of pyproject.toml."""
    return f"--group={ROOT / 'pyproject.toml'}:{name}"


def pip(*arguments: str | Path) -> None:
    run(PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments)


@functools.cache
def install(*groups: str) -> None:
    _create()
    print("Checking the packages for:", ", ".join(groups), flush=True)
    pip("install", *map(group, groups))


@functools.cache
def _create() -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip("install", "pip>=25.1")  # the first with dependency groups


def can_install_system_packages() -> bool:
    return bool(shutil.which("apt-get")) and os.geteuid() == 0


def install_system_packages(packages: dict[str, str]) -> None:
    """Each program that is missing, from the Debian package that it maps to."""
    missing = [package for program, package in packages.items() if not shutil.which(program)]
    if missing and can_install_system_packages():
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qqy", "--no-install-recommends", *missing, DEBIAN_FRONTEND="noninteractive")
