"""Lets pip build the core as a wheel, with the kernels compiled for this machine."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent.parent))
from tools.native import compile_package, this_platform


class KernelsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._stage, target = tempfile.TemporaryDirectory(), this_platform()
        package = compile_package(Path(sys.executable), target, Path(self._stage.name))
        build_data["force_include"][str(package)] = package.name
        build_data.update(pure_python=False, tag=f"py3-none-{target.wheel_tag}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._stage.cleanup()
