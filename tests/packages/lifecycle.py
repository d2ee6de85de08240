"""Run in a Blender with an empty profile: installs, disables, upgrades and removes the extension."""

import gc
import os
import sys
import tempfile
from pathlib import Path

import bpy

sys.path.extend(map(str, Path(__file__).parents[1:3]))
from scenes import add_armature, add_mesh, children_of, installed, weights

MODULE = "bl_ext.user_default.autoskin"


def traces():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    return {
        "handlers": [f for group in handlers if isinstance(group, list) for f in group if MODULE in f.__module__],
        "types": [name for name in dir(bpy.types) if "auto_skin" in name],
        "properties": [kind for kind in (bpy.types.Scene, bpy.types.Object) if "auto_skin" in kind.bl_rna.properties],
        "files": list(Path(tempfile.gettempdir()).glob("autoskin*")),
        "processes": children_of(os.getpid()),
    }


def skins():
    bpy.data.batch_remove(bpy.data.objects)
    add_armature()
    limb = add_mesh()
    bpy.ops.object.auto_skin()
    return abs(weights(limb).sum(1) - 1).max() < 1e-6


def install(path):
    bpy.ops.extensions.package_install_files(filepath=path, repo="user_default", enable_on_install=True)


def main(step, *zips):
    if step == "use":
        assert skins()
        return
    install(zips[0])
    assert skins()
    assert traces()["processes"]
    installed("blender.jobs.tasks").worker.submit(print)
    bpy.ops.preferences.addon_disable(module=MODULE)
    assert not any(traces().values()), traces()
    bpy.ops.preferences.addon_enable(module=MODULE)
    assert skins()

    install(zips[1])
    assert installed("upgraded")
    assert list(Path(bpy.utils.user_resource("EXTENSIONS")).rglob("autoskin_native/upgraded.py"))
    assert skins()
    assert len(traces()["processes"]) == 1
    repository = bpy.context.preferences.extensions.repos.find("User Default")
    bpy.ops.extensions.package_uninstall(repo_index=repository, pkg_id="autoskin")
    gc.collect()
    assert not any(traces().values()), traces()


main(*sys.argv[sys.argv.index("--") + 1 :])
