"""Variations of a character that keep its weights right. They stand in for the characters that the data lacks."""

from collections.abc import Callable

from numpy.random import Generator

from ..records import Record
from . import accessories, hair, mesh, rig, sheets

# In order, each with its chance.
VARIATIONS: list[tuple[Callable[[Record, Generator], Record], float]] = [
    (rig.keep_upper_lids, 0.4),
    (rig.simplify_face, 0.5),
    (rig.aim_face_bones, 0.4),
    (sheets.add_chained_sheet, 0.2),
    (sheets.add_loose_sheet, 0.15),
    (rig.merge_bones, 0.35),
    (rig.split_bones, 0.15),
    (mesh.keep_limb, 0.06),
    (accessories.add_armour, 0.08),
    (mesh.subdivide, 0.15),
    (mesh.cut_out, 0.02),
    (mesh.reproportion, 0.6),
    (mesh.caricature, 0.3),
    (hair.add_hair_cards, 0.2),
    (mesh.repose, 0.4),
    (accessories.add_decals, 0.2),
    (accessories.add_layer, 0.25),
    (accessories.add_studs, 0.2),
    (accessories.add_plates, 0.2),
    (accessories.add_prop, 0.2),
    (accessories.add_held_prop, 0.15),
    (hair.add_hair, 0.12),
    (mesh.punch_holes, 0.1),
    (rig.shift_joints, 0.5),
    (rig.resize_leaves, 0.3),
    (rig.add_end_bones, 0.15),
    (rig.add_controls, 0.2),
    (rig.add_sockets, 0.15),
    (rig.scramble_tails, 0.15),
    (mesh.stretch_and_turn, 0.8),
]
ALWAYS_AS_LIKELY = [(rig.mark_all_deform, 0.35), (rig.forget_names, 0.4)]
LIGHT_CHANCE, LIGHT_SHARE = (
    0.3,
    0.3,
)  # some characters are varied only a little, so that fine work such as faces survives


def vary(record: Record, rng: Generator) -> Record:
    share = LIGHT_SHARE if rng.random() < LIGHT_CHANCE else 1
    for variation, chance in [(variation, share * chance) for variation, chance in VARIATIONS] + ALWAYS_AS_LIKELY:
        if rng.random() < chance:
            record = variation(record, rng)
    return record
