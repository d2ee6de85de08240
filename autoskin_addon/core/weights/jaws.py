"""Which bone is a head's jaw."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, norm
from ..geometry.figures import Figure
from ..skeleton.roles import named
from ..skeleton.vocabulary import ROLES
from .influences import Influences
from .slits import find_slit

OTHER_ROLES = tuple(role for role in ROLES if role not in ("lip", "lower"))  # a jaw is often named "mouth"
LEAST_JAW = 0.03  # of the head's skin


def jaw_loads(figure: Figure, weights: Influences, jaws: Array) -> Array:
    """Over 0 for the bones of the mask. Where there are several, it is the share of the skin on each one's branch."""
    return jaws * (figure.rig.carried(figure.skin_shares(weights)[None])[0] + 1e-9 if jaws.sum() > 1 else 1.0)


def with_jaw_named(figure: Figure, weights: Influences) -> Figure:
    """Where no name tells of a jaw, a bone in the middle of the head is one if its skin ends at a slit."""
    rig, mirror = figure.rig, figure.mirror
    if not mirror or named(rig.names, "jaw").any():
        return figure
    middle = mirror.matched & (mirror.partners == np.arange(len(rig))) & figure.body_bones
    skulls = middle & (rig.skulls | ~named(rig.names, *ROLES))
    if not (likely := middle & ~named(rig.names, *OTHER_ROLES) & (rig.parents >= 0) & skulls[rig.parents]).any():
        return figure
    skin = figure.skin_shares(weights)
    branches = rig.carried(skin[None])[0]
    likely &= (branches > LEAST_JAW * branches[rig.parents]) & (branches < skin[rig.parents])
    for jaw in np.flatnonzero(likely & rig.ends_a_chain(skin)[rig.parents]).tolist():
        if _is_hinged_mouth(figure, weights, jaw) or find_slit(figure, weights, jaw, int(rig.parents[jaw])):
            return replace(figure, rig=rig.renamed({jaw: "jaw"}))
    return figure


def _is_hinged_mouth(figure: Figure, weights: Influences, bone: int) -> bool:
    """A "mouth" that starts by the skull's joint, far behind its skin. One that only slides the lips starts in them."""
    rig, mesh = figure.rig, figure.mesh
    areas = weights.only(rig.is_ancestor[:, bone]).totals * mesh.full_surface.areas * figure.on_body
    skin, skull = np.average(mesh.points, 0, areas + 1e-20), rig.heads[rig.parents[bone]]
    return bool(named(rig.names, "lip")[bone] and norm(skull - rig.heads[bone]) < norm(skin - rig.heads[bone]))
