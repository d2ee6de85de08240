"""Clips: the actions that play together, on rigs, props and shape keys. glTF calls them animations, and FBX takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Action, Object

from ..scene.actions import action_curves, actions_of, assign_action

UNNAMED_TRACKS = ("NlaTrack", "[Action Stash]")


@dataclass(frozen=True)
class Track:
    owner: ID
    action: Action
    slot: Any  # None before Blender 4.4

    def assign(self, holder: Any) -> None:
        """To animation data or an NLA strip."""
        holder.action = self.action
        if self.slot:
            holder.action_slot = self.slot

    def properties(self) -> Iterator[tuple[Any, str]]:
        """Each that the action animates and the owner has, as its struct and its name."""
        for path in {curve.data_path for curve in action_curves(self.action)}:
            with suppress(ValueError):  # a curve of another slot, or of a bone that is gone
                found, name = self.owner.path_resolve(path, False), path.rpartition(".")[2]
                if isinstance(found, bpy.types.bpy_prop) and hasattr(found.data, name):
                    yield found.data, name

    def moves_owner(self) -> bool:
        return any(self.properties())

    def stash(self, clip_name: str) -> None:
        track = self.owner.animation_data.nla_tracks.new()
        track.name, track.mute = clip_name, True
        self.assign(track.strips.new(self.action.name, int(self.action.frame_range[0]), self.action))


Clip = list[Track]


def animated_data() -> list[ID]:
    kinds = (bpy.data.objects, bpy.data.shape_keys, bpy.data.cameras)
    return [owner for kind in kinds for owner in kind if owner.animation_data and not owner.library]


def stashed_clips() -> dict[str, Clip]:
    """NLA tracks of one name are one clip. Any other strip is a clip named after its action."""
    clips: dict[str, Clip] = {}
    for owner in animated_data():
        for track in reversed(owner.animation_data.nla_tracks):
            named = len(track.strips) == 1 and not track.name.startswith(UNNAMED_TRACKS)
            for strip in (strip for strip in track.strips if strip.action):
                name = track.name if named else strip.action.name
                if any(other.owner == owner for other in clips.get(name, ())):
                    name = strip.action.name
                if all(other.owner != owner for other in clips.setdefault(name, [])):
                    clips[name].append(_track(owner, strip))
    return clips


def all_clips(armatures: list[Object]) -> dict[str, Clip]:
    """Also the assigned actions, which play together, and the armatures' actions that nothing holds."""
    clips = stashed_clips()
    held = {(track.owner, track.action) for clip in clips.values() for track in clip}
    assigned = [_track(owner, owner.animation_data) for owner in animated_data() if owner.animation_data.action]
    assigned = [track for track in assigned if track.moves_owner()]
    if playing := [track for track in assigned if (track.owner, track.action) not in held]:
        name = max(playing, key=lambda track: track.owner in armatures).action.name
        clips = {name: playing + clips.pop(name, [])} | clips
    used = {track.action for clip in clips.values() for track in clip}
    spare = [(rig, action) for rig in armatures for action in actions_of(rig) if action not in used]
    for rig, action in spare:
        shared = sum(other == action for _, other in spare) > 1 or action.name in clips
        clips[f"{rig.name}|{action.name}" if shared else action.name] = _spare_clip(rig, action)
    return clips


def _spare_clip(rig: Object, action: Action) -> Clip:
    """The action's other slots are for the props and shape keys that they are named after."""
    rig.animation_data_create().use_tweak_mode = False
    assign_action(rig, action)
    clip = [_track(rig, rig.animation_data)]
    for slot in getattr(action, "slots", ()):
        kind = {"OBJECT": bpy.data.objects, "KEY": bpy.data.shape_keys}.get(slot.target_id_type, {})
        if (owner := kind.get(slot.name_display)) and not owner.library and not getattr(owner, "pose", None):
            owner.animation_data_create()
            clip += [Track(owner, action, slot)] if slot != clip[0].slot else []
    return clip


def frame_range(clip: Clip) -> tuple[float, float]:
    return min(track.action.frame_range[0] for track in clip), max(track.action.frame_range[1] for track in clip)


def unassign_actions(*_: Any) -> None:
    for owner in animated_data():
        owner.animation_data.use_tweak_mode = False
        if owner.animation_data.action:
            owner.animation_data.action = None


@contextmanager
def player(clips: dict[str, Clip]) -> Iterator[Callable[[Clip], None]]:
    """Gives a function that assigns one clip alone. What a clip does not animate stays as it is now."""
    animated = {entry for clip in clips.values() for track in clip for entry in track.properties()}
    values = {entry: getattr(*entry) for entry in animated}
    still = {entry: value if isinstance(value, float | int | str) else tuple(value) for entry, value in values.items()}

    def play(clip: Clip) -> None:
        unassign_actions()
        for (owner, name), value in still.items():
            setattr(owner, name, value)
        for track in clip:
            track.assign(track.owner.animation_data)

    for owner in animated_data():
        owner.animation_data.use_tweak_mode = owner.animation_data.use_nla = False
    try:
        yield play
    finally:
        play([])


def _track(owner: ID, holder: Any) -> Track:
    return Track(owner, holder.action, getattr(holder, "action_slot", None))
