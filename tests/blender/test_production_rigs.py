import addon_utils
import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc
from scenes import (
    add_armature,
    add_mesh,
    bend,
    bone_names,
    faces_of,
    installed,
    link,
    rest_points,
    select,
    snapshot,
    weights,
    world_points,
)
from shapes import LIMB, largest_difference, nearest, sweep, tube

from sample.character import build_character, build_mesh

FLIP = np.array([-1, 1, 1])


def edit(obj, operation):
    shape = bmesh.new()
    shape.from_mesh(obj.data)
    operation(shape)
    shape.to_mesh(obj.data)


def flipped_names(armature):
    return [bpy.utils.flip_name(name) for name in bone_names(armature)]


def halve(body):
    def cut(shape):
        everything = [*shape.verts, *shape.edges, *shape.faces]
        bmesh.ops.bisect_plane(shape, geom=everything, plane_no=(1, 0, 0), clear_inner=True, dist=1e-4)

    edit(body, cut)
    return body.modifiers.new("Mirror", "MIRROR")


def flesh_out(metarig):
    radii = {"spine.006": 0.1, "spine.005": 0.055, "spine.004": 0.055, "spine": 0.125, "shoulder": 0.06}
    radii |= {"upper_arm": 0.05, "forearm": 0.04, "hand": 0.035, "thigh": 0.075, "shin": 0.05, "foot": 0.04}
    radius_of = {bone: radii.get(bone.name) or radii.get(bone.name.split(".")[0]) for bone in metarig.data.bones}
    return build_mesh("Body", [(b.head_local, b.tail_local, r, r) for b, r in radius_of.items() if r], 0.02)


def test_a_generated_rigify_human_with_its_face():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    plan = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig, body = plan.data.rigify_target_rig, flesh_out(plan)
    select(body, rig, plan)
    rest = world_points(body)
    bpy.ops.object.auto_skin()
    deform = [bone.name for bone in rig.data.bones if bone.use_deform]
    table = weights(body, deform)
    assert set(body.vertex_groups.keys()) == set(deform)
    assert (table.sum(1) == 1).all()
    assert largest_difference(world_points(body), rest) < 2e-3
    for twist in ("DEF-forearm.L", "DEF-forearm.L.001", "DEF-thigh.R.001", "DEF-spine.006"):
        assert table[:, deform.index(twist)].max() > 0.5, twist
    face = [i for i, name in enumerate(deform) if any(word in name for word in ("lip", "brow", "nose", "jaw", "lid"))]
    assert table[rest[:, 2] < 1.6][:, face].max() == 0

    rig.pose.bones["hand_ik.L"].location = (0, -0.15, 0.1)
    moved = np.linalg.norm(world_points(body) - rest, axis=1)
    assert moved[rest[:, 0] > 0.68].min() > 0.12
    assert moved[rest[:, 0] < 0].max() < 2e-3

    # The preview bends the head and arms with the chest, though Rigify's deform bones do not parent each other.
    rig.pose.bones["hand_ik.L"].location = (0, 0, 0)
    preview = installed("blender.scene.preview_armature").PreviewArmature(bpy.context, rig)
    preview.pose({"DEF-spine.003": Matrix.Rotation(0.8, 3, "X")})
    moved = np.linalg.norm(world_points(body) - rest, axis=1)
    assert moved[rest[:, 2] > 1.8].min() > 0.2
    assert moved[np.abs(rest[:, 0]) > 0.68].min() > 0.01
    assert moved[rest[:, 2] < 0.8].max() < 2e-3


def test_a_metarig_is_known_with_rigify_disabled(rig, limb):
    addon_utils.enable("rigify", default_set=True)
    metarig = add_armature(name="Metarig")
    metarig.data.rigify_target_rig = rig
    addon_utils.disable("rigify", default_set=True)
    select(limb, rig, metarig)
    bpy.ops.object.auto_skin()
    assert limb.find_armature() == rig


