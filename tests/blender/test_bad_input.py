"""Each error names its cause, and leaves the scene as it was."""

import bpy
import numpy as np
import pytest
from scenes import (
    add_armature,
    add_mesh,
    installed,
    link,
    paint,
    select,
    select_bones,
    select_vertices,
    snapshot,
)


def refused(message, **options):
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.object.auto_skin(**options)
    return snapshot() == before


def test_nothing_selected(limb):
    select()
    assert refused("Nothing is selected")


def test_no_armature():
    add_mesh()
    assert refused('no armature for "Limb". Select')


def test_no_mesh(rig):
    assert refused('No mesh is selected. Select the meshes to skin to "Rig"')


def test_two_armatures(rig, limb):
    select(rig, add_armature(name="Other"), limb)
    assert refused(r'several armatures \("Other", "Rig"\)')


def test_no_deform_bones(rig, limb):
    for bone in rig.data.bones:
        bone.use_deform = False
    assert refused('"Rig" has no deform bones. Turn on Deform')


@pytest.mark.parametrize("points", [[], [(0, 0, 0), (1, 0, 0)]])
def test_no_faces(limb, points):
    add_mesh((points, []), "Wire")
    assert refused('"Wire" has no faces')


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_bad_coordinates(limb, value):
    positions = np.array([vertex.co for vertex in limb.data.vertices], np.float32)
    positions[7, 1] = value
    limb.data.vertices.foreach_set("co", positions.ravel())
    assert refused('"Limb" has NaN or infinite coordinates, first at vertex 7')


def test_zero_scale(limb):
    limb.scale = (0, 0, 0)
    assert refused('"Limb" has no size')


def test_too_many_vertices(limb, monkeypatch):
    monkeypatch.setattr(installed("core.limits"), "MAX_VERTICES", 100)
    assert refused("352 vertices and the limit is 100")


def test_linked_data(rig, limb, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {add_mesh(name="Stock").data})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, loaded):
        loaded.meshes = ["Stock"]
    link("Borrowed", loaded.meshes[0])
    assert refused('"Borrowed" is linked from a library')


def test_an_array_modifier(limb):
    limb.modifiers.new("Links", "ARRAY")
    assert refused('"Links" of mesh "Limb" .* Apply it')


def test_everything_locked(rig, limb, plain):
    paint(limb, rig, plain)
    for group in limb.vertex_groups:
        group.lock_weight = True
    assert refused('"Limb" is locked')


def test_empty_selections_in_edit_mode(rig, limb):
    select_vertices(limb, np.zeros(len(limb.data.vertices), bool))
    select_bones(rig)
    select(rig, limb, mode="EDIT")
    assert refused("No vertices are selected", only_selected_vertices=True)
    assert refused("No deform bone", only_selected_bones=True)


def test_a_body_that_is_missing_or_unweighted(rig, limb):
    add_mesh(name="Bare").select_set(False)
    assert refused('"Nobody" is not a mesh', body="Nobody")
    assert refused('"Bare" has no weights', body="Bare")


def test_a_rule_that_has_gone_stale(limb):
    rule = limb.auto_skin.rules.add()
    rule.bones.add().name = "renamed"
    assert refused('names "renamed"')
    rule.group = "Gone"
    assert refused('missing vertex group "Gone"')


def test_a_damaged_model_in_the_preferences(limb, tmp_path):
    (tmp_path / "style.onnx").write_bytes(b"junk")
    preferences = bpy.context.preferences.addons["bl_ext.user_default.autoskin"].preferences
    preferences.model = str(tmp_path / "style.onnx")
    try:
        assert refused(r'style\.onnx" is damaged')
    finally:
        preferences.model = ""


def test_a_constraint_that_would_double_the_motion(rig, limb):
    constraint = limb.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget = rig, "upper"
    assert refused('Constraint "Child Of" already moves mesh "Limb"')
