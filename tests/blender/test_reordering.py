"""The record of hand work follows vertices that change their order."""

from unittest.mock import Mock

import bpy
import numpy as np
import pytest
from painted import along_chain, sleeved_chain
from scenes import installed, paint, rest_points, select, select_vertices, weights

ops = bpy.ops.object


def reverse(obj):
    select(obj, mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.sort_elements(type="REVERSE", elements={"VERT"})
    select(obj)


def separate_and_join(obj):
    select(obj, mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.separate()
    ops.mode_set(mode="OBJECT")
    ops.join()


def shuffle(obj):
    select_vertices(obj, np.ones(len(obj.data.vertices), bool))
    select(obj, mode="EDIT")
    bpy.ops.mesh.sort_elements(type="RANDOMIZE", elements={"VERT"})
    select(obj)


def updated_twice(*reorderings):
    """The sleeve's weights, in the order of their places."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rig, limb, sleeve, skin_heights, heights = sleeved_chain()
    paint(sleeve, rig, np.where(np.isclose(heights, 0.35)[:, None], (0, 0, 1, 0), weights(sleeve, "abcd")), "abcd")
    for joint in (0.4, 0.25):
        for reorder in reorderings:
            reorder(sleeve)
        paint(limb, rig, along_chain(skin_heights, (joint, 0.6, 0.9)), "abcd")
        select(limb)
        ops.auto_skin_update_clothes()
    return weights(sleeve, "abcd")[np.lexsort(rest_points(sleeve).T)]


@pytest.mark.parametrize("reorderings", [[reverse], [shuffle, separate_and_join]])
def test_update_clothes_gives_the_same_weights_in_any_order(reorderings):
    assert updated_twice(*reorderings) == pytest.approx(updated_twice(), abs=0.01)


def test_a_record_without_the_vertices_numbers_goes_by_their_order():
    def forget_numbers(obj):
        for name in [name for name in obj.data.attributes.keys() if "auto_skin" in name]:  # noqa: SIM118
            obj.data.attributes.remove(obj.data.attributes[name])

    assert (updated_twice(forget_numbers) == updated_twice()).all()


@pytest.mark.parametrize(
    ("suffix", "settings"), [("glb", {"export_attributes": True}), ("ply", {"ascii_format": True})]
)
def test_the_numbers_are_not_exported(limb, tmp_path, suffix, settings):
    ops.auto_skin()
    export = bpy.ops.export_scene.gltf if suffix == "glb" else bpy.ops.wm.ply_export
    export(filepath=str(path := tmp_path / f"limb.{suffix}"), **settings)
    assert b"auto_skin" not in path.read_bytes().lower()


def test_a_failed_click_leaves_no_numbers(limb, monkeypatch):
    monkeypatch.setattr(installed("blender.jobs.tasks"), "our_keys", Mock(side_effect=MemoryError))
    with pytest.raises(RuntimeError, match="not enough memory"):
        ops.auto_skin()
    assert not [name for name in limb.data.attributes.keys() if "auto_skin" in name]  # noqa: SIM118
