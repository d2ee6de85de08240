"""One mesh of a finished character, skinned again by itself."""

import numpy as np
import pytest
from people import Skinned, ball, hair_cards, painted_weights, robot
from production import PERSON, lashes, teeth_row, with_face, with_irises
from shapes import sheet, tube

from autoskin_addon.core.geometry.meshes import submesh
from sample.figure import EYES

HEAD = with_irises(with_face(PERSON)).wearing(
    Lashes=lashes(), Upper=teeth_row(1.637), Lower=teeth_row(1.627), Hair=hair_cards(40, 0.3)
)


@pytest.mark.parametrize(
    ("make", "names"),
    [(robot, ["chest", "neck", "forearm.L", "shin.R"]), (lambda: HEAD, list(HEAD.meshes))],
    ids=["robot", "face"],
)
def test_it_gets_the_weights_that_it_got_with_the_others(make, names):
    person = make()
    finished = person.skin()
    for name in names:
        change = np.abs(person.skin_again(name, finished).weights[name] - finished.weights[name]).sum(1)
        assert change.mean() < 0.02, name


def test_a_cape_bends_with_the_body_hidden_and_the_boots_in_sight():
    worn = {f"shin.{side}": tube(0.06, (x, 0.015, 0.05), (x, 0, 0.4)) for side, x in (("L", 0.13), ("R", -0.13))}
    worn["head"] = ball((0, -0.01, 1.68), 0.14)
    alone = PERSON.without("Body").wearing(Cape=sheet((-0.2, 0.15, 1.45), (0.4, 0, 0), (0, 0.1, -0.9), 11, 21))
    names = list(PERSON.bones)
    painted = {bone: np.tile(np.array(names) == bone, (len(mesh[0]), 1)) * 1.0 for bone, mesh in worn.items()}
    cape = alone.wearing(**worn).skin_again("Cape", Skinned(names, painted)).weights["Cape"]
    assert cape == pytest.approx(alone.skin().weights["Cape"], abs=0.01)
    assert cape.mean(0).max() < 0.5


def test_a_robots_forearm_stays_rigid_between_pieces_that_are_painted_to_bend():
    person = robot()
    painted = Skinned(list(person.bones), {name: painted_weights(mesh[0]) for name, mesh in person.meshes.items()})
    assert person.skin_again("forearm.L", painted).share("forearm.L", "forearm.L").min() == pytest.approx(1)


@pytest.mark.parametrize("method", ["NEURAL", "GEODESIC"])
def test_an_eyeball_turns_though_its_socket_is_painted_to_go_along(method):
    finished = HEAD.skin()
    socket = np.linalg.norm(HEAD.meshes["Body"][0] - EYES[1], axis=1) < 0.035
    finished.weights["Body"][socket, finished.names.index("eye.L")] = 0.3
    again = HEAD.skin_again("LeftEye", finished, method=method)
    assert again.share("LeftEye", "eye.L", "iris.L").min() == pytest.approx(1)


def test_a_new_head_that_shares_no_vertex_still_bends_with_the_neck():
    points, faces = PERSON.meshes["Body"]
    above = points[faces, 2].mean(1) > 1.56
    (head, head_faces), (body, body_faces) = submesh(faces[above]), submesh(faces[~above])
    person = PERSON.wearing(
        Body=(points[body], body_faces), Head=(points[head] * (1.02, 1.02, 1) - (0, 0, 0.002), head_faces)
    )
    painted = Skinned(list(person.bones), {"Body": painted_weights(points[body])})
    rim, neck = np.isin(head, body), painted.names.index("neck")
    wanted = painted_weights(points[head][rim])[:, neck]
    assert wanted.mean() > 0.1
    assert np.abs(person.skin_again("Head", painted).weights["Head"][rim, neck] - wanted).mean() < 0.05


def test_a_glove_follows_skin_that_is_painted_on_a_leaf_bone():
    person = PERSON.with_leaf_bones().wearing(
        Glove=tube(0.045, (0.7, -0.012, 1.224), (0.81, -0.02, 1.19), capped=False)
    )
    points, names = person.meshes["Body"][0], list(person.bones)
    table = np.pad(painted_weights(points), ((0, 0), (0, len(names) - len(PERSON.bones))))
    table[points[:, 0] > 0.76] = np.array(names) == "hand.L_end"
    glove = person.skin_again("Glove", Skinned(names, {"Body": table}))
    assert glove.share("Glove", "hand.L_end")[-14:].min() > 0.8
