"""Finds or installs a Blender, and runs it with the extension in a profile of its own."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .environment import BUILD, ROOT, can_install_system_packages, run

OLDEST = (4, 3)
DEBIAN_SUITES = ("sid", "trixie")  # Blender 5.2 or later, and 4.3


@dataclass(frozen=True)
class Blender:
    name: str
    command: tuple[str, ...]

    @property
    def environment(self) -> dict[str, str]:
        """The user's own preferences and extensions are never touched."""
        return {"BLENDER_USER_RESOURCES": str(BUILD / "profiles" / self.name)}

    def run(self, *arguments: str | Path) -> None:
        run(*self.command, *arguments, **self.environment)

    def script_command(self, script: Path, *arguments: str | Path) -> list[str | Path]:
        return [*self.command, "-b", "--python-exit-code", "1", "--python", script, "--", *arguments]

    def run_script(self, script: Path, *arguments: str | Path) -> None:
        run(*self.script_command(script, *arguments), **self.environment)

    def install(self, extension: Path) -> None:
        profile = Path(self.environment["BLENDER_USER_RESOURCES"])
        shutil.rmtree(profile, ignore_errors=True)
        profile.mkdir(parents=True)
        self.run("-c", "extension", "install-file", "-r", "user_default", "-e", extension)


def find_blender() -> Blender:
    """$BLENDER, else a recent enough one on the PATH, else Debian's."""
    return _installed() or _from_debian()[0]


def blenders_to_test() -> list[Blender]:
    """$BLENDER if it is set, else the oldest and the newest supported version where they can be installed."""
    installed = _installed()
    return (
        [installed] if installed and ("BLENDER" in os.environ or not can_install_system_packages()) else _from_debian()
    )


def _installed() -> Blender | None:
    if path := shutil.which(os.environ.get("BLENDER", "blender")):
        banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
        version = re.search(r"Blender (\d+)\.(\d+)", banner)
        if version and tuple(map(int, version.groups())) >= OLDEST:
            return Blender("installed", (path,))
    if "BLENDER" in os.environ:
        sys.exit("BLENDER does not name Blender 4.3 or later.")
    return None


def _from_debian() -> list[Blender]:
    if not can_install_system_packages():
        sys.exit("Install Blender 4.3 or later and put it on the PATH or in BLENDER, or run as root on Debian.")
    return [Blender(suite, (str(ROOT / "tools/debian-blender"), suite)) for suite in DEBIAN_SUITES]
