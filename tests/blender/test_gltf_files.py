"""From glTF to glTF, the weights change and nothing else does."""

import numpy as np
import pytest
from commands import convert, load
from gltf_files import KNEE, Gltf, translation, y_up
from scenes import installed, weights, world_points
from shapes import largest_difference, nearest, tube

AutoSkinError = installed("core.errors").AutoSkinError
REST = {1: np.eye(4), 2: translation(0, KNEE, 0)}
BENT = REST | {2: translation(0, KNEE, 0) @ np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])}
BEND = (2, "rotation", [0, 1], [(0, 0, 0, 1), (0.5**0.5, 0, 0, 0.5**0.5)], "LINEAR")
HEIGHTS = y_up(tube())[0][:, 1]


def skinned(gltf, tmp_path, *options, suffix=".glb"):
    convert(gltf.save(tmp_path / f"in{suffix}"), tmp_path / f"out{suffix}", *options)
    return Gltf.load(tmp_path / f"out{suffix}")


def check_limb(table, heights=HEIGHTS):
    assert np.allclose(table.sum(1), 1, atol=1e-6)
    assert table[heights < 0.2, 0].min() > 0.9 and table[heights > 1, 1].min() > 0.9


def without_bounds(root):
    return root | {"accessors": [accessor | {"min": 0, "max": 0} for accessor in root["accessors"]]}


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".vrm"])
def test_only_the_bytes_of_the_weights_change(tmp_path, suffix):
    gltf = Gltf.limb()
    gltf.add_clip("Bend", BEND)
    gltf.root["asset"]["copyright"] = "© 山田"
    gltf.root |= {"extensions": {"VRM": {"node": 2}}, "extensionsUsed": ["VRM", "ACME"], "extensionsRequired": ["ACME"]}
    gltf.root["nodes"][1]["name"] = gltf.root["nodes"][2]["name"] = "bone " * 30
    result = skinned(gltf, tmp_path, suffix=suffix)
    check_limb(result.weights())
    for document in (gltf, result):
        document.root["buffers"][0].pop("uri", None)
        for name in ("JOINTS_0", "WEIGHTS_0"):
            accessor = document.root["accessors"][document.primitives()[0]["attributes"][name]]
            view = document.root["bufferViews"][accessor["bufferView"]]
            document.data[view["byteOffset"] : view["byteOffset"] + view["byteLength"]] = bytes(view["byteLength"])
    assert (without_bounds(result.root), result.data) == (without_bounds(gltf.root), gltf.data)


def test_the_weights_are_those_of_a_click_on_the_imported_file(tmp_path):
    result = skinned(Gltf.limb(), tmp_path)
    convert(tmp_path / "in.glb", tmp_path / "out.blend")
    assert largest_difference(result.weights(), weights(load(tmp_path / "out.blend")["Limb"])) < 1e-6


def test_interleaved_and_quantised_attributes(tmp_path):
    gltf, points = Gltf.limb(), y_up(tube())[0]
    rows = np.zeros(len(points), [("POSITION", "<i2", 4), ("JOINTS_0", "u1", 4), ("WEIGHTS_0", "u1", 4)])
    rows["POSITION"][:, :3], rows["WEIGHTS_0"][:, 0] = np.rint(points / 2 * 32767), 255
    view = gltf.add_view(rows.tobytes(), byteStride=16)
    for name, offset, code in (("POSITION", 0, 5122), ("JOINTS_0", 8, 5121), ("WEIGHTS_0", 12, 5121)):
        accessor = gltf.root["accessors"][gltf.primitives()[0]["attributes"][name]]
        accessor |= {"bufferView": view, "byteOffset": offset, "componentType": code, "normalized": name != "JOINTS_0"}
    scale = np.diag([2, 2, 2, 1])
    gltf.root["nodes"][3]["skin"] = gltf.add_skin([1, 2], [scale, translation(0, -KNEE, 0) @ scale])
    result = skinned(gltf, tmp_path)
    check_limb(result.weights())
    assert len(result.data) == len(gltf.data)
    assert largest_difference(result.skinned_points(3, REST), points) < 1e-3


