"""What a mesh's name says about its parts. By its shape alone, a breastplate cannot be told from a waistcoat."""

import functools
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..character import NamedMesh
from ..geometry import kernels
from ..geometry.arrays import Array, normalise_rows, reduce_by
from ..geometry.figures import Figure, Hints
from ..geometry.welding import WeldedMesh
from ..skeleton.purposes import branches_named
from ..skeleton.roles import FACE_ROLES, named, roles_of, words_of
from ..skeleton.things import EYEWEAR, HEADWEAR, ORNAMENTS, bones_for, thing_nouns
from ..skeleton.vocabulary import ROLES
from .influences import Influences
from .namesakes import find_namesakes

ARMS = "sword|blade|dagger|knife|axe|spear|bow|staff|shield|gun|rifle|pistol|scabbard|quiver"  # solid at any size
THINGS = (
    "(breast|chest|back)plate|cuirass|pauldron|spaulder|vambrace|bracer|greave|helm|helmet|visor|buckle"
    f"|{EYEWEAR}|{ORNAMENTS}|rerebrace|couter|cuisse|poleyn|tasset|plackart|besagew|schynbald|kneepad|elbowpad|{ARMS}"
)
HAIR = "(hair|ponytail|pigtail|twintail|braid)s?"
FACIAL_HAIR = "(beard|mo?ustache|goatee|stubble|sideburn|(eye)?lash|tearline)(e?s)?"
ON_THE_SKULL = f"({HEADWEAR}|headband|horn|antler)s?"
NECKWEAR = "collar|ruff|gorget"
# How far each word lowers the part network's logit of bending. Armour may be leather, and a pack canvas.
STIFFNESS = {
    f"{THINGS}|{NECKWEAR}|plate|weapon": 30.0,
    "armou?r|fauld|sabaton|pad|hat|bag|backpack|pouch|holster|sheath|piston|prop|skate|clog": 2.5,
    "cloth|clothe|clothing|skirt|dress|robe|cape|cloak|coat|jacket|shirt|tunic|pants|trousers|jeans|scarf|sash|apron"
    "|loincloth|tabard|sleeve|belt|glove|chainmail|mail": -3.0,
    "hood|strap|rein|bridle|bandolier|leash|hose|cable|bellow": -6.0,
}
LARGEST_PLATE, LEAST_CLOTH = 1.0, 0.2  # extents; a cape may be in the armour's mesh, and a buckle in the coat's
CLAIM = 8.0  # on the logit of riding on a bone
MAIN_MESH = 0.3  # of the body's area
AROUND = 0.45  # of a bone's rays
SEGMENTS = (  # beside the head
    *(("hips", "spine", "chest"), ("upperarm",), ("forearm",), ("hand", "thumb", "finger")),
    *(("thigh",), ("shin", "leg"), ("foot", "toe")),
)


@functools.lru_cache(maxsize=8192)
def _value_of(word: str) -> float:
    return next((value for pattern, value in STIFFNESS.items() if re.fullmatch(f"({pattern})s?", word)), 0.0)


def telling_words(name: str) -> frozenset[str]:
    words = words_of(name)
    words = (*words, *map("".join, pairwise(words)))  # as a "KneePad" is
    others = f"{HAIR}|{FACIAL_HAIR}|{ON_THE_SKULL}"
    return frozenset(word for word in words if _value_of(word) or re.fullmatch(others, word))


def _stiffness_of(words: Iterable[str]) -> float:
    """Nothing where the words disagree, as in a sword belt."""
    values = list(filter(None, map(_value_of, words)))
    return max(values) if values and min(values) * max(values) > 0 else 0.0


def named_as_solid(name: str) -> bool:
    return _stiffness_of(telling_words(name)) > 0 or bool(roles_of(name) & {"eye", "teeth"})


def with_hints(figures: list[Figure], whole: WeldedMesh, meshes: list[NamedMesh]) -> list[Figure]:
    """The meshes' vertices are those of `whole`."""
    nouns = {noun + end for figure in figures for noun in thing_nouns(figure.rig) if noun for end in ("", "s", "es")}
    numbers, names, words = np.zeros(len(whole.points), np.int32), [""], [frozenset[str]()]
    for each in meshes:
        if own := telling_words(each.name) | nouns.intersection(words_of(each.name)):
            numbers[whole.vertex_points[each.start : each.stop]] = len(words)
            names.append(each.name)
            words.append(own)
    return [replace(each, hints=_hints_of(each, numbers, names, words)) for each in figures] if names[1:] else figures


