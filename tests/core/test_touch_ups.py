"""The touch-ups, on weights that were made wrong on purpose."""

from production import PERSON, with_face

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.prior.distances import compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.weights.estimate import body_proxy
from autoskin_addon.core.weights.touch_ups import touch_up


def touched_up(person, bones, share):
    """The first bone is given a share of the second's weight. Gives the nodes from the second, and both weights."""
    (figure,) = find_figures(*weld_character(Character(*person.meshes["Body"], person.skeleton())))
    proxy, names = body_proxy(figure), list(person.bones)
    heat = compute_heat(proxy.surface, proxy.rig, compute_distances(proxy.surface, proxy.rig))
    table, (taker, giver) = heat.weights, (names.index(name) for name in bones)
    table[:, taker], table[:, giver] = table[:, taker] + share * table[:, giver], (1 - share) * table[:, giver]
    return proxy.surface.points - proxy.rig.heads[giver], touch_up(heat, table)[:, taker], table[:, giver]


def test_a_faint_shin_leaves_the_sole_and_a_faint_jaw_the_upper_face():
    offsets, shin, foot = touched_up(PERSON, ("shin.L", "foot.L"), 0.2)
    assert shin[(foot > 0.7) & (offsets[:, 2] < offsets[foot > 0.7, 2].min() + 0.005)].max() < 0.03
    offsets, jaw, head = touched_up(with_face(PERSON), ("jaw", "head"), 0.2)
    assert jaw[(head > 0.3) & (offsets[:, 2] > 0.16) & (offsets[:, 1] < -0.05)].max() < 0.01


def test_a_faint_neck_leaves_the_skull_and_keeps_its_own_skin():
    _, neck, head = touched_up(PERSON, ("neck", "head"), 0.08)
    assert neck[head > 0.91].max() < 0.015
    assert neck.max() > 0.5


def test_a_faint_breast_bone_leaves_the_belly_and_keeps_its_own_skin():
    person = PERSON.with_bone("breast.L", "chest", (0.06, -0.03, 1.36), (0.07, -0.12, 1.36))
    offsets, breast, spine = touched_up(person, ("breast.L", "spine"), 0.06)
    assert breast[(spine > 0.5) & (offsets[:, 2] < 0.05)].max() < 0.015
    assert breast.max() > 0.5
