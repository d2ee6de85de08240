"""A mesh that the rig already carries is refused, since weights would move it twice."""

import bpy
import pytest
from scenes import add_armature, add_mesh, installed, link, paint, select, snapshot, weights
from shapes import LIMB, tube

ops = bpy.ops.object
CLICKS = pytest.mark.parametrize("click", [ops.auto_skin, lambda: ops.auto_skin_assign(bone="lower")])


@pytest.fixture
def rig():
    rig = add_armature([*LIMB, ("control", (0, 1, 0), (0, 1, 1), -1)])
    rig.data.bones["control"].use_deform = False
    return rig


def constraint(kind):
    def tie(obj, rig):
        tied = obj.constraints.new(kind)
        tied.target, tied.subtarget = rig, "lower"
        return tied

    return tie


def socket(rig):
    empty = link("Socket", None)
    empty.parent, empty.parent_type, empty.parent_bone = rig, "BONE", "lower"
    return empty


def child_of_a_socket(obj, rig):
    tied = obj.constraints.new("CHILD_OF")
    tied.target = socket(rig)
    return tied


def picked_up_later(obj, rig):
    tied = constraint("CHILD_OF")(obj, rig)
    for frame, tied.influence in ((10, 1), (1, 0)):
        tied.keyframe_insert("influence", frame=frame)
    return tied


def hook(obj, rig):
    tied = obj.modifiers.new("Hook", "HOOK")
    tied.object, tied.subtarget = rig, "lower"
    tied.vertex_indices_set(range(len(obj.data.vertices)))
    return tied


def lattice(obj, rig, bone="lower", points=8):
    tied = obj.modifiers.new("Squash", "LATTICE")
    tied.object = cage = link("Cage", bpy.data.lattices.new("Cage"))
    cage.vertex_groups.new(name=bone).add(range(points), 1, "REPLACE")
    cage.modifiers.new("Armature", "ARMATURE").object = rig
    return tied


def caged(kind, top=1.5):
    def tie(obj, rig):
        cage = add_mesh(tube(0.4, (0, 0, -0.3), (0, 0, top), rings=2, sides=4), "Cage")
        paint(cage, rig, [[1]] * len(cage.data.vertices), ["lower"])
        tied = obj.modifiers.new("Follow", kind)
        select(obj)
        if kind == "MESH_DEFORM":
            tied.object, tied.precision = cage, 2
            ops.meshdeform_bind(modifier=tied.name)
        else:
            tied.target = cage
            ops.surfacedeform_bind(modifier=tied.name)
        return tied

    return tie


def changed(tie, **settings):
    def tie_and_change(obj, rig):
        tied = tie(obj, rig)
        for name, value in settings.items():
            setattr(tied, name, value)

    return tie_and_change


TIES = [
    *map(constraint, ("COPY_TRANSFORMS", "COPY_LOCATION", "COPY_ROTATION")),
    *map(caged, ("MESH_DEFORM", "SURFACE_DEFORM")),
    child_of_a_socket,
    picked_up_later,
    hook,
    lattice,
]


@CLICKS
@pytest.mark.parametrize("tie", TIES)
def test_it_is_refused(rig, limb, tie, click):
    name = tie(limb, rig).name
    select(rig, limb)
    before = snapshot()
    with pytest.raises(RuntimeError, match=f'"{name}" already moves mesh "Limb" with a bone.*Apply or remove'):
        click()
    assert snapshot() == before


@CLICKS
def test_an_armature_modifier_without_weights_is_no_excuse(rig, limb, click):
    hook(limb, rig)
    limb.modifiers.new("Armature", "ARMATURE").object = rig
    with pytest.raises(RuntimeError, match="already moves"):
        click()


def test_assign_refuses_an_animated_parent_on_a_bone_before_it_writes(rig, limb):
    limb.parent = socket(rig)
    limb.parent.keyframe_insert("location")
    before = snapshot()
    with pytest.raises(RuntimeError, match="already moves"):
        ops.auto_skin_assign(bone="lower")
    assert snapshot() == before


def test_the_command_line_leaves_out_a_mesh_whose_cage_it_will_skin(rig, limb):
    cage = caged("SURFACE_DEFORM")(limb, rig).target
    cage.modifiers.clear()
    cage.parent = limb.parent = rig
    (found,) = installed("blender.cli.characters").characters_in(bpy.context, [])
    assert found.meshes == [cage]


def test_a_cage_that_the_same_click_would_skin_counts(rig, limb):
    cage = caged("SURFACE_DEFORM")(limb, rig).target
    cage.modifiers.clear()
    select(rig, cage, limb)
    with pytest.raises(RuntimeError, match="already moves"):
        ops.auto_skin()


@pytest.mark.parametrize("tie", TIES)
def test_the_command_line_leaves_it_out(rig, limb, tie):
    prop = add_mesh(tube(0.02, (0.12, 0, 0.7), (0.12, 0, 0.9), rings=3), "Prop")
    tie(prop, rig)
    prop.parent = rig
    found = installed("blender.cli.characters").characters_in(bpy.context, [])
    assert prop not in [obj for targets in found for obj in targets.meshes]


@pytest.mark.parametrize(
    "tie",
    [
        changed(constraint("COPY_TRANSFORMS"), enabled=False),
        changed(constraint("COPY_LOCATION"), influence=0),
        changed(constraint("COPY_ROTATION"), subtarget=""),
        changed(constraint("COPY_LOCATION"), subtarget="control", use_offset=True),
        changed(hook, subtarget="control"),
        changed(hook, vertex_group="Top"),
        changed(hook, falloff_radius=0.1),
        lambda obj, rig: hook(obj, rig).vertex_indices_set(range(10)),
        changed(lattice, vertex_group="Top"),
        changed(lattice, strength=0),
        changed(lattice, show_viewport=False, show_render=False),
        lambda obj, rig: lattice(obj, rig, "control"),
        lambda obj, rig: lattice(obj, rig, points=4),
        lambda obj, rig: lattice(obj, add_armature(name="Other")),
        caged("MESH_DEFORM", top=0.5),
    ],
)
def test_what_does_not_carry_the_whole_mesh_is_skinned(rig, limb, tie):
    limb.vertex_groups.new(name="Top").add(range(10), 1, "REPLACE")
    tie(limb, rig)
    select(rig, limb)
    ops.auto_skin()
    assert (weights(limb).sum(1) == 1).all()


@CLICKS
@pytest.mark.parametrize("tie", [hook, lattice, constraint("COPY_LOCATION")])
def test_a_mesh_that_is_already_skinned_is_skinned_again(rig, limb, tie, click):
    ops.auto_skin()
    tie(limb, rig)
    select(rig, limb)
    assert click() == {"FINISHED"}