def _hints_of(figure: Figure, numbers: Array, names: list[str], words: list[frozenset[str]]) -> Hints:
    """`numbers` gives each of the character's points its mesh's place in `words`."""
    mesh = figure.mesh
    owners = reduce_by(np.maximum, mesh.parts, numbers[figure.rows[figure.seeds]])
    # The body's own words are the character's name, and a shield maiden's boots are no shield.
    # A suit with no skin beneath is the body too, but each of its words names only a small piece of that.
    shares = normalise_rows(np.bincount(owners, mesh.areas_by_part * figure.body, len(words)))
    own = {word for word in frozenset[str]().union(*words) if shares @ [word in each for each in words] > MAIN_MESH}
    words = [each - own for each in words]
    values = np.array(list(map(_stiffness_of, words)))[owners]
    arms = _saying(f"({ARMS}|weapon)s?", words)[owners]
    plates = (arms | (mesh.extents_by_part < LARGEST_PLATE)) & (_segments_held(figure) < 2)
    stiffness = values * np.where(values > 0, plates, mesh.extents_by_part > LEAST_CLOTH)
    namesakes = find_namesakes(figure, owners, names, words, f"{THINGS}|hat")
    return Hints(stiffness, arms & (stiffness > 0), owners, _claims(figure, words, namesakes))


def _saying(pattern: str, words: list[frozenset[str]]) -> Array:
    """A mask of the meshes with such a word."""
    return np.array([any(re.fullmatch(pattern, word) for word in each) for each in words])


def _claims(figure: Figure, words: list[frozenset[str]], namesakes: Array) -> Array:
    """A solid mesh takes the bone of its own name, as a visor does, and leaves those of the others.

    The head turns inside a collar and the face moves behind glasses, and hair rides on no other part of the body.
    """
    rig, hair, on_skull = figure.rig, _saying(HAIR, words), _saying(ON_THE_SKULL, words)
    solid, head = np.array([_stiffness_of(each) > 0 for each in words]), branches_named(rig, "head")
    namesakes = namesakes & np.array([min(map(_value_of, each), default=0) >= 0 for each in words] & ~hair)[:, None]
    others = solid[:, None] & namesakes.any(0) | (solid | on_skull)[:, None] & bones_for(rig, HEADWEAR)
    claims = CLAIM * np.where(namesakes, 1.0, -1.0 * others)
    unclaimed, mouth = ~namesakes.any(0), named(rig.names, "teeth", "tongue")
    for meshes, bones in (
        (solid & _saying(NECKWEAR, words), head),
        (
            solid & _saying(f"{EYEWEAR}|{ORNAMENTS}", words),
            named(rig.names, "eye", "iris", "ear", *FACE_ROLES) & unclaimed,
        ),
        (hair & head.any(), figure.body_bones & ~head),
        (on_skull & ~hair, named(rig.names, "hair") & unclaimed),
        (_saying(FACIAL_HAIR, words), figure.body_bones | mouth),
    ):
        claims[np.ix_(meshes, bones)] = -2 * CLAIM
    return claims


def off_barred_bones(figure: Figure, estimate: Influences) -> Influences:
    """What a name keeps off the hair's, the teeth's or a prop's bones goes as the skin beneath it does."""
    mesh, hints = figure.mesh, figure.hints
    if not hints or not len(rows := np.flatnonzero(figure.barred_from(~figure.body_bones)[mesh.parts] & figure.worn)):
        return estimate
    own = estimate[rows]
    barred = (hints.claims[hints.meshes[mesh.parts[rows], None], own.bones] < 0) & ~figure.body_bones[own.bones]
    heirs = figure.nearest_skin(estimate, mesh.points[rows])[0].only(figure.body_bones).normalised()
    return estimate.replaced(rows, (own.scaled(~barred) + heirs.scaled(own.scaled(barred).totals[:, None])).sorted())


def _segments_held(figure: Figure) -> Array:
    """A part around two has a joint in it that must bend. A bone with no telling name is a segment by itself."""
    rig, rays = figure.rig, figure.enclosures
    kinds = np.array([rig.skulls, *(named(rig.names, *roles) & ~rig.skulls for roles in SEGMENTS)])
    goes_on = np.flatnonzero((kinds & kinds[:, rig.parents]).any(0) & (rig.parents >= 0))
    segments = kernels.components(len(rig), np.column_stack([goes_on, rig.parents[goes_on]]))
    counted = figure.body_bones & (kinds.any(0) | ~named(rig.names, *ROLES))
    pairs = np.column_stack([rays.parts, segments[rays.bones]])[counted[rays.bones] & (rays.met > AROUND)]
    return np.bincount(np.unique(pairs, axis=0)[:, 0], minlength=figure.mesh.part_count)
