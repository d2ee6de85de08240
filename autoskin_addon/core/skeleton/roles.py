"""What a bone's name says about its job. Names are only hints: an unknown one says nothing."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array, mask_of
from .hierarchy import nearest_kept
from .vocabulary import FILLERS, NAMED_BY_JOINT, OTHER_SCRIPTS, OUTRANKED_BY, PLACES, ROLES, VAGUE_ROLES

INNER_ROLES = ("eye", "iris", "teeth", "tongue")  # these usually have parts of their own, inside the head
HANGING_ROLES = ("hair", "cloth")
FACE_ROLES = ("jaw", "lid", "brow", "lip", "face")
LIMB_ROLES = ("head", "neck", "upperarm", "forearm", "hand", "thumb", "finger", "thigh", "leg", "shin", "foot", "toe")
MAIN_ROLES = {"hips", "spine", "chest", "neck", "head", "upperarm", "forearm", "thigh", "leg", "shin"}
END_MARKERS = {"end", "nub", "site"}  # a "tip" or a "top" is often a real bone
RUN_ON = re.compile(r"\w(control|ctrl|target)[lr]?$|^ik\w{3}")  # as in "spinecontrol" and "ikelbow"
LONGEST_RUN = 40  # letters
MANY_BONES = 8
MOST_LEAVES = 0.5
SHARED_WORD = 0.85  # of the bones
PREFIXES = {"mixamorig", "def", "bip"}
ROLE_FEATURES = len(ROLES) + 1
_ROWS = {role: row for row, role in enumerate(ROLES)}
_PATTERNS = {role: re.compile(words) for role, words in ROLES.items()}
_KNOWN = re.compile("|".join([*ROLES.values(), FILLERS]))
_OTHER_SCRIPTS = re.compile("|".join(sorted(OTHER_SCRIPTS, key=len, reverse=True)), re.IGNORECASE)
_PAIRED = {"jaw", "lid", "brow", "lip", "teeth"}  # with these, "top" means upper and not the end of a chain


@functools.lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    name = name.rpartition(":")[2]
    if not name.isascii():
        name = _OTHER_SCRIPTS.sub(
            lambda match: f" {OTHER_SCRIPTS.get(match[0].lower(), '')} ", unicodedata.normalize("NFKC", name)
        )
        name = "".join(letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter))
    return tuple(word.lower() for word in re.findall(r"[IF]K(?=[a-z]{2})|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


@functools.lru_cache(maxsize=8192)
def roles_of(name: str) -> frozenset[str]:
    words = [piece for word in words_of(name) if word not in PREFIXES for piece in _pieces_of(word)]
    if any(_roles_of_word(word) - VAGUE_ROLES for word in words if word not in PLACES):
        words = [word for word in words if word not in PLACES]
    joined = [first + second for first, second in pairwise(words)]  # "fore arm" is a forearm
    roles = frozenset().union(*map(_roles_of_word, words + joined))
    if "offset" in words and "twist" in roles:  # Auto-Rig Pro's, which carries the top of the arm
        roles -= {"control"}
    if roles >= {"eye", "socket"} and "socket" in words:  # the skin around an eye
        roles = roles - {"eye", "socket"} | {"face"}
    if is_relay(name):
        roles |= {"control"}
    if "top" in words and roles & _PAIRED:
        roles = roles - {"end"} | {"upper"}
    return frozenset(role for role in roles if roles.isdisjoint(OUTRANKED_BY.get(role, ())))


def is_relay(name: str) -> bool:
    """MMD Tools passes one bone's turn to another through a "_dummy_" and a "_shadow_" that are named after that."""
    return len(words := words_of(name)) > 1 and words[0] in ("dummy", "shadow")


@functools.lru_cache(maxsize=8192)
def _pieces_of(word: str) -> tuple[str, ...]:
    """Parts a word that is made wholly of known ones, perhaps with a letter for the side: "lthigh", "lowerteeth"."""
    bare = [word] + [word[1:]] * (word[0] in "lr") + [word[:-1]] * (word[-1] in "lr")
    return next(filter(None, (_known_words(each) for each in bare if 2 < len(each) < LONGEST_RUN)), (word,))


@functools.lru_cache(maxsize=8192)
def _known_words(letters: str) -> tuple[str, ...]:
    for end in range(len(letters), 1, -1):
        if _KNOWN.fullmatch(letters, 0, end) and (end == len(letters) or _known_words(letters[end:])):
            return (letters[:end], *_known_words(letters[end:]))
    return ()


@functools.lru_cache(maxsize=8192)
def _roles_of_word(word: str) -> frozenset[str]:
    return frozenset(role for role, pattern in _PATTERNS.items() if pattern.fullmatch(word))


def telling_names(names: Sequence[str], parents: Array) -> tuple[str, ...]:
    """Without the words that nearly every bone has, such as the character's name, and with "top" only on leaves.

    A limb's bone that is named for its joint gets the limb's name.
    """
    words = [words_of(name) for name in names]
    # Bones that were added later, for hair or props, often lack the character's name.
    main = [own for own in words if any(_roles_of_word(word) & MAIN_ROLES for word in own)]
    shared = _shared_by(words) | {word for word in _shared_by(main) if not _roles_of_word(word) & MAIN_ROLES}
    # A file that was exported twice has end bones on its end bones.
    markers = _end_markers(names) if len(names) else np.zeros(len(parents), bool)
    leads_on = mask_of(parents[~markers], len(parents)) | mask_of(parents, len(parents)) & ~markers
    plain = [
        " ".join(word for word in own if word not in shared and not (inner and "end" in _roles_of_word(word)))
        for own, inner in zip(words, leads_on, strict=False)
    ]
    # On a head, a muzzle is an animal's and no gun's.
    for bone in np.flatnonzero(named(plain, "head", *FACE_ROLES)[parents] & (parents >= 0)).tolist() if plain else ():
        plain[bone] = plain[bone].replace("muzzle", "snout")
    for limb, joint, hinge in NAMED_BY_JOINT:
        for bone in _above_the_hinges(plain, parents, limb, joint, hinge):
            pieces = [piece for word in plain[bone].split() for piece in _pieces_of(word)]
            plain[bone] = " ".join([limb, *(piece for piece in pieces if joint not in _roles_of_word(piece))])
    return tuple(plain)


