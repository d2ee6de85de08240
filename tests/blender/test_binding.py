"""Scenes as users have them: transforms, parents, modifiers, shared data and odd names."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import add_armature, add_mesh, bend, installed, link, paint, select, weights, world_points
from shapes import LIMB, join, largest_difference, tube


def stack(obj):
    return [modifier.type for modifier in obj.modifiers]


def test_a_click_binds_and_the_limb_bends(rig, limb):
    assert bpy.ops.object.auto_skin() == {"FINISHED"}
    assert limb.parent == rig
    assert [(m.type, m.object) for m in limb.modifiers] == [("ARMATURE", rig)]
    assert (weights(limb).sum(1) == 1).all()
    assert "on the CPU" in installed("blender.ui.status").status.message
    bend(rig, "lower", np.pi / 2)
    assert largest_difference(world_points(limb)[-2:], [(0, 0, 0), (0, -0.6, 0.6)]) < 0.02


def test_a_second_run_needs_only_the_mesh_and_changes_nothing(limb, plain):
    bpy.ops.object.auto_skin()
    select(limb)
    bpy.ops.object.auto_skin()
    assert stack(limb) == ["ARMATURE"]
    assert (weights(limb) == plain).all()


def test_a_scripts_options_do_not_linger(limb, plain):
    bpy.ops.object.auto_skin(method="GEODESIC", max_influences=1)
    assert set(weights(limb).ravel()) == {0, 1}
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()


def test_nothing_moves_under_any_transform_or_parent(rig, plain):
    parent = link("Parent", None)
    parent.matrix_world = (
        Matrix.Translation((3, 1, 2)) @ Matrix.Rotation(0.7, 4, "Y") @ Matrix.Diagonal((-1, 2, 0.5, 1))
    )
    own = Matrix.Rotation(0.4, 4, "X")
    points, faces = tube()
    limb = add_mesh(
        ([(parent.matrix_world @ own).inverted() @ Matrix.Translation(p).translation for p in points], faces)
    )
    limb.parent, limb.matrix_basis = parent, own
    rig.data.transform(Matrix.Scale(100, 4))
    rig.scale = (0.01,) * 3
    bpy.ops.object.auto_skin()
    assert limb.parent == rig
    assert largest_difference(world_points(limb), points) < 1e-4
    assert largest_difference(weights(limb), plain) < 0.02


def test_a_mesh_hanging_from_a_posed_bone_is_skinned_at_rest(rig, limb, plain):
    limb.parent, limb.parent_type, limb.parent_bone = rig, "BONE", "lower"
    bpy.context.view_layer.update()
    limb.matrix_world = Matrix.Identity(4)
    bend(rig, "lower")
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(limb), plain) < 0.02
    bend(rig, "lower", 0)
    assert largest_difference(world_points(limb), tube()[0]) < 1e-4


def test_an_armature_that_is_the_meshs_child_stays_so(rig, limb, plain):
    rig.parent = limb
    bpy.ops.object.auto_skin()
    assert (rig.parent, limb.parent) == (limb, None)
    assert (weights(limb) == plain).all()


def test_the_pose_and_shape_keys_are_ignored_and_kept(rig, limb, plain):
    bend(rig, "lower")
    limb.shape_key_add(name="Basis")
    key = limb.shape_key_add(name="Long")
    key.data.foreach_set("co", (tube()[0] * (1, 1, 2)).ravel())
    key.value = 1
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()
    assert (key.value, rig.pose.bones["lower"].rotation_euler.x) == (1, 1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["SUBSURF"], ["ARMATURE", "SUBSURF"]),
        (["MULTIRES"], ["ARMATURE", "MULTIRES"]),
        (["MIRROR", "SOLIDIFY", "SUBSURF"], ["MIRROR", "ARMATURE", "SOLIDIFY", "SUBSURF"]),
        (["ARMATURE", "MIRROR"], ["MIRROR", "ARMATURE"]),
        (["CLOTH", "SIMPLE_DEFORM"], ["ARMATURE", "CLOTH", "SIMPLE_DEFORM"]),
        (["SUBSURF", "DATA_TRANSFER"], ["ARMATURE", "SUBSURF", "DATA_TRANSFER"]),
        (["SUBSURF", "ARMATURE"], ["SUBSURF", "ARMATURE"]),
    ],
)
def test_the_modifiers_place(rig, limb, before, after):
    for kind in before:
        limb.modifiers.new(kind, kind)
    shape = world_points(limb)
    bpy.ops.object.auto_skin()
    assert stack(limb) == after
    assert limb.find_armature() == rig
    assert largest_difference(world_points(limb), shape) < 1e-5


def test_a_child_of_constraint_is_not_doubled(rig, limb):
    limb.constraints.new("CHILD_OF").target = rig
    bpy.ops.object.auto_skin()
    rig.location.x = 1
    assert largest_difference(world_points(limb), tube()[0] + (1, 0, 0)) < 1e-5


def test_weights_survive_dynamic_topology(rig, limb):
    select(rig, limb, mode="SCULPT")
    bpy.ops.sculpt.dynamic_topology_toggle()
    bpy.ops.object.auto_skin()
    select(limb)
    assert (weights(limb).sum(1) == 1).all()


def test_another_armatures_modifier_and_groups_stay(rig, limb, plain):
    other = add_armature([("wobble", (0, 0, 0), (0, 0, 1), -1)], "Other")
    paint(limb, other, np.full((len(plain), 1), 0.25), ["wobble"])
    select(limb, rig)
    bpy.ops.object.auto_skin()
    assert [m.object for m in limb.modifiers] == [other, rig]
    assert (weights(limb, ["wobble"]) == 0.25).all()
    assert (weights(limb) == plain).all()


def test_objects_that_share_a_mesh_each_follow_their_own_bones():
    rig = add_armature([*LIMB, ("other", (1, 0, 0.06), (1, 0, 1.14), -1)])
    first = add_mesh()
    second, bystander = link("Second", first.data), link("Bystander", first.data)
    second.location.x = 1
    select(first, second, rig)
    bpy.ops.object.auto_skin()
    assert (weights(first).sum(1) == 1).all()
    assert (weights(second, ["other"]) == 1).all()
    assert not bystander.vertex_groups
    assert '"Limb", "Second" single-user' in installed("blender.ui.status").status.message


def test_names_are_only_text():
    def skinned(names, rig_name, mesh_name):
        select()
        add_armature([(name, *bone[1:]) for name, bone in zip(names, LIMB, strict=True)], rig_name)
        limb = add_mesh(name=mesh_name)
        bpy.ops.object.auto_skin()
        return weights(limb, names)

    odd = skinned(["その一", '"]; __import__("os") %s {0} \\ ß'], "骨組み", "%s {тело}")
    assert (odd == skinned(["a", "b"], "Rig", "Limb")).all()  # names that hint at no role
    assert (odd.sum(1) == 1).all()


def test_all_selected_meshes_are_one_character(rig):
    coat = tube(0.125, (0, 0, 0.2), (0, 0, 1), 17, 20, capped=False)
    objects = [add_mesh(), add_mesh(coat, "Overcoat")]
    bpy.ops.object.auto_skin()
    joined = add_mesh(join(tube(), coat), "Joined")
    select(joined, rig)
    bpy.ops.object.auto_skin(follow_body=False)
    assert (np.vstack([weights(obj) for obj in objects]) == weights(joined)).all()


def test_settings_and_rules_are_saved_with_the_file(limb, tmp_path):
    settings = bpy.context.scene.auto_skin
    settings.method, settings.max_influences, settings.body = "GEODESIC", 3, limb
    limb.auto_skin.rules.add().kind = "BONES"
    limb.auto_skin.rules[0].bones.add().name = "lower"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    settings = bpy.context.scene.auto_skin
    assert (settings.method, settings.max_influences, settings.body.name) == ("GEODESIC", 3, "Limb")
    bpy.ops.object.auto_skin()
    assert (weights(settings.body) == (0, 1)).all()


def test_a_copy_of_the_rig_takes_over_its_modifier(rig, limb):
    bpy.ops.object.auto_skin()
    limb.modifiers[0].show_viewport = False
    select(limb, newer := add_armature(name="Newer"))
    bpy.ops.object.auto_skin()
    assert [(m.object, m.show_viewport) for m in limb.modifiers] == [(newer, True)]


def test_a_bone_that_no_longer_deforms_loses_its_weights(rig, limb):
    bpy.ops.object.auto_skin()
    rig.data.bones["lower"].use_deform = False
    bpy.ops.object.auto_skin()
    assert (weights(limb) == (1, 0)).all()
