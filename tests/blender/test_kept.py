"""A click changes the weights, and nothing else that the rigger has set up."""

import bpy
import numpy as np
import pytest
from scenes import add_armature, add_mesh, bend, installed, link, paint, select, snapshot, weights, world_points
from shapes import LIMB, largest_difference, tube


def node_tree(name="hem"):
    """With a Named Attribute node."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    tree.nodes.new("GeometryNodeInputNamedAttribute").inputs["Name"].default_value = name
    return tree


def add_nodes(obj, tree):
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def bystander():
    obj = add_mesh(name="Bystander")
    obj.location.x = 5
    return obj


def in_a_nested_tree(obj):
    outer = node_tree("other")
    outer.nodes.new("GeometryNodeGroup").node_tree = node_tree()
    add_nodes(obj, outer)


def as_a_node_modifiers_input(obj):
    tree = node_tree("other")
    socket = tree.interface.new_socket("Mask", in_out="INPUT", socket_type="NodeSocketFloat")
    add_nodes(obj, tree)
    if hasattr(modifier := obj.modifiers[0], "properties"):
        getattr(modifier.properties.inputs, socket.identifier).attribute_name = "hem"
    else:
        modifier[f"{socket.identifier}_attribute_name"] = "hem"


def in_another_objects_nodes(obj):
    tree = node_tree()
    tree.nodes.new("GeometryNodeObjectInfo").inputs["Object"].default_value = obj
    add_nodes(bystander(), tree)


def by_a_built_name(obj):
    tree = node_tree("other")
    tree.nodes.new("GeometryNodeStringJoin")
    add_nodes(obj, tree)


def by_a_constraint(obj, owner=None):
    constraint = (owner or link("Follower", None)).constraints.new("COPY_LOCATION")
    constraint.target, constraint.subtarget = obj, "hem"


def by_a_data_transfer(obj):
    transfer = bystander().modifiers.new("Transfer", "DATA_TRANSFER")
    transfer.object, transfer.use_vert_data, transfer.data_types_verts = obj, True, {"VGROUP_WEIGHTS"}
    transfer.layers_vgroup_select_src = "hem"


def setting(kind, path):
    def use(obj):
        owner, _, name = f"modifiers[0].{path}".rpartition(".")
        obj.modifiers.new(kind, kind)
        setattr(obj.path_resolve(owner), name, "hem")

    return pytest.param(use, id=f"{kind}.{path}")


@pytest.fixture
def hemmed():
    """A limb with a group "hem", which is also the name of a bone without Deform."""
    rig, obj = add_armature([*LIMB, ("hem", (0, 0, 0.5), (0, 0.3, 0.5), 0)]), add_mesh()
    rig.data.bones["hem"].use_deform = False
    obj.vertex_groups.new(name="hem").add(range(100), 0.5, "REPLACE")
    return rig, obj


@pytest.mark.parametrize(
    "use",
    [
        setting("MASK", "vertex_group"),
        setting("VERTEX_WEIGHT_MIX", "vertex_group_b"),
        setting("CLOTH", "settings.vertex_group_mass"),
        setting("CLOTH", "collision_settings.vertex_group_self_collisions"),
        setting("SOFT_BODY", "settings.vertex_group_goal"),
        setting("PARTICLE_SYSTEM", "particle_system.vertex_group_density"),
        lambda obj: setattr([obj.shape_key_add() for _ in range(2)][1], "vertex_group", "hem"),
        lambda obj: setattr(obj.auto_skin.rules.add(), "group", "hem"),
        lambda obj: add_nodes(obj, node_tree()),
        lambda obj: by_a_constraint(obj, add_armature(name="Other").pose.bones[0]),
        in_a_nested_tree,
        as_a_node_modifiers_input,
        in_another_objects_nodes,
        by_a_built_name,
        by_a_constraint,
        by_a_data_transfer,
    ],
)
def test_a_group_in_use_keeps_its_values(hemmed, use):
    rig, obj = hemmed
    use(obj)
    select(obj, rig)
    bpy.ops.object.auto_skin()
    assert weights(obj, ["hem"]).sum() == 50
    assert (weights(obj).sum(1) == 1).all()


def test_a_bone_of_that_name_or_another_meshs_group_is_no_use_of_it(hemmed):
    rig, obj = hemmed
    hook = obj.modifiers.new("hem", "HOOK")
    hook.object, hook.subtarget = rig, "hem"
    by_a_constraint(rig, obj)
    obj.constraints[0].influence = 0  # or it would move the mesh twice, and be refused
    add_nodes(bystander(), node_tree())
    select(obj, rig)
    bpy.ops.object.auto_skin()
    assert not weights(obj, ["hem"]).any()


def moving(obj):
    for frame, x in ((20, 5), (1, 0)):
        obj.location.x = x
        obj.keyframe_insert("location", frame=frame)
    return obj


def holder(parent=None):
    obj = link("Holder", None)
    obj.parent = parent
    return obj


def driven():
    obj = holder()
    obj.driver_add("location", 0).driver.expression = "frame - 1"
    return obj


def in_the_nla():
    animation = (obj := moving(holder())).animation_data
    animation.nla_tracks.new().strips.new("Move", 1, animation.action)
    animation.action = None
    return obj


def constrained():
    obj = holder()
    obj.constraints.new("COPY_LOCATION").target = moving(holder())
    return obj


def lattice():
    obj = link("Cage", bpy.data.lattices.new("Cage"))
    obj.data.points[0].co_deform.x -= 0.3
    return obj


def curve(points=((0, 0, 0), (1, 0.5, 0), (2, 0, 0))):
    obj = link("Path", bpy.data.curves.new("Path", "CURVE"))
    obj.data.dimensions, obj.data.use_path = "3D", True
    spline = obj.data.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, place in zip(spline.points, points, strict=True):
        point.co = (*place, 1)
    obj.data.driver_add("eval_time").driver.expression = "frame - 1"
    return obj


def waving_mesh():
    obj = add_mesh(name="Water")
    obj.modifiers.new("Wave", "WAVE")
    return obj


def carriage():
    other = add_armature([("seat", (0, -1, 0), (0, 0, 0), -1)], "Carriage")
    moving(other.pose.bones["seat"])
    return other


def shapes_over_time(obj):
    shapes = []
    for frame in (20, 10, 1):
        bpy.context.scene.frame_set(frame)
        shapes.append(world_points(obj))
    return np.array(shapes)


@pytest.mark.parametrize(
    ("make_parent", "kind"),
    [
        (lambda: moving(holder()), "OBJECT"),
        (lambda: holder(moving(holder())), "OBJECT"),
        (driven, "OBJECT"),
        (in_the_nla, "OBJECT"),
        (constrained, "OBJECT"),
        (curve, "OBJECT"),
        (lattice, "LATTICE"),
        (waving_mesh, "VERTEX"),
        (carriage, "BONE"),
    ],
)
def test_a_parents_motion_and_shape_are_kept(rig, limb, make_parent, kind):
    limb.parent = make_parent()
    limb.parent_type, limb.parent_bone = kind, "seat" * (kind == "BONE")
    before = shapes_over_time(limb)
    assert largest_difference(before[0], tube()[0]) > 0.01
    select(limb, rig)
    bpy.ops.object.auto_skin()
    assert largest_difference(shapes_over_time(limb), before) < 1e-4
    assert (weights(limb).sum(1) == 1).all()
    assert 'Kept the parent of "Limb"' in installed("blender.ui.status").status.message


def test_weights_fit_the_shape_that_a_lattice_parent_gives(rig, plain):
    points, faces = tube()
    limb, cage = add_mesh((points - (0, 0, 0.4), faces)), link("Cage", bpy.data.lattices.new("Cage"))
    for point in cage.data.points:
        point.co_deform.z += 0.4
    moving(cage)
    bpy.context.scene.frame_set(20)
    cage.location.x = 0  # not keyed
    limb.parent = cage
    limb.parent_type = "LATTICE"
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(limb), plain) < 0.02
    assert cage.location.x == 0


def test_a_mesh_stays_with_the_lattice_that_ctrl_p_gave_it(rig, limb):
    select(limb, cage := lattice())
    bpy.ops.object.parent_set(type="LATTICE")
    select(limb, rig)
    bpy.ops.object.auto_skin()
    assert limb.parent == cage


def test_a_mover_that_also_carries_the_rig_is_not_needed_as_parent(rig, limb):
    rig.parent = limb.parent = moving(holder())
    before = shapes_over_time(limb)
    bpy.ops.object.auto_skin()
    assert limb.parent == rig
    assert largest_difference(shapes_over_time(limb), before) < 1e-4


def test_a_button_on_the_posed_skin_is_not_moved_twice(rig, limb, plain):
    paint(limb, rig, plain)
    button = add_mesh(tube(0.02, (0, 0, 0), (0, 0, 0.02)), "Button")
    button.parent, button.parent_type, button.parent_vertices = limb, "VERTEX", [len(plain) - 1] * 3
    bend(rig, "lower")
    before = world_points(button).mean(0)
    select(button, rig)
    bpy.ops.object.auto_skin()
    assert button.parent == rig
    assert largest_difference(world_points(button).mean(0), before) < 0.02


def test_an_animated_parent_on_a_bone_is_refused(rig, limb):
    limb.parent = socket = moving(holder(rig))
    socket.parent_type, socket.parent_bone = "BONE", "lower"
    before = snapshot()
    with pytest.raises(RuntimeError, match='parent "Holder" already moves mesh "Limb"'):
        bpy.ops.object.auto_skin()
    assert snapshot() == before


@pytest.mark.parametrize("bound", [False, True])
def test_the_armature_follows_a_mirror_that_is_pinned_to_last(bound):
    rig = add_armature([(f"arm.{side}", (x, 0, 0), (x, 0, 1.2), -1) for side, x in (("L", 0.4), ("R", -0.4))])
    half = add_mesh(tube(0.1, (0.4, 0, 0), (0.4, 0, 1.2)))
    if bound:
        half.modifiers.new("Armature", "ARMATURE").object = rig
    for kind in ("MIRROR", "TRIANGULATE"):
        half.modifiers.new(kind, kind).use_pin_to_last = True
    rest, order = world_points(half), [m.type for m in half.modifiers if m.type != "ARMATURE"]
    bpy.ops.object.auto_skin()
    assert [m.type for m in half.modifiers if m.type != "ARMATURE" and m.use_pin_to_last] == order
    bend(rig, "arm.L")
    moved = np.linalg.norm(world_points(half) - rest, axis=1)
    assert moved[rest[:, 0] > 0].max() > 0.5
    assert moved[rest[:, 0] < 0].max() < 1e-5
