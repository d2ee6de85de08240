"""What a bone's name says about its job. Names are only hints: an unknown one says nothing."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array

# Whole words. The order is that of the network's input, so a new role needs a new model format.
ROLES = {
    "root": "root|master|origin|reference|armature|rootjoint|global|world|main|cog|motion|trajectory|scene",
    "control": "ik|fk|pole|target|tgt|ctrl|ctl|control|con|mch|org|handle|pivot|heel|aim|look|lookat|pv|vis|effector"
    "|eff|goal|hint|locator|null|grp|offset",
    "end": "end|nub|tip|leaf|top|site|ee|dummy|last",
    "socket": r"socket|attach\w*|prop|tag|slot|weapon|sword|gun|shield|bow|axe|staff|item|holder|camera|cam|marker"
    "|muzzle|knife|spear|holster|sheath|scabbard|wpn|mount|equip|rifle|pistol|dagger",
    "twist": r"twist\w*|roll|tw",
    "helper": r"helper|hlp|fix|corr\w*|adj\w*|share|bulge|muscle|bicep\w*|tricep\w*|deltoid|volume|fan|assist",
    "hips": "hips?|pelvis|waist|cadera|bassin|koshi",
    "spine": "spine|torso|abdomen|back|lowerback|body|columna|espina|backbone|stomach|dos",
    "chest": "chest|upperchest|ribs?|ribcage|thorax|pecho",
    "neck": "neck|cuello|cou|hals",
    "head": "head|skull|cabeza|tete|kopf|cranium",
    "jaw": "jaw|chin|mandible|mandibula|beak|bill|lowerjaw|kiefer|machoire",
    "eye": "eyes?|eyeball|ojo|oeil|auge",
    "iris": "iris|pupil",
    "lid": r"lids?|eyelids?|blink|lash\w*|orbicularis|(under|upper|lower|top|bottom)eye"
    "|eye(bag|corner|upper|lower|top|bottom)",
    "brow": "brows?|eyebrows?|forehead",
    "lip": "lips?|mouth|oris|boca|upperlip|lowerlip",
    "face": r"cheek\w*|nose|nostrils?|snout|face|temple|levator|risorius|masseter",
    "tongue": "tongue|tounge|lengua|zunge|langue",
    "teeth": "teeth|tooth|fangs?|dientes|gums?",
    "ear": r"ears?|oreja|antenna\w*|horns?|whiskers?",
    "hair": r"hair\w*|ponytail|bangs?|braid|ahoge|beard|mane|pigtail|twintail|fringe|pelo|haar|cheveux",
    "cloth": r"skirt\w*|cloth\w*|cape|coat\w*|dress|robe|scarf|sleeve|ribbon|cloak|hood|loincloth|tie|strap|apron"
    "|tabard|falda|jupe",
    "gear": "hat|helmet|armou?r|pad|pauldron|bag|backpack|belt|pouch|plate|glasses|piston",
    "jiggle": r"breasts?|bust|boobs?|belly|butt\w*|glute\w*|jiggle|fat|pec\w*",
    "clavicle": r"clavicle|clav|collar\w*|scapula|clavicula",
    "shoulder": r"shoulder\w*|hombro|shldr|epaule",
    "upperarm": "upperarm|uparm|humerus|arm|brazo|bras",
    "forearm": "forearm|lowerarm|lowarm|loarm|elbow|ulna|radius|antebrazo|codo",
    "hand": "hand|wrist|mano|paw",
    "palm": r"palm|metacarpal\w*|carpal\w*|meta",
    "thumb": "thumb|pulgar|pouce",
    "finger": r"fingers?|index|middle|ring|pinky|pinkie|little|digit|dedo|claws?|phalan\w*",
    "thigh": "thigh|upleg|upperleg|femur|muslo|cuisse",
    "leg": "legs?|pierna|pata|jambe|bein",
    "shin": "shin|calf|lowerleg|lowleg|loleg|knee|tibia|rodilla",
    "foot": "foot|feet|ankle|pie|pied|hoof|fuss",
    "toe": "toes?|ball|toebase",
    "tail": r"tail|cola|queue|tentacle\w*|trunk",
    "wing": "wings?|ala|feathers?",
    "fin": "fins?|flippers?|fluke|aleta|dorsal",
    "upper": "upper|up|sup",
    "lower": "lower|low|lo|inf|bottom",
}
# The more exact role wins: an "eye lid" is no eye, and a "hand index" no hand.
OUTRANKED_BY = {
    "upperarm": ("forearm",),
    "hand": ("finger", "thumb"),
    "leg": ("thigh", "shin"),
    "eye": ("lid", "brow"),
}
INNER_ROLES = ("eye", "iris", "teeth", "tongue")  # these usually have parts of their own, inside the head
HANGING_ROLES = ("hair", "cloth")
FACE_ROLES = ("jaw", "lid", "brow", "lip", "face")
LIMB_ROLES = ("head", "neck", "upperarm", "forearm", "hand", "thumb", "finger", "thigh", "leg", "shin", "foot", "toe")
END_MARKERS = {"end", "nub", "site"}  # a "tip" or a "top" is often a real bone
RUN_ON = re.compile(r"\w(control|ctrl|target)[lr]?$|^ik\w{3}")  # as in "spinecontrol" and "ikelbow"
MANY_BONES = 8
SHARED_WORD = 0.85  # of the bones
PREFIXES = {"mixamorig", "def", "bip"}
# MikuMikuDance's standard names. Longer ones come first, since they contain the shorter.
JAPANESE = dict(
    pair.split(":")
    for names in (
        "全ての親:root センター:root 上半身:spine 下半身:hips つま先:toe スカート:skirt",
        "手首:wrist 足首:ankle 親指:thumb ひじ:elbow ひざ:knee あご:jaw 顎:jaw 首:neck 頭:head",
        "目:eye 舌:tongue 歯:teeth 眉:brow 髪:hair 胸:breast 肩:shoulder 腕:arm 捩:twist",
        "指:finger 足:thigh 袖:sleeve 先:end",
    )
    for pair in names.split()
)
ROLE_FEATURES = len(ROLES) + 1
_ROWS = {role: row for row, role in enumerate(ROLES)}
_PATTERNS = {role: re.compile(words) for role, words in ROLES.items()}


@functools.lru_cache(maxsize=8192)
def _words_of(name: str) -> tuple[str, ...]:
    name = unicodedata.normalize("NFKC", name.rpartition(":")[2])
    name = re.sub("|".join(JAPANESE), lambda match: f" {JAPANESE[match[0]]} ", name)
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))


@functools.lru_cache(maxsize=8192)
def roles_of(name: str) -> frozenset[str]:
    words = [word for word in _words_of(name) if word not in PREFIXES]
    # "lthigh" is a side and a thigh, and "fore arm" a forearm.
    unsided = [word[1:] for word in words if len(word) > 3 and word[0] in "lr" and not _roles_of_word(word)]
    joined = [first + second for first, second in pairwise(words)]
    roles = frozenset().union(*map(_roles_of_word, words + unsided + joined))
    return frozenset(role for role in roles if roles.isdisjoint(OUTRANKED_BY.get(role, ())))


@functools.lru_cache(maxsize=8192)
def _roles_of_word(word: str) -> frozenset[str]:
    return frozenset(role for role, pattern in _PATTERNS.items() if pattern.fullmatch(word))


def telling_names(names: Sequence[str], parents: Array) -> tuple[str, ...]:
    """Without the words that nearly every bone has, such as the character's name, and with "top" only on leaves."""
    words = [_words_of(name) for name in names]
    counts = Counter(word for own in words for word in set(own) if word not in PREFIXES)
    shared = {word for word, count in counts.items() if count >= max(SHARED_WORD * len(names), MANY_BONES)}
    leads_on = np.isin(np.arange(len(names)), parents)
    return tuple(
        " ".join(word for word in own if word not in shared and not (inner and "end" in _roles_of_word(word)))
        for own, inner in zip(words, leads_on, strict=False)
    )


