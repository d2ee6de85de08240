"""Clothes over a body that has its weights already."""

from dataclasses import replace

import numpy as np
import pytest
from characters import skeleton_of
from people import Person, grid, hair_cards, skin_of, skirt_rings
from shapes import join, largest_difference, sheet, tube

from autoskin_addon.core.character import Character, PaintedMesh
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.geometry.layering import meshes_beneath
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.welding import WeldedMesh
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.accessories import off_the_arms
from autoskin_addon.core.weights.influences import Influences
from autoskin_addon.core.weights.transfer import follow, lay_over

PERSON = Person()
TRUNK, ARM = tube(0.2, sides=32), tube(0.06, (0.275, 0, 0.2), (0.275, 0, 1))
BONES = [("trunk", (0, 0, 0), (0, 0, 1.2), -1), ("arm", (0.275, 0, 1), (0.275, 0, 0.2), 0)]


def over(body, painted, mesh, bones):
    beneath = [PaintedMesh("Body", *body, Influences.from_dense(painted))]
    job = Job(Character(*mesh, skeleton_of(bones)), Settings(device="CPU"), painted=beneath, painted_is_body=True)
    return skin(job).weights.dense(len(bones))


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_vest_stays_with_the_trunk_where_an_arm_presses_into_it(inside_out):
    painted = np.repeat(np.eye(2), [len(TRUNK[0]), len(ARM[0])], axis=0)
    points, faces = tube(0.218, (0, 0, 0.3), (0, 0, 0.9), 13, 48, False)
    weights = over(join(TRUNK, ARM), painted, (points, faces[:, ::-1] if inside_out else faces), BONES)
    assert weights[:, 1].max() < 0.02


def test_an_arm_keeps_its_sleeve_but_not_a_cape_behind_it():
    def arm_on(garment):
        character = Character(*join(TRUNK, ARM, garment), replace(skeleton_of(BONES), names=("trunk", "arm")))
        (figure,) = find_figures(*weld_character(character))
        layer = lay_over(figure.mesh, figure.worn, figure.on_body)
        blend = Influences.from_dense(np.tile((0.6, 0.4), (len(layer.rows), 1)))
        return off_the_arms(layer, figure, blend).dense(2)[:, 1]

    assert arm_on(sheet((-0.3, 0.26, 0.3), (0.7, 0, 0), (0, 0, 0.7), 9, 9)).max() < 1e-6
    assert arm_on(tube(0.1, (0.275, 0, 0.3), (0.275, 0, 0.9), capped=False)) == pytest.approx(0.4)


def test_a_jagged_seam_keeps_more_influences_than_the_limit():
    points, faces = tube(rings=13, sides=12, capped=False)
    bones = [(str(bone), (0, 0, 0.2 * bone), (0, 0, 0.2 * bone + 0.2), bone - 1) for bone in range(6)]
    centres, painted = points[faces].mean(1), np.random.default_rng(0).dirichlet([9] * 6, len(points))
    upper = centres[:, 2] > 0.6 + 0.2 * np.sin(4 * np.arctan2(*centres[:, :2].T))
    (old, old_faces), (new, new_faces) = submesh(faces[~upper]), submesh(faces[upper])
    weights, seam = over((points[old], old_faces), painted[old], (points[new], new_faces), bones), np.isin(new, old)
    assert largest_difference(weights[seam], painted[new[seam]]) < 1e-3


def test_a_small_mesh_belongs_to_a_painted_one_that_hides_it_and_not_to_one_that_it_comes_out_of():
    coat = PaintedMesh("Coat", *tube(0.2, capped=False, sides=32), Influences.rigid(np.zeros(25 * 32)))
    hidden, hand = (
        tube(0.15, (0, 0, 0.55), (0, 0, 0.58), 2, capped=False),
        tube(0.15, (0, 0, 1.17), (0, 0, 1.26), 3, capped=False),
    )
    bones = skeleton_of([("trunk", (0, 0, 0), (0, 0, 1.3), -1)])
    assert [len(meshes_beneath(Character(*mesh, bones), [coat])) for mesh in (hidden, hand)] == [1, 0]


def test_a_lining_moves_with_its_skirt():
    rings = skirt_rings()
    (outer, faces), lining = grid(rings, wrap=True), grid(rings * (0.985, 0.985, 1), wrap=True)[0]
    weights = PERSON.wearing(Skirt=(outer, faces), Lining=(lining, faces[:, ::-1])).skin().weights
    assert largest_difference(weights["Skirt"], weights["Lining"]) < 0.01


def test_cloth_that_only_hangs_beside_the_skin_soon_goes_its_own_way():
    back, cape = (sheet((0, depth, 0), (0.4, 0, 0), (0, 0, 1), 9, 21) for depth in (0, 0.02))
    mesh, worn = WeldedMesh.of(*join(back, cape)), np.repeat([False, True], len(cape[0]))
    arm, chest, heights = Influences.rigid(np.ones(len(worn))), Influences.rigid(np.zeros(worn.sum())), cape[0][:, 2]
    weights = follow(lay_over(mesh, worn, ~worn), arm, chest, attached=1.0 * (heights > 0.85)).dense(2)
    assert weights[heights > 0.95, 1].min() > 0.9
    assert weights[heights < 0.4, 1].max() < 0.03


def test_a_suit_does_not_follow_the_hair_that_lies_on_it():
    suit, hair = Character(*skin_of(bulk=1.1), PERSON.skeleton()), hair_cards(60, 0.5, arc=0.9)
    assert meshes_beneath(suit, [PaintedMesh("Hair", *hair, Influences.rigid(np.zeros(len(hair[0]))))]) == []