def test_sparse_weights_and_bytes_that_another_accessor_reads(tmp_path):
    gltf = Gltf.limb()
    attributes, accessors = gltf.primitives()[0]["attributes"], gltf.root["accessors"]
    attributes["_TEAM"] = gltf.add("accessors", dict(accessors[attributes["JOINTS_0"]]))
    indices = {"bufferView": gltf.add_view(np.arange(len(HEIGHTS), dtype="<u2").tobytes()), "componentType": 5123}
    values = {"bufferView": accessors[attributes["WEIGHTS_0"]].pop("bufferView")}
    accessors[attributes["WEIGHTS_0"]]["sparse"] = {"count": len(HEIGHTS), "indices": indices, "values": values}
    result = skinned(gltf, tmp_path)
    check_limb(result.weights())
    assert not result.read(attributes["_TEAM"]).any()
    assert "sparse" not in result.root["accessors"][attributes["WEIGHTS_0"]]


def test_primitives_that_share_their_vertices_still_do(tmp_path):
    gltf, triangles = Gltf.limb(), y_up(tube())[1]
    plain = skinned(gltf, tmp_path).weights()
    (whole,) = gltf.primitives()
    gltf.primitives()[:] = [
        whole | {"indices": gltf.add_accessor(half.ravel(), "uint16")} for half in np.array_split(triangles, 2)[::-1]
    ]
    gltf.primitives().append(whole | {"indices": gltf.add_accessor([0, 1], "uint16"), "mode": 1})
    gltf.root["scenes"][0]["nodes"].append(gltf.add("nodes", {"mesh": 0, "skin": 0}))
    result = skinned(gltf, tmp_path)
    assert result.root["meshes"] == gltf.root["meshes"]
    assert largest_difference(result.weights(), plain) < 0.05


def test_a_mesh_keeps_to_its_own_skins_joints_and_units(tmp_path):
    gltf, (points, faces) = Gltf.limb(), tube(0.12, capped=False)
    skin = gltf.add_skin([2], [translation(0, -KNEE, 0) @ np.diag([0.01, 0.01, 0.01, 1])])
    node = gltf.add_mesh("Sock", (points * 100, faces), skin=skin)
    result = skinned(gltf, tmp_path)
    check_limb(result.weights())
    assert (result.weights(node) == 1).all()
    assert result.root["skins"] == gltf.root["skins"]


def test_a_mesh_that_is_left_out_keeps_the_weights_that_it_shared(tmp_path):
    gltf = Gltf.limb()
    twin = gltf.add_mesh("Twin", (tube()[0] + (1, 0, 0), tube()[1]), skin=0)
    shared = {name: gltf.primitives()[0]["attributes"][name] for name in ("JOINTS_0", "WEIGHTS_0")}
    gltf.primitives(twin)[0]["attributes"] |= shared
    result = skinned(gltf, tmp_path, "--mesh", "Limb", "--no-follow-body")
    check_limb(result.weights())
    assert (result.weights(twin) == (1, 0)).all()


def test_sets_of_influences_come_and_go(tmp_path):
    gltf = Gltf.limb(tube(0.4))
    joints, nodes = [1], gltf.root["nodes"]
    nodes[1].pop("children"), nodes[0]["children"].append(2)
    for _ in range(19):
        joints.append(gltf.add("nodes", {"translation": [0, 0.06, 0]}))
        nodes[joints[-2]]["children"] = [joints[-1]]
    nodes[3]["skin"] = gltf.add_skin(joints, [translation(0, -0.06 * step, 0) for step in range(20)])
    wide = skinned(gltf, tmp_path, "--max-influences", 8)
    assert (wide.weights() > 0).sum(1).max() > 4 and np.allclose(wide.weights().sum(1), 1)
    narrow = skinned(wide, tmp_path, "--max-influences", 2)
    assert (narrow.weights() > 0).sum(1).max() == 2 and "JOINTS_1" not in narrow.primitives()[0]["attributes"]


