"""Clips: the actions that play together, on rigs, props and shape keys. glTF calls them animations, and FBX takes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Action

from ..scene.actions import action_curves, stash_actions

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


def all_clips(armatures: list[ID]) -> dict[str, Clip]:
    """Also the armatures' unassigned actions, and as one clip the assigned ones that are in no other."""
    for armature in armatures:
        stash_actions(armature)
    clips = stashed_clips()
    stashed = {(track.owner, track.action) for clip in clips.values() for track in clip}
    assigned = [_track(owner, owner.animation_data) for owner in animated_data() if owner.animation_data.action]
    if playing := [track for track in assigned if (track.owner, track.action) not in stashed]:
        name = max(playing, key=lambda track: track.owner in armatures).action.name
        clips = {name: playing + clips.pop(name, [])} | clips
    return clips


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
    still = {}
    for track in (track for clip in clips.values() for track in clip):
        for curve in action_curves(track.action):
            with suppress(ValueError):  # a curve of another slot, or of a bone that is gone
                value = track.owner.path_resolve(curve.data_path, False)
                if isinstance(value, bpy.types.bpy_prop):
                    name = curve.data_path.rpartition(".")[2]
                    if (now := getattr(value.data, name, None)) is not None:
                        still[value.data, name] = now if isinstance(now, float | int | str) else tuple(now)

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