def test_a_curved_bendy_bone_takes_the_skin_along_its_curve():
    rig = add_armature([("arc", (0, 0, 0), (0, 0, 1), -1), ("post", (0.42, 0, 0.35), (0.42, 0, 0.65), -1)])
    arc = rig.data.bones["arc"]
    arc.bbone_segments, arc.bbone_curveinx, arc.bbone_curveoutx = 12, 0.4, 0.4
    bpy.context.view_layer.update()
    curve = installed("blender.scene.skeleton").read_skeleton(rig).curves[0]
    assert curve[:, 0].max() == pytest.approx(0.3, abs=0.02)
    bow, post = add_mesh(sweep(curve, 0.04), "Bow"), add_mesh(tube(0.04, (0.42, 0, 0.3), (0.42, 0, 0.7)), "Post")
    bpy.ops.object.auto_skin()
    assert weights(bow, ["arc"]).min() == weights(post, ["post"]).min() == 1


def test_a_twist_bone_takes_the_end_of_its_limb():
    add_armature([*LIMB, ("twist", (0, 0, 0.87), (0, 0, 1.14), 1)])
    limb = add_mesh()
    bpy.ops.object.auto_skin()
    twist, heights = weights(limb, ["twist"])[:, 0], tube()[0][:, 2]
    assert twist[heights > 1.05].min() > 0.5
    assert twist[heights < 0.6].max() < 0.05


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_rig_fresh_from_an_importer(tmp_path, suffix):
    rig, body, _ = build_character(0.03)
    bpy.ops.object.auto_skin()
    names, points = bone_names(rig), rest_points(body)
    expected, path = weights(body, names), tmp_path / f"character{suffix}"
    if suffix == ".fbx":  # with end bones, and with tails across the limbs as from other programs
        bpy.ops.export_scene.fbx(filepath=str(path), primary_bone_axis="X", secondary_bone_axis="Y")
    else:
        bpy.ops.export_scene.gltf(filepath=str(path))
    installed("blender.cli.formats").open_file(path)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.auto_skin()
    body = bpy.data.objects["Body"]
    table = weights(body, names) + weights(body, [f"{name}_end" for name in names])
    assert np.abs(table - expected[nearest(world_points(body), points)]).sum(1).mean() < 0.25


def test_a_symmetric_character_gets_exactly_symmetric_weights():
    rig, body, _ = build_character(0.03)
    select(rig, body)
    bpy.ops.object.modifier_apply(modifier=halve(body).name)
    bpy.ops.object.auto_skin()
    twins = nearest(rest_points(body) * FLIP, rest_points(body))
    assert largest_difference(weights(body, bone_names(rig)), weights(body, flipped_names(rig))[twins]) < 3e-3


def test_sides_with_different_topology_agree():
    rig, body, _ = build_character(0.022)
    body.vertex_groups.new(name="Right").add(np.flatnonzero(rest_points(body)[:, 0] < -0.02).tolist(), 1, "REPLACE")
    decimate = body.modifiers.new("Decimate", "DECIMATE")
    decimate.ratio, decimate.vertex_group = 0.7, "Right"
    select(rig, body)
    bpy.ops.object.modifier_apply(modifier="Decimate")
    points, faces = rest_points(body), faces_of(body)
    tree, right = BVHTree.FromPolygons(points.tolist(), faces.tolist()), np.flatnonzero(points[:, 0] < 0)
    hits = [tree.find_nearest(point * FLIP) for point in points[right]]
    shares = np.array([poly_3d_calc(points[faces[hit[2]]].tolist(), hit[0]) for hit in hits])

    def asymmetry(**options):
        bpy.ops.object.auto_skin(**options)
        opposite = np.einsum("nk,nkb->nb", shares, weights(body, flipped_names(rig))[faces[[hit[2] for hit in hits]]])
        return np.abs(weights(body, bone_names(rig))[right] - opposite).sum(1).mean()

    assert asymmetry() < min(0.025, 0.6 * asymmetry(symmetry=False))


