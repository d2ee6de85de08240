"""Reaches the installed extension from a script in Blender."""

from importlib import import_module
from typing import Any


def installed(module: str) -> Any:
    return import_module(f"bl_ext.user_default.autoskin.{module}")
