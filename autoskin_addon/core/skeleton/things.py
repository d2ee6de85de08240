"""The bones that are named for one thing to wear or to carry, such as `Hat` or `J_Opt_C_Glasses_01`."""

import functools
import re
from collections import Counter

import numpy as np

from ..geometry.arrays import Array, mask_of
from .rig import Rig
from .roles import PREFIXES, named, roles_of, words_of
from .vocabulary import FILLERS

HATS = "hat|cap|helm|helmet|hardhat|tophat|beret|beanie|fedora|turban|headgear|headwear"
EYEWEAR = "glasses|sunglasses|eyeglasses|spectacles|goggles|monocle|eyepatch"
ORNAMENTS = "crown|tiara|halo|headphones|headset|earmuffs"
HEADWEAR = f"{HATS}|{EYEWEAR}|{ORNAMENTS}|mask|gasmask"
BAGS = "backpack|rucksack|jetpack|bag|pouch|canteen|satchel"
TRIMMINGS = "plume|feather|crest|ribbon|tassel|pompom|visor|end"
AMBIGUOUS = ("cap", "crown", "mask")  # a knee has a cap too, and a crown may be the head's own bone
_TAGS = r"skn|skin|bind|root|socket|attach\w*|slot|mount|prop|geo|mesh|lod|low|high|\w\w?"
_SUFFIX = re.compile("|".join([FILLERS, *PREFIXES, _TAGS]))


def thing_nouns(rig: Rig) -> list[str]:
    """For each bone, the thing's word or nothing. A chain is for something floppy, and two on a hat are its flaps."""
    nouns = np.array(list(map(_noun_of, rig.names)))
    if not any(nouns):
        return nouns.tolist()
    links = rig.parents[~named(rig.names, "end", "control", "socket")]
    lone = ~mask_of(links, len(rig))
    for bone in np.flatnonzero(~lone & (nouns != "")).tolist():  # a helmet may have a plume
        if is_any(nouns[bone], HATS):
            below = [name for each, name in enumerate(rig.names) if rig.is_ancestor[each, bone] and each != bone]
            lone[bone] = all(is_any(last_word(name), TRIMMINGS) for name in below)
    lone &= (rig.parents >= 0) & (nouns != nouns[rig.parents])
    lone &= ~np.isin(nouns, AMBIGUOUS) | rig.skulls[rig.parents]
    counts = Counter(nouns[lone].tolist())
    flaps = [noun for noun, count in counts.items() if count > 1 and is_any(noun, HEADWEAR)]
    return np.where(lone & ~np.isin(nouns, flaps), nouns, "").tolist()


def bones_for(rig: Rig, *kinds: str) -> Array:
    """A mask of those for a thing of any of these kinds."""
    if not any(is_any(noun, *kinds) for noun in set(map(_noun_of, rig.names))):
        return np.zeros(len(rig), bool)
    return np.array([is_any(noun, *kinds) for noun in thing_nouns(rig)])


def is_any(noun: str, *kinds: str) -> bool:
    return bool(re.fullmatch("|".join(kinds), noun))


def last_word(name: str) -> str:
    """Of those that say anything. So a `hat_brim` is a brim."""
    return next((word for word in reversed(words_of(name)) if not _SUFFIX.fullmatch(word)), "")


@functools.lru_cache(maxsize=8192)
def _noun_of(name: str) -> str:
    noun = last_word(name)
    return noun if is_any(noun, HEADWEAR, BAGS, "visor") or not roles_of(noun) else ""
