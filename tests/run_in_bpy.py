"""With PyPI's bpy. `run_in_bpy.py EXTENSION.zip` installs it, and `run_in_bpy.py PYTEST_ARGUMENTS...` runs tests."""

import os
import subprocess
import sys

import bpy
import pytest


class Popen(subprocess.Popen):
    def __init__(self, command, *arguments, **options):
        if command[0] == bpy.app.binary_path:
            pytest.skip("bpy has no Blender program to start")
        super().__init__(command, *arguments, **options)


if sys.argv[1].endswith(".zip"):
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    code = int("bl_ext.user_default.autoskin" not in bpy.context.preferences.addons)
    bpy.ops.wm.save_userpref()
else:
    bpy.ops.wm.read_userpref()  # the module starts with factory settings
    subprocess.Popen = Popen
    code = pytest.main(sys.argv[1:])
sys.stdout.flush()
os._exit(code)  # unloading the module can hang