def test_under_a_live_mirror_each_side_follows_its_own_bones():
    rig, body, _ = build_character(0.03)
    halve(body).use_mirror_vertex_groups = False
    rest = world_points(body)
    bpy.ops.object.auto_skin()
    bend(rig, "thigh.R")
    bend(rig, "upper_arm.R")
    posed = world_points(body)
    moved = np.linalg.norm(posed - rest, axis=1)
    assert len(posed) == len(rest)  # the middle is still merged
    assert moved[(rest[:, 0] < -0.6) | ((rest[:, 0] < 0) & (rest[:, 2] < 0.3))].min() > 0.2
    assert moved[(rest[:, 0] > 0.3) | ((rest[:, 0] > 0) & (rest[:, 2] < 0.6))].max() < 1e-4


def test_a_mirror_within_one_limb_keeps_to_that_limb():
    rig, _, _ = build_character(0.04)
    boot = add_mesh(tube(0.03, (0.04, 0, 0.15), (0.04, 0, 0.4)), "Boot")
    boot.location.x = 0.13
    boot.modifiers.new("Mirror", "MIRROR")
    bpy.ops.object.auto_skin()
    rest = world_points(boot)
    bend(rig, "thigh.L")
    assert np.linalg.norm(world_points(boot) - rest, axis=1).min() > 0.4


def test_a_mirror_with_unpaired_bone_names_is_refused():
    rig, body, _ = build_character(0.03)
    halve(body)
    rig.data.bones["shin.R"].name = "other shin"
    before = snapshot()
    with pytest.raises(RuntimeError, match=r'other side follow bone "shin\.L"'):
        bpy.ops.object.auto_skin()
    assert snapshot() == before


def test_the_motion_preview_leaves_pose_action_and_scene_alone(rig, limb):
    bpy.ops.object.auto_skin()
    bend(rig, "upper", 0.3)
    rig.pose.bones["upper"].keyframe_insert("rotation_euler")
    rig.pose.bones["lower"].constraints.new("DAMPED_TRACK").target = link("Aim", None)
    before, posed, action = snapshot(), world_points(limb), rig.animation_data.action
    preview = installed("blender.scene.preview_armature").PreviewArmature(bpy.context, rig)
    preview.pose({"lower": Matrix.Rotation(np.pi / 2, 3, "X")})
    assert largest_difference(world_points(limb)[-2:], [(0, 0, 0), (0, -0.6, 0.6)]) < 0.02
    preview.remove()
    assert snapshot() == before
    assert (world_points(limb) == posed).all()
    assert (rig.animation_data.action, len(bpy.data.actions), len(bpy.data.armatures)) == (action, 1, 1)


@pytest.mark.parametrize(("name", "rigid"), [("Breastplate", True), ("Shirt", False)])
def test_a_meshs_name_tells_steel_from_cloth(name, rigid):
    armature, body = build_character()[:2]
    shell = link(name, body.data.copy())

    def cut(shape):
        for vertex in shape.verts:
            vertex.co += 0.015 * vertex.normal
        bmesh.ops.delete(shape, geom=[v for v in shape.verts if abs(v.co.x) > 0.16 or not 1.14 < v.co.z < 1.46])

    edit(shell, cut)
    select(body, shell, armature)
    bpy.ops.object.auto_skin()
    assert (weights(shell, bone_names(armature)).min(0).max() == 1) == rigid


def test_range_of_motion_folds_a_nameless_rigs_elbows_one_way_and_after_its_shoulders():
    rig, body, _ = build_character()
    elbow, shoulder = (bone_names(rig).index(name) for name in ("forearm.L", "upper_arm.L"))
    for number, bone in enumerate(list(rig.data.bones)):
        bone.name = f"Bone.{number:03}"
    select(body, rig)
    targets = installed("blender.scene.targets").find_targets(bpy.context)
    gathered = installed("blender.scene.character").gather_character(bpy.context, targets)
    exercises = installed("blender.ui.range_of_motion").exercises_for(
        installed("blender.scene.regions").Placed(gathered)
    )
    assert shoulder in exercises[0].bones
    ((least, most),) = next(each for each in exercises if elbow in each.bones).ranges
    assert least == 0
    assert most > np.radians(90)
