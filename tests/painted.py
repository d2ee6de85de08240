"""Painted characters for the repairs' tests: weights that are set by hand, and so anyone's."""

import bpy
import numpy as np
from scenes import add_armature, add_mesh, paint, select, select_vertices
from shapes import join, tube

CHAIN = [(name, (0, 0, 0.3 * i), (0, 0, 0.3 * (i + 1)), i - 1) for i, name in enumerate("abcd")]
LEGS = [
    ("hips", (0, 0, 1.4), (0, 0, 1.2), -1),
    ("thigh.L", (0.12, 0, 1.2), (0.12, 0, 0.6), 0),
    ("shin.L", (0.12, 0, 0.6), (0.12, 0, 0), 1),
    ("thigh.R", (-0.12, 0, 1.2), (-0.12, 0, 0.6), 0),
    ("shin.R", (-0.12, 0, 0.6), (-0.12, 0, 0), 3),
]
LEG_BONES = [name for name, *_ in LEGS]


def ramp(values, middle, width):
    t = np.clip((values - middle) / width + 0.5, 0, 1)
    return t * t * (3 - 2 * t)


def along_chain(heights, joints=(0.3, 0.6, 0.9), width=0.2):
    above = np.column_stack([np.ones_like(heights), *(ramp(heights, z, width) for z in joints), 0 * heights])
    return -np.diff(above, axis=1)


def on_legs(points, knees=(0.6, 0.6)):
    """`knees` are the heights of the left and the right blend."""
    x, _, z = points.T
    left, right = (
        (x * side > 0)[:, None] * along_chain(z, [knee])[:, ::-1] for side, knee in zip((1, -1), knees, strict=True)
    )
    return np.column_stack([0 * x, left, right])


def painted_chain(rings=49, width=0.2):
    rig, mesh = add_armature(CHAIN), tube(rings=rings)
    limb = add_mesh(mesh)
    paint(limb, rig, along_chain(mesh[0][:, 2], width=width), "abcd")
    select(rig, limb)
    return rig, limb, mesh


def sleeved_chain():
    """A painted chain, and a sleeve that Auto Skin has made follow it. Then come the heights of each one's vertices."""
    rig, limb, (points, _) = painted_chain()
    cloth = tube(0.12, (0, 0, 0.1), (0, 0, 1.1), rings=41, capped=False)
    sleeve = add_mesh(cloth, "Sleeve")
    select(rig, sleeve)
    bpy.ops.object.auto_skin()
    return rig, limb, sleeve, points[:, 2], cloth[0][:, 2]


def leg(side, radius=0.11, **meshing):
    return tube(radius, (0.12 * side, 0, 0), (0.12 * side, 0, 1.2), **meshing)


def painted_legs(mesh=None, knees=(0.6, 0.6)):
    """The legs are 2 cm apart."""
    rig, mesh = add_armature(LEGS), mesh or join(leg(1), leg(-1))
    legs = add_mesh(mesh, "Legs")
    paint(legs, rig, on_legs(mesh[0], knees), LEG_BONES)
    select(rig, legs)
    return rig, legs, mesh


def border(shares, heights):
    """The height up to which a lower bone has the tube."""
    rings = np.unique(heights.round(6))
    return np.interp(-0.5, [-shares[np.isclose(heights, z)].mean() for z in rings], rings)


def blended(shares):
    return ((shares > 0.1) & (shares < 0.9)).sum()


def masked(obj, rig, chosen):
    select_vertices(obj, chosen)
    select(rig, obj, mode="WEIGHT_PAINT")
    obj.data.use_paint_mask_vertex = True
