"""The sample character's measurements."""

from .blob import Point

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