def test_an_unbound_mesh_is_bound_where_it_stands_and_a_floor_is_not(tmp_path):
    gltf = Gltf.limb((tube()[0] / 2 - (1, 0, 0), tube()[1]))
    del gltf.root["nodes"][3]["skin"]
    gltf.root["nodes"][3] |= {"translation": [2, 0, 0], "scale": [2, 2, 2]}
    floor = gltf.add_mesh("Floor", ([(-5, -5, 0), (5, -5, 0), (5, 5, 0), (-5, 5, 0)], [(0, 1, 2, 3)]))
    result = skinned(gltf, tmp_path)
    check_limb(result.weights())
    assert largest_difference(result.skinned_points(3, REST), y_up(tube())[0]) < 1e-5
    assert "skin" not in result.root["nodes"][floor]


def test_buffers_and_images_reach_another_folder(tmp_path):
    gltf, output = Gltf.limb(), tmp_path / "deep/out/new hero.gltf"
    names = ["maps/a%20b.png", "../shared.png", "taken.png"]
    gltf.root["images"] = [{"uri": name} for name in names]
    source = gltf.save(tmp_path / "in/hero.gltf", "my%20data.bin")
    for path in ("in/maps/a b.png", "shared.png", "in/taken.png", "deep/out/taken.png"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(path)
    convert(source, output)
    result = Gltf.load(output)
    check_limb(result.weights())
    contents = [(output.parent / image["uri"].replace("%20", " ")).read_text() for image in result.root["images"]]
    assert contents == ["in/maps/a b.png", "shared.png", "in/taken.png"]
    assert result.root["images"][0]["uri"] == names[0]
    assert (tmp_path / "deep/out/taken.png").read_text() == "deep/out/taken.png"
    convert(source, tmp_path / "whole.glb")
    whole = Gltf.load(tmp_path / "whole.glb")
    check_limb(whole.weights())
    assert all(content.encode() in whole.data for content in contents)


def draco(gltf):
    gltf.primitives()[0]["extensions"] = {"KHR_draco_mesh_compression": {}}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (draco, "compressed with Draco"),
        (lambda gltf: gltf.root.update(extensionsUsed=["EXT_meshopt_compression"]), "compressed with meshopt"),
        (lambda gltf: gltf.root["nodes"][2].update(children=[0]), "do not form a tree"),
        (lambda gltf: gltf.primitives()[0].update(indices=gltf.add_accessor([0, 1, 60000], "uint16")), "damaged"),
        (lambda gltf: gltf.root["accessors"][1].update(count=10**10), "limit"),
        (lambda gltf: gltf.root["accessors"][2].update(count=10**5), "damaged"),
        (lambda gltf: gltf.root["asset"].update(version="1.0"), "version is 1.0"),
    ],
)
def test_what_cannot_be_edited_is_refused(tmp_path, damage, message):
    damage(gltf := Gltf.limb())
    with pytest.raises(AutoSkinError, match=message):
        skinned(gltf, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in.glb"]


def check_deforms_as_a_blend(result, node, values, tmp_path, options):
    """At the end of the bend, the baked values do what the drivers do."""
    convert(tmp_path / "in.glb", tmp_path / "out.blend", *options)
    obj = load(tmp_path / "out.blend")[result.root["nodes"][node]["name"]]
    scene = obj.users_scene[0]
    scene.frame_set(scene.render.fps)
    expected = world_points(obj)[:, (0, 2, 1)] * (1, 1, -1)
    corrected = result.skinned_points(node, BENT, values)
    effect = largest_difference(corrected, result.skinned_points(node, BENT))
    assert largest_difference(corrected, expected[nearest(corrected, expected)]) < effect / 5


@pytest.mark.parametrize("interpolation", ["STEP", "CUBICSPLINE"])
def test_correctives_add_targets_and_channels_that_deform_as_the_drivers_do(tmp_path, interpolation):
    gltf, (points, faces) = Gltf.limb(), tube(0.12, capped=False)
    centimetres = np.diag([0.01, 0.01, 0.01, 1])
    skin = gltf.add_skin([1, 2], [centimetres, translation(0, -KNEE, 0) @ centimetres])
    node = gltf.add_mesh("Sleeve", (points * 100, faces), skin=skin)
    gltf.primitives(node)[0]["targets"] = [{"POSITION": gltf.add_accessor(0 * points)}]
    gltf.root["meshes"][1]["extras"] = {"targetNames": ["Flap"]}
    flaps = [0.2, 0.8] if interpolation == "STEP" else [0, 0.2, 0, 0, 0.8, 0]
    gltf.add_clip("Bend", BEND, (node, "weights", [0, 1], flaps, interpolation))
    gltf.add_clip("Slide", (0, "translation", [0, 1], [(0, 0, 0), (1, 0, 0)], "LINEAR"))
    options = ("--correctives", "--no-refine", "--max-keys", 4)
    result = skinned(gltf, tmp_path, *options)
    names, clip = result.root["meshes"][1]["extras"]["targetNames"], result.root["animations"][0]
    assert names[0] == "Flap" and len(names) == len(result.primitives(node)[0]["targets"]) > 1
    assert clip["channels"] == gltf.root["animations"][0]["channels"]
    times = result.read(clip["samplers"][1]["input"])[:, 0]
    values = result.read(clip["samplers"][1]["output"]).reshape(len(times), len(names))
    assert np.interp([0.5, 1], times, values[:, 0]) == pytest.approx([0.2 if interpolation == "STEP" else 0.5, 0.8])
    check_deforms_as_a_blend(result, node, values[-1], tmp_path, options)

    again = skinned(result, tmp_path, *options)
    assert again.root["meshes"][1]["extras"]["targetNames"] == names


def test_the_bone_that_blender_adds_for_unweighted_vertices_gets_no_weight(tmp_path):
    gltf = Gltf.limb()
    gltf.root["nodes"][1]["translation"], gltf.root["nodes"][2]["translation"] = [0, 0.3, 0], [0, KNEE - 0.3, 0]
    gltf.root["nodes"][0]["children"].append(neutral := gltf.add("nodes", {"name": "neutral_bone"}))
    binds = [np.eye(4), translation(0, -0.3, 0), translation(0, -KNEE, 0)]
    gltf.root["nodes"][3]["skin"] = gltf.add_skin([neutral, 1, 2], binds)
    check_limb(skinned(gltf, tmp_path).weights()[:, 1:])


def test_in_place_a_buffer_keeps_its_name(tmp_path):
    source = Gltf.limb().save(tmp_path / "hero.gltf", "data.bin")
    convert(source, source, "--overwrite")
    check_limb(Gltf.load(source).weights())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.bin", "hero.gltf"]


def test_two_skeletons_with_one_parent_are_skinned_apart(tmp_path):
    gltf, knee = Gltf.limb(), 0.9
    plain = skinned(gltf, tmp_path).weights()
    lower = gltf.add("nodes", {"name": "lower", "translation": [0, knee, 0]})
    gltf.root["nodes"][0]["children"].append(upper := gltf.add("nodes", {"name": "upper", "children": [lower]}))
    skin = gltf.add_skin([upper, lower], [np.eye(4), translation(0, -knee, 0)])
    rival = gltf.add_mesh("Rival", tube(end=(0, 0, 1.8)), skin=skin)
    result = skinned(gltf, tmp_path)
    assert largest_difference(result.weights(), plain) < 1e-3
    check_limb(result.weights(rival))


def test_body_correctives_follow_the_clip_and_a_picked_body_keeps_its_weights(tmp_path):
    gltf = skinned(Gltf.limb(), tmp_path, "--method", "GEODESIC")
    gltf.add_mesh("Sleeve", tube(0.12, capped=False), skin=0)
    gltf.add_clip("Bend", BEND)
    options = ("--body-correctives", "--max-body-keys", 4, "--body", "Limb")
    result = skinned(gltf, tmp_path, *options)
    assert largest_difference(result.weights(), gltf.weights()) < 1e-6
    (clip,) = result.root["animations"]
    (channel,) = (channel for channel in clip["channels"] if channel["target"] == {"node": 3, "path": "weights"})
    values = result.read(clip["samplers"][channel["sampler"]]["output"]).reshape(31, -1)
    assert values.shape[1] <= 4 and not values[0].any()
    check_deforms_as_a_blend(result, 3, values[-1], tmp_path, options)
