"""From FBX to FBX only the skin clusters change, and between formats the clips stay whole."""

import bpy
import numpy as np
import pytest
from commands import convert, load, save
from gltf_files import Gltf
from scenes import add_armature, add_mesh, bend, installed, link, paint, weights, world_points
from shapes import largest_difference, tube

fbx = installed("blender.cli.fbx.document")
clips = installed("blender.cli.clips")


def key(owner, path, first, last):
    for frame, value in ((11, last), (1, first)):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def key_bend(rig, radians):
    bend(rig, "lower", 0)
    key(rig.pose.bones["lower"], "rotation_euler", (0, 0, 0), (radians, 0, 0))


def stash(name, *owners):
    for animation in (owner.animation_data for owner in owners):
        track = animation.nla_tracks.new()
        track.name, track.mute = name, True
        track.strips.new(name, 1, animation.action)
        animation.action = None


def bind_badly(obj, rig):
    paint(obj, rig, np.ones((len(obj.data.vertices), 1)), ["upper"])
    obj.parent = rig


def export(path, **options):
    only_the_timeline = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    bpy.ops.export_scene.fbx(filepath=str(path), add_leaf_bones=False, **only_the_timeline, **options)
    return path


def contents(element):
    skipped = (b"Indexes", b"Weights") if element.id == b"Deformer" else (b"FileId", b"CreationTime")
    return element.id, element.props, [contents(child) for child in element.elems if child.id not in skipped]


def at_the_end_of(name, measure):
    found = clips.stashed_clips()
    bpy.context.scene.frame_set(0)
    with clips.player(found) as play:
        play(found[name])
        bpy.context.scene.frame_set(round(clips.frame_range(found[name])[1]))
        return measure()


def test_everything_but_the_weights_is_as_it_was(rig, limb, plain, tmp_path):
    paint(limb, rig, np.tile((0.5, 0.5), (len(plain), 1)))
    limb.data.uv_layers.new()
    limb.shape_key_add(), limb.shape_key_add(name="Smile")
    key_bend(rig, 1)
    key(link("Ball", None), "location", (0, 0, 0), (3, 0, 0))
    convert(export(tmp_path / "in.fbx", use_tspace=True), tmp_path / "out.fbx")
    before, after = (contents(fbx.Document.load(tmp_path / name).root) for name in ("in.fbx", "out.fbx"))
    assert after == before
    assert largest_difference(weights(load(tmp_path / "out.fbx")["Limb"]), plain) < 0.1


@pytest.mark.parametrize("bound", [False, True])
def test_new_clusters_deform_the_mesh_where_it_stands(rig, tmp_path, bound):
    rig.location = (1, 2, 0)
    limb = add_mesh((tube()[0] / 2, tube()[1]))
    limb.location, limb.scale = (0, 0, 0) if bound else rig.location, (2, 2, 2)
    if bound:
        bind_badly(limb, rig)
    key_bend(rig, np.pi / 2)
    source = export(tmp_path / "in.fbx")
    document = fbx.Document.load(source)
    document.remove([c for c in document.of_kind(b"Deformer", b"Cluster") if not fbx.child(c, b"Weights")])
    document.remove(document.of_kind(b"Pose"))
    document.save(source)
    shapes = []
    for name in ("out.fbx", "out.blend"):
        convert(source, tmp_path / name)
        limb = load(tmp_path / name)["Limb"]
        shapes.append(at_the_end_of("Scene", lambda limb=limb: world_points(limb)))
    assert largest_difference(*shapes) < 1e-3
    assert np.linalg.norm(shapes[0] - (1, 2 - 0.6, 0.6), axis=1).min() < 0.02


def test_a_texture_is_still_found_from_another_folder(rig, limb, tmp_path):
    bind_badly(limb, rig)
    document = fbx.Document.load(export(tmp_path / "in.fbx"))
    document.add(b"Video", "Skin", b"Video", b"Clip", fbx.element(b"RelativeFilename", b"S", b"maps\\skin.png"))
    document.save(tmp_path / "in.fbx")
    (tmp_path / "maps").mkdir(), (tmp_path / "maps/skin.png").touch()
    convert(tmp_path / "in.fbx", tmp_path / "out/hero.fbx")
    (video,) = fbx.Document.load(tmp_path / "out/hero.fbx").of_kind(b"Video")
    assert (tmp_path / "out" / fbx.value_of(video, b"RelativeFilename").decode()).is_file()


