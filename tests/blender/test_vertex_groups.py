"""Reading and writing weights, by the routes for dense meshes too."""

import tracemalloc

import bpy
import numpy as np
import pytest
from scenes import add_armature, add_mesh, installed, paint, snapshot, weights
from shapes import tube

read, write = installed("blender.scene.read"), installed("blender.scene.write")
NAMES = [f"bone {number}" for number in range(20)]
COLUMNS = {name: number for number, name in enumerate(NAMES)}


def random_table(count, seed):
    """Three influences for each vertex, in values that writing does not round."""
    table, generator = np.zeros((count, len(NAMES))), np.random.default_rng(seed)
    np.put_along_axis(table, generator.random(table.shape).argsort(1)[:, :3], (0.5, 0.375, 0.125), 1)
    return table


@pytest.fixture(params=["looping", "bulk"])
def painted(request, monkeypatch):
    in_bulk = request.param == "bulk"
    monkeypatch.setattr(read, "LOOP_COST_PER_VERTEX", in_bulk)
    monkeypatch.setattr(write, "MOST_BLIND_REMOVALS", 0 if in_bulk else 1e9)
    rig, obj = add_armature([(name, (0, 0, 0), (0, 0, 1), -1) for name in NAMES]), add_mesh()
    obj.vertex_groups.new(name="Other").add(range(50), 0.25, "REPLACE")
    paint(obj, rig, table := random_table(len(obj.data.vertices), 0), NAMES)
    return rig, obj, table


@pytest.mark.parametrize("extra", ["nothing", "a modifier", "shape keys", "an attribute of the same name"])
def test_reading_gives_the_stored_weights_and_leaves_nothing(painted, extra):
    _, obj, table = painted
    if extra == "a modifier":
        obj.modifiers.new("Subdivision", "SUBSURF")
    elif extra == "shape keys":
        obj.shape_key_add(), obj.shape_key_add()
    elif extra != "nothing":
        obj.vertex_groups[NAMES[3]].name = "spare"
        obj.data.attributes.new(NAMES[3], "FLOAT", "POINT")
        obj.vertex_groups["spare"].name = NAMES[3]
    before, rows = snapshot(), np.array([200, 3, 77])
    assert (read.read_weights(obj, COLUMNS).dense(len(NAMES)) == table).all()
    assert (read.read_weights(obj, COLUMNS, rows).dense(len(NAMES)) == table[rows]).all()
    assert np.flatnonzero(read.read_group_mask(obj, "Other")).tolist() == list(range(50))
    assert snapshot() == before
    assert (len(bpy.data.scenes), len(bpy.data.node_groups)) == (1, 0)


def test_reading_keeps_a_pose_that_has_not_been_keyed(painted):
    rig, obj, _ = painted
    bone, (_, driven, keyed) = rig.pose.bones[0], [obj.shape_key_add() for _ in range(3)]
    variable = driven.driver_add("value").driver.variables.new()
    variable.type = "TRANSFORMS"
    variable.targets[0].id, variable.targets[0].bone_target = rig, bone.name
    obj.data.materials.append(material := bpy.data.materials.new("Skin"))
    keyed.value = material.metallic = obj.data["dial"] = 0.0
    obj.data.keyframe_insert('["dial"]')
    for owner, name in ((bone, "location"), (rig, "location"), (keyed, "value"), (material, "metallic")):
        owner.keyframe_insert(name)
    bpy.context.scene.frame_set(7)
    bone.location.x = rig.location.x = keyed.value = material.metallic = obj.data["dial"] = 0.5
    bpy.context.view_layer.update()
    read.read_weights(obj, COLUMNS)
    bpy.context.view_layer.update()
    assert bone.location.x == rig.location.x == keyed.value == material.metallic == obj.data["dial"] == 0.5
    assert list(obj.data.materials) == [material]


def test_writing_replaces_the_chosen_vertices_alone(painted):
    rig, obj, old = painted
    new, changed = random_table(len(old), 1), np.arange(len(old)) % 3 > 0
    new[:30] = old[:30]
    write.write_weights(obj, rig, read.Influences.from_dense(new), changed)
    assert (weights(obj, NAMES) == np.where(changed[:, None], new, old)).all()
    assert weights(obj, ["Other"]).sum() == 12.5
    assert max(len(vertex.groups) for vertex in obj.data.vertices) == 4


def test_a_mirror_needs_no_table_of_vertices_by_bones():
    arms = [(f"arm.{side}", (x, 0, 0), (x, 0, 1.2), -1) for side, x in (("L", 0.4), ("R", -0.4))]
    rig = add_armature(arms + [(f"control {n}", (0, 0, 0), (0, 0, 1), -1) for n in range(650)])
    for bone in rig.data.bones[2:]:
        bone.use_deform = False
    add_mesh(tube(0.1, (0.4, 0, 0), (0.4, 0, 1.2), rings=100, sides=100)).modifiers.new("Mirror", "MIRROR")
    tracemalloc.start()
    try:
        bpy.ops.object.auto_skin()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6  # one such table takes 52 MB
