"""An armature's actions, before and since Blender 4.4 gave them layers and slots."""

import re
from typing import Any

import bpy
from bpy.types import ID, Action, AnimData, FCurve, Object

BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"')


def action_curves(action: Action) -> list[FCurve]:
    return [curve for bag in _channel_bags(action) for curve in bag.fcurves] or list(getattr(action, "fcurves", ()))


def actions_of(armature: Object) -> list[Action]:
    """Those that mostly animate bones that it has."""
    return [action for action in bpy.data.actions if _fit(action_curves(action), armature) > 0]


def animated_paths(block: ID | None) -> set[str]:
    """Those that its action, NLA strips or drivers set."""
    if not (animation := block and block.animation_data):
        return set()
    actions = {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}
    curves = [curve for action in actions if action for curve in action_curves(action)]
    return {curve.data_path for curve in (*curves, *animation.drivers)}


def assign_action(armature: Object, action: Action) -> None:
    animation = armature.animation_data_create()
    animation.action = action
    _choose_slot(animation, armature)


def _fit(curves: list[FCurve], armature: Object) -> int:
    """How many more of the animated bones the armature has than lacks."""
    names = {bpy.utils.unescape_identifier(found[1]) for curve in curves if (found := BONE_PATH.match(curve.data_path))}
    return sum(1 if name in armature.data.bones else -1 for name in names)


def _choose_slot(holder: AnimData, armature: Object) -> None:
    """One action may also animate props and other rigs."""
    if bags := _channel_bags(holder.action):
        holder.action_slot = max(bags, key=lambda bag: _fit(bag.fcurves, armature)).slot


def _channel_bags(action: Action) -> list[Any]:
    return [bag for layer in getattr(action, "layers", ()) for strip in layer.strips for bag in strip.channelbags]