def test_correctives_become_blend_shapes_that_each_take_animates(rig, limb, tmp_path):
    for obj in (limb, add_mesh(tube(0.12, capped=False), "Sleeve")):
        bind_badly(obj, rig)
    key_bend(rig, np.pi / 2)
    source, shapes, counts = export(tmp_path / "in.fbx"), [], []
    for start, name in ((source, "out.blend"), (source, "out.fbx"), (tmp_path / "out.fbx", "again.fbx")):
        convert(start, tmp_path / name, "--correctives", "--no-refine", "--max-keys", 4)
        sleeve = load(tmp_path / name)["Sleeve"]
        counts.append(len(sleeve.data.shape_keys.key_blocks))
        shapes.append(at_the_end_of("Scene", lambda sleeve=sleeve: world_points(sleeve)))
    assert counts[0] == counts[1] == counts[2]
    assert largest_difference(shapes[1], shapes[0]) < 1e-3
    sleeve.show_only_shape_key, sleeve.active_shape_key_index = True, 0
    assert largest_difference(at_the_end_of("Scene", lambda: world_points(sleeve)), shapes[0]) > 5e-3


@pytest.mark.parametrize("route", ["blend glb fbx", "blend fbx glb"])
def test_each_clip_keeps_its_name_and_moves_only_its_own(rig, limb, tmp_path, route):
    rival, other = add_armature(name="Rival"), add_mesh(name="Other")
    bind_badly(limb, rig), bind_badly(other, rival)
    limb.shape_key_add()
    smile, ball = limb.shape_key_add(name="Smile"), link("Ball", None)
    smile.data[0].co.x += 0.1
    key_bend(rig, 1), key(smile, "value", 0, 1), key(ball, "location", (0, 0, 0), (3, 0, 0))
    stash("Throw", rig, smile.id_data, ball)
    key_bend(rival, 0.5), key(smile, "value", 0, 0.2)
    stash("Duck", rival, smile.id_data)
    paths = [tmp_path / f"hero.{suffix}" for suffix in route.split()]
    save(paths[0]), convert(*paths[:2]), convert(*paths[1:])
    objects = load(paths[2])
    clips.unassign_actions()
    assert set(clips.stashed_clips()) == {"Throw", "Duck"}
    assert all(np.allclose(obj.scale, 1, atol=1e-4) for obj in objects)

    def measure():
        angles = [objects[name].pose.bones["lower"].matrix_basis.to_quaternion().angle for name in ("Rig", "Rival")]
        return *angles, objects["Limb"].data.shape_keys.key_blocks["Smile"].value, objects["Ball"].location.x

    assert at_the_end_of("Throw", measure) == pytest.approx((1, 0, 1, 3), abs=1e-2)
    assert at_the_end_of("Duck", measure) == pytest.approx((0, 0.5, 0.2, 0), abs=1e-2)


def test_a_conversion_names_what_is_lost(rig, limb, tmp_path):
    bind_badly(limb, rig)
    rig.data.bones["lower"].bbone_segments = 4
    bpy.ops.object.curves_random_add()
    message = convert(save(tmp_path / "in.blend"), tmp_path / "out.glb")
    assert all(words in message for words in ("bendy bones", "hair curves"))
    gltf = Gltf.limb()
    assert "cannot hold" not in convert(gltf.save(tmp_path / "plain.glb"), tmp_path / "plain.fbx")
    gltf.root["extensionsUsed"], gltf.root["asset"]["copyright"] = ["VRM"], "CC0"
    gltf.primitives()[0]["attributes"]["_WIND"] = gltf.add_accessor(tube()[0][:, 2])
    message = convert(gltf.save(tmp_path / "in.vrm"), tmp_path / "out.fbx")
    assert all(word in message for word in ("cannot hold", "VRM", "copyright", "_WIND"))


def test_leaf_bones_that_only_mark_a_tip_get_no_weight(rig, tmp_path):
    bind_badly(add_mesh(tube(end=(0, 0, 1.7))), rig)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "in.fbx"), add_leaf_bones=True)
    convert(tmp_path / "in.fbx", tmp_path / "out.fbx")
    objects = load(tmp_path / "out.fbx")
    assert "lower_end" in objects["Rig"].data.bones
    assert np.allclose(weights(objects["Limb"]).sum(1), 1)