def _shared_by(names: list[tuple[str, ...]]) -> set[str]:
    counts = Counter(word for words in names for word in set(words) if word not in PREFIXES)
    return {word for word, count in counts.items() if count >= max(SHARED_WORD * len(names), MANY_BONES)}


def _end_markers(names: Sequence[str]) -> Array:
    return np.array([not END_MARKERS.isdisjoint(words_of(name)) for name in names])


def _above_the_hinges(names: list[str], parents: Array, limb: str, joint: str, hinge: str) -> list[int]:
    """The bones that are named for `joint`, and run from it to one elbow or knee where no bone is named `limb`."""
    at_joint, hinges = named(names, joint) & ~named(names, limb, hinge, "clavicle", "gear"), named(names, hinge)
    if not at_joint.any():
        return []
    helpers = named(names, "helper")
    minor = named(names, "twist") | helpers & at_joint
    children = np.bincount(parents + 1, minlength=len(names) + 1)[1:]
    caps = (children == 0) & (children[parents] > 1)  # a kneecap hangs beside the foot
    starts = hinges & ~hinges[parents] & ~(minor | helpers | caps) & ~named(names, "control")
    starts = np.flatnonzero(starts & (parents >= 0))
    above = nearest_kept(parents, ~minor)
    found = at_joint & (np.bincount(above[starts] + 1, minlength=len(names) + 1)[1:] == 1)  # a pelvis has two
    found &= nearest_kept(parents, named(names, limb)) < 0
    return np.flatnonzero(found | at_joint & minor & np.append(found, False)[above]).tolist()


def named(names: Sequence[str], *roles: str) -> Array:
    """A mask of the bones whose names have any of these roles."""
    return _named(tuple(names), roles).copy()


@functools.lru_cache(maxsize=256)
def _named(names: tuple[str, ...], roles: tuple[str, ...]) -> Array:
    return _role_flags(names)[[_ROWS[role] for role in roles]].sum(0) > 0


def lower_jaws(names: Sequence[str]) -> Array:
    """A mask of the jaws that open. An upper one stays with the skull."""
    return named(names, "jaw") & ~named(names, "upper")


def eye_joints(names: Sequence[str]) -> Array:
    """A mask of the bones that start in an eye, and not at what it looks at. An iris's starts at its front."""
    eyes = named(names, "eye") & ~named(names, "control", "end")
    return balls if (balls := eyes & ~named(names, "iris")).any() else eyes


def named_as_mechanism(names: Sequence[str], is_ancestor: Array) -> Array:
    """A mask of the controls, the markers of chains' ends and, among many "DEF" bones, those that hang from none."""
    ends = np.array([any(word in END_MARKERS or RUN_ON.search(word) for word in words_of(name)) for name in names])
    deforming = _deforming(names)
    apart = ~is_ancestor[:, deforming].any(1) & _marks_all_deformers(names) & ~named(names, *HANGING_ROLES)
    return ends | apart | named(names, "control") & ~deforming


def leaf_bones(names: Sequence[str], parents: Array) -> Array:
    """A mask of those that an exporter adds to every chain, named after its last bone, to record that one's tail."""
    stems = np.array([" ".join(word for word in words_of(name) if word not in END_MARKERS) for name in names])
    added = _end_markers(names) & (stems == stems[parents]) & (parents >= 0)
    return added & (added[~mask_of(parents, len(parents))].mean() > MOST_LEAVES)


def named_beside_deformers(names: Sequence[str]) -> Array:
    """Among many "DEF" bones, as in Rigify, a mask of the controls, and of those with a "DEF" bone's name."""
    deforming, words = _deforming(names), [tuple(word for word in words_of(name) if word != "def") for name in names]
    theirs = {own for own, deforms in zip(words, deforming, strict=True) if deforms}
    # Its old face has no "DEF" bones for the eyes and the teeth.
    beside = named(names, "control", "root") & ~named(names, *INNER_ROLES) | np.array([own in theirs for own in words])
    return beside & ~deforming & _marks_all_deformers(names)


def _deforming(names: Sequence[str]) -> Array:
    return np.array(["def" in words_of(name) for name in names])


def _marks_all_deformers(names: Sequence[str]) -> bool:
    """Some riggers write "DEF" only where a limb has a control beside it, and skin the trunk to plain names."""
    deforming, trunk = _deforming(names), named(names, "hips", "spine", "chest")
    return bool(deforming.sum() >= MANY_BONES and (deforming[trunk].any() or not trunk.any()))


def role_table(names: Sequence[str]) -> Array:
    """(bones, ROLE_FEATURES): a flag for each role, and one for having any."""
    flags = _role_flags(tuple(names))
    return np.vstack([flags, flags.any(0)]).T.astype(np.float32)


@functools.lru_cache(maxsize=16)
def _role_flags(names: tuple[str, ...]) -> Array:
    """(roles, bones)"""
    flags = np.zeros((len(ROLES), len(names)), bool)
    flags.put([_ROWS[role] * len(names) + bone for bone, name in enumerate(names) for role in roles_of(name)], True)
    return flags
