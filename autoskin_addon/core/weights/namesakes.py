"""A mesh and a bone that are named for the same thing belong together."""

import re

import numpy as np

from ..geometry.arrays import Array, mask_of
from ..geometry.figures import Figure
from ..geometry.parts import gaps_to_boxes
from ..skeleton.roles import named, words_of
from ..skeleton.things import BAGS, EYEWEAR, HATS, HEADWEAR, is_any, last_word, thing_nouns

# From the bone to the box round one of the mesh's parts, where the character is 2 across.
NEAR, NEAR_ON_THE_HEAD = 0.12, 0.4


def find_namesakes(figure: Figure, owners: Array, names: list[str], words: list[frozenset[str]], things: str) -> Array:
    """A mask of (meshes, bones). `owners` gives each part's mesh, and `things` is the pattern of solid things' words.

    A `Bow_Tie` is no bow, and the other side's pouch is not this one's.
    """
    rig, mesh, lasts = figure.rig, figure.mesh, list(map(last_word, names))
    may_carry, sockets = figure.live_bones & (~figure.body_bones | named(rig.names, "gear")), named(rig.names, "socket")
    table = np.zeros((len(names), len(rig)), bool)
    for bone, noun in enumerate(thing_nouns(rig)):
        own = [word for word in words_of(rig.names[bone]) if re.fullmatch(things, word)] if may_carry[bone] else []
        if not (own or noun):
            continue
        pattern = f"({'|'.join([*own, _kind_of(noun)] if noun else own)})(e?s)?"
        saying = np.array([any(re.fullmatch(pattern, word) for word in each) for each in words])
        if not saying.any():
            continue
        exact = saying & [bool(re.fullmatch(pattern, last)) for last in lasts]
        reach = NEAR_ON_THE_HEAD if is_any(noun, HEADWEAR, "visor") else NEAR
        near = mask_of(owners[gaps_to_boxes(*mesh.boxes_by_part, rig, bone) < reach], len(names))
        # Of a word that is not known, a `Wheel_Guard` may say anything.
        found = (saying if own or is_any(noun, HEADWEAR, BAGS) else exact) & near
        table[:, bone] = found if found.any() else exact & sockets[bone]
    return table


def _kind_of(noun: str) -> str:
    """A `Hat` bone takes a helmet too."""
    return next((kind for kind in (HATS, EYEWEAR) if is_any(noun, kind)), noun)
