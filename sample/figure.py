"""The sample character's measurements."""

from .blob import Limb, Point

# name: (parent, head, tail, radius at the head, radius at the tail). Left bones get a twin on the right.
BONES: dict[str, tuple[str, Point, Point, float, float]] = {
    "hips": ("", (0, 0, 0.92), (0, 0, 1.06), 0.125, 0.11),
    "spine": ("hips", (0, 0, 1.06), (0, 0, 1.22), 0.11, 0.125),
    "chest": ("spine", (0, 0, 1.22), (0, 0, 1.44), 0.135, 0.085),
    "neck": ("chest", (0, 0, 1.44), (0, 0, 1.56), 0.05, 0.045),
    "head": ("neck", (0, 0, 1.56), (0, -0.01, 1.7), 0.05, 0.115),
    "shoulder.L": ("chest", (0.03, 0, 1.4), (0.18, 0, 1.4), 0.08, 0.06),
    "upper_arm.L": ("shoulder.L", (0.18, 0, 1.4), (0.44, 0.02, 1.31), 0.058, 0.042),
    "forearm.L": ("upper_arm.L", (0.44, 0.02, 1.31), (0.68, -0.01, 1.23), 0.044, 0.03),
    "hand.L": ("forearm.L", (0.68, -0.01, 1.23), (0.79, -0.02, 1.195), 0.03, 0.04),
    "thigh.L": ("hips", (0.095, 0, 0.9), (0.12, -0.015, 0.5), 0.085, 0.056),
    "shin.L": ("thigh.L", (0.12, -0.015, 0.5), (0.135, 0.015, 0.09), 0.058, 0.038),
    "foot.L": ("shin.L", (0.135, 0.015, 0.09), (0.14, -0.14, 0.04), 0.042, 0.04),
}
BONES |= {
    name[:-1] + "R": (parent.replace(".L", ".R"), (-head[0], *head[1:]), (-tail[0], *tail[1:]), first, last)
    for name, (parent, head, tail, first, last) in BONES.items()
    if name.endswith(".L")
}
EYES = ((-0.042, -0.105, 1.71), (0.042, -0.105, 1.71))
# Loose pieces that hold no bone.
GEAR: dict[str, list[Limb]] = {
    "Pack": [((x, 0.19, 1.1), (x, 0.185, 1.33), 0.085, 0.075) for x in (-0.06, 0.06)],
    "Ponytail": [((0, 0.09, 1.77), (0, 0.2, 1.76), 0.03, 0.045), ((0, 0.2, 1.76), (0, 0.27, 1.5), 0.045, 0.012)],
    "Hat": [((0, 0, 1.8), (0, 0.05, 2), 0.07, 0.01)],
    "Dagger": [((-0.15, -0.02, 1.02), (-0.23, 0.2, 0.6), 0.028, 0.014)],
    "Pauldron": [((-0.17, 0, 1.45), (-0.25, 0.005, 1.425), 0.06, 0.05)],
    "Buttons": [((0, -0.125, z), (0, -0.125, z), 0.017, 0.017) for z in (1.12, 1.2, 1.28)],
}
