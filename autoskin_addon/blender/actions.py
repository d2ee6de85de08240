"""An armature's actions, before and since Blender 4.4 gave them layers and slots."""

import bpy
from bpy.types import Action, FCurve, Object


def action_curves(action: Action) -> list[FCurve]:
    if layers := getattr(action, "layers", None):
        return [
            curve for layer in layers for strip in layer.strips for bag in strip.channelbags for curve in bag.fcurves
        ]
    return list(getattr(action, "fcurves", ()))


def actions_of(armature: Object) -> list[Action]:
    """Those that mostly animate bones that it has."""
    bones = {bone.path_from_id() for bone in armature.pose.bones}

    def fits(action: Action) -> bool:
        paths = [curve.data_path for curve in action_curves(action)]
        animated = {path.rpartition(".")[0] for path in paths if path.startswith("pose.bones")}
        return len(animated & bones) > len(animated) / 2

    return list(filter(fits, bpy.data.actions))


def assign_action(obj: Object, action: Action) -> None:
    animation = obj.animation_data_create()
    animation.action = action
    if slots := getattr(animation, "action_suitable_slots", None):
        animation.action_slot = animation.action_slot or slots[0]


def stash_actions(armature: Object) -> None:
    """The glTF exporter passes over actions that the armature has never held, or that another armature might own."""
    animation = armature.animation_data_create()
    held = {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}
    for action in actions_of(armature):
        if action not in held:
            track = animation.nla_tracks.new()
            track.name, track.mute = action.name, True
            strip = track.strips.new(action.name, int(action.frame_range[0]), action)
            if slots := getattr(strip, "action_suitable_slots", None):
                strip.action_slot = strip.action_slot or slots[0]
