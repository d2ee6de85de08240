"""What grows out of the skin or covers it like fur stays on it."""

import numpy as np
from people import grid, skin_of
from production import BODY, CHIN, PERSON, with_face
from shapes import join, nearest, sweep, tube

from autoskin_addon.core.geometry import kernels


def on_the_back(heights, sideways=0):
    origins = np.column_stack(np.broadcast_arrays(sideways + 1e-4, 1.0, heights))
    _, fractions = kernels.cast_rays(*PERSON.meshes["Body"], origins, np.tile((0, -1.0, 0), (len(origins), 1)))
    return origins - fractions[:, None] * (0, 1, 0)


def differences(skinned, mesh, rows, places):
    hits, _ = kernels.closest_points(*PERSON.meshes["Body"], places)
    return np.abs(skinned.weights[mesh][rows] - hits.interpolate(skinned.weights["Body"])).sum(1) / 2


def test_a_dorsal_fin_is_rooted_all_down_the_back():
    roots = on_the_back(np.linspace(0.95, 1.55, 20))
    fin = grid(roots + np.array([-0.003, 0.03, 0.06, 0.09])[:, None, None] * (0, 1, 0))
    assert differences(PERSON.wearing(Fin=fin).skin(), "Fin", np.arange(20), roots).max() < 0.15


def test_each_of_a_coat_of_quills_stays_with_the_skin_at_its_root():
    roots = on_the_back(*np.random.default_rng(0).uniform((0.98, -0.06), (1.4, 0.06), (80, 2)).T)
    quills = [tube(0.004, root - (0, 0.003, 0), root + (0, 0.12, -0.1), 4, 5) for root in roots]
    skinned = PERSON.wearing(Quills=join(*quills)).skin()
    assert differences(skinned, "Quills", np.arange(80) * len(quills[0][0]), roots).max() < 0.3


def test_a_shell_of_fur_over_the_whole_body_opens_with_the_jaw():
    person = with_face(PERSON)
    fur = skin_of(bulk=1.08, extra=((*CHIN[:2], CHIN[2] + 0.008, CHIN[3] + 0.008),))
    chin = nearest(np.array([[0, -0.17, 1.57]]), fur[0])
    assert person.wearing(Fur=fur).skin().share("Fur", "jaw")[chin] > 0.8


def test_hoops_in_the_ears_are_no_irises_for_eyes_that_have_no_balls():
    angles = np.linspace(0, 6, 14)[:, None]
    hoop = 0.025 * (np.cos(angles) * (0, 0, 1) + np.sin(angles) * (1, 0, 0))
    side = BODY[np.abs(BODY[:, 2] - 1.7) < 0.02, 0].max()
    person = with_face(PERSON)
    hoops = join(*(sweep(hoop + (x, -0.03, 1.675), 0.0012, 6) for x in (side, -side)))
    assert person.without("LeftEye", "RightEye").wearing(Hoops=hoops).skin().share("Hoops", "eye").max() == 0
