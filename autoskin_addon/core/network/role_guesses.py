"""Where the bones' names say nothing, the role network names them."""

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Array
from ..geometry.figures import Figure, find_figures, with_bones_renamed
from ..geometry.welding import WeldedMesh, weld
from ..job import Progress, no_progress
from ..limits import MAX_PARTS
from ..models import ROLES_MODEL
from ..skeleton.rig import Rig
from ..skeleton.roles import named
from ..skeleton.vocabulary import ROLES
from .role_features import main_bones, role_features
from .runtime import load_network

RoleNetwork = Callable[[dict[str, Array]], Array]
ROLES_FORMATS = ("roles-1",)
# The network's answers in order, each with the roles that count as it. The first that a name has wins.
_ANSWERS = (
    "end, control, twist, socket, hair, cloth, jiggle, lid, brow, teeth, tongue, eye iris, jaw, lip, ear, face, head, "
    "neck, tail, wing, fin, toe, finger thumb palm, hand, forearm, upperarm, clavicle shoulder, foot, shin, thigh, "
    "leg, hips, spine chest, root"
)
GUESSES = {roles[0]: roles for roles in map(str.split, _ANSWERS.split(","))}
LEAST_BONES, MOSTLY_TOLD = 8, 0.5  # a rig with fewer bones, or with roles in this share of its names, is left alone
CHAINS = ("tongue", "hair", "cloth", "tail", "ear", "finger")
SURE = 0.75  # the chance
MOSTLY_SURE = 0.65  # of the bones; in a rig that it knows less well, even its sure guesses do harm


def known_roles(rig: Rig) -> Array:
    """(bones, guesses): what each name says, if anything. Rigify's skull is a head, and a leg below a thigh a shin."""
    flags = {name: named(rig.names, *roles) for name, roles in GUESSES.items()}
    flags["head"] |= rig.skulls
    flags["shin"] |= flags["leg"] & (flags["thigh"] & ~flags["leg"])[rig.parents] & (rig.parents >= 0)
    table = np.column_stack(list(flags.values()))
    return table & (table.cumsum(1) == 1)


def ask_role_network(inputs: dict[str, Array]) -> Array:
    return load_network(ROLES_MODEL, ROLES_FORMATS).run(inputs, "CPU").values


def with_roles_guessed(figure: Figure, ask: RoleNetwork) -> Figure:
    return with_bones_renamed(figure, names) if (names := _guessed_names(figure, ask)) else figure


def _guessed_names(figure: Figure, ask: RoleNetwork) -> dict[int, str]:
    """By bone. A name that has a role stays."""
    if not is_nameless(figure.rig):
        return {}
    told, bones = named(figure.rig.names, *ROLES), main_bones(figure.rig)
    rig, chances = figure.rig.subset(bones), np.zeros((len(told), len(GUESSES)))
    chances[bones] = np.exp(ask(role_features(figure, rig, known_roles(rig))))[:, :-1]
    if mirror := figure.mirror:
        chances = (chances + chances[mirror.partners]) / 2
    guesses, sure = np.array(list(GUESSES))[chances.argmax(1)], chances.max(1) > SURE
    if (sure | told)[bones].mean() < MOSTLY_SURE:
        return {}
    renamed = np.flatnonzero(_trusted(figure.rig, guesses, sure) & bones & ~told).tolist()
    return {bone: str(guesses[bone]) for bone in renamed}


def named_as_in_a_click(mesh: WeldedMesh, rig: Rig) -> Rig:
    """For work that has no figures of its own. What a click would refuse keeps its names."""
    if not (is_nameless(rig) and len(mesh.triangles) and mesh.part_count <= MAX_PARTS):
        return rig
    names = dict[int, str]()
    for figure in find_figures(mesh, rig):
        own = figure.rig.renamed(_guessed_names(figure, ask_role_network))
        names |= zip(np.searchsorted(rig.bones, own.bones).tolist(), own.names, strict=True)
    return rig.renamed(names)


def guess_names(vertices: Array, triangles: Array, rig: Rig, progress: Progress = no_progress) -> tuple[str, ...]:
    return named_as_in_a_click(weld(vertices, triangles), rig).names


def is_nameless(rig: Rig) -> bool:
    return bool(len(rig) >= LEAST_BONES and named(rig.names, *ROLES).mean() < MOSTLY_TOLD)


def _trusted(rig: Rig, guesses: Array, sure: Array) -> Array:
    """A mask of the sure guesses, and of those that continue a sure one's chain."""
    # On a head, what looks like a socket is as likely a short jaw, which would lose its skin.
    trusted = sure & ~((guesses == "socket") & rig.is_ancestor[:, guesses == "head"].any(1))
    for bone, parent in reversed(rig.deepest_first):
        trusted[bone] |= trusted[parent] and guesses[bone] == guesses[parent] and guesses[bone] in CHAINS
    return trusted