def named(names: Sequence[str], *roles: str) -> Array:
    """A mask of the bones whose names have any of these roles."""
    return _named(tuple(names), roles).copy()


@functools.lru_cache(maxsize=256)
def _named(names: tuple[str, ...], roles: tuple[str, ...]) -> Array:
    return _role_flags(names)[[_ROWS[role] for role in roles]].sum(0) > 0


def named_as_mechanism(names: Sequence[str], is_ancestor: Array) -> Array:
    """A mask of the controls, the markers of chains' ends and, among many "DEF" bones, those that hang from none."""
    ends = np.array([any(word in END_MARKERS or RUN_ON.search(word) for word in _words_of(name)) for name in names])
    deforming = _deforming(names)
    apart = ~is_ancestor[:, deforming].any(1) & (deforming.sum() >= MANY_BONES) & ~named(names, *HANGING_ROLES)
    return ends | apart | named(names, "control") & ~deforming


def named_beside_deformers(names: Sequence[str]) -> Array:
    """Among many "DEF" bones, as in Rigify, a mask of the controls, and of those with a "DEF" bone's name."""
    deforming, words = _deforming(names), [tuple(word for word in _words_of(name) if word != "def") for name in names]
    theirs = {own for own, deforms in zip(words, deforming, strict=True) if deforms}
    # Its old face has no "DEF" bones for the eyes and the teeth.
    beside = named(names, "control", "root") & ~named(names, *INNER_ROLES) | np.array([own in theirs for own in words])
    return beside & ~deforming & (deforming.sum() >= MANY_BONES)


def _deforming(names: Sequence[str]) -> Array:
    return np.array(["def" in _words_of(name) for name in names])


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
