"""The project's own Python environment, set up on first use. Needs only the standard library."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def requirements(*groups: str) -> list[str]:
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    return [requirement for group in groups for requirement in listed[group]]


def run(*command: str | Path, **environment: str) -> None:
    """Ends the program if the command fails: it has said why."""
    if code := subprocess.run(command, env=os.environ | environment).returncode:
        sys.exit(code)


def pip(*arguments: str | Path) -> None:
    run(PYTHON, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments)


def install(*groups: str) -> None:
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    record = VENV / "installed.txt"
    installed = record.read_text().split() if record.exists() else []
    if missing := [requirement for requirement in requirements(*groups) if requirement not in installed]:
        print("Installing", ", ".join(missing), flush=True)
        pip("install", *missing)
        record.write_text("\n".join(installed + missing))
