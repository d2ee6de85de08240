"""The error that users see, and the causes that lie outside Auto Skin."""

import os
import signal
import struct
import sys
from pathlib import Path

NO_MEMORY = "There is not enough memory. Close other programs, or skin fewer meshes at a time."
PACKAGE_NAMES = {"onnxruntime": "ONNX Runtime", "autoskin_native": "Auto Skin's native library"}
# ONNX Runtime crashes on an older one, or will not load.
OLDEST_VISUAL_CPP = (14, 40)
VERSION_RESOURCE = b"\xbd\x04\xef\xfe"  # starts a Windows library's VS_FIXEDFILEINFO
WINDOWS_NO_MEMORY = {0xC0000017, 0xC000012D}  # exit codes


class AutoSkinError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""


def describe_import_error(error: ImportError) -> str:
    package = (error.name or "").partition(".")[0]
    if isinstance(error, ModuleNotFoundError) and package in PACKAGE_NAMES:
        return (
            f"{PACKAGE_NAMES[package]} is missing. Extensions share their libraries, so disabling or removing another "
            "can take it away. Disable and enable Auto Skin, or install it again."
        )
    remedy = "A Mac needs macOS 14 or later." if sys.platform == "darwin" else "Install Auto Skin again."
    return f"A library cannot be loaded ({error}). {_visual_cpp_problem() or remedy}"


def describe_exit(code: int | None) -> str:
    """Why a process ended. A negative code is the signal that ended it."""
    if code in WINDOWS_NO_MEMORY:
        return NO_MEMORY
    if code == -9:
        return "It was killed, by a user or by the system when memory ran out."
    if code in (-signal.SIGTERM, -signal.SIGINT, -1):
        return "Another program stopped it."
    return _visual_cpp_problem() or "It crashed. Try again, and report it if it crashes again."


def _visual_cpp_problem() -> str:
    if sys.platform != "win32":
        return ""
    return check_visual_cpp(Path(os.environ["SYSTEMROOT"], "System32", "msvcp140.dll"))


def check_visual_cpp(library: Path) -> str:
    """What is wrong with this copy of Microsoft's C++ runtime, if anything."""
    remedy = "Install Microsoft's current Visual C++ Redistributable."
    if not library.exists():
        return f"The Visual C++ runtime is missing. {remedy}"
    minor, major = struct.unpack_from("<HH", library.read_bytes().rpartition(VERSION_RESOURCE)[2], 4)
    return (
        f"The Visual C++ runtime is too old ({major}.{minor}). {remedy}" if (major, minor) < OLDEST_VISUAL_CPP else ""
    )
