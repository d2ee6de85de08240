"""The steps that weight what a figure wears. The first needs no weights on the body, and runs beside its solve."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array, mask_of
from ..geometry.figures import Figure
from ..network.part_survey import PartSurvey
from ..network.predictor import Predictor
from ..skeleton.symmetry import Mirror
from .accessories import dress, host_parts
from .brows import set_brows
from .chain_owners import off_the_chains
from .chains import swing_together, swinging_parts, thread_beads
from .collars import stand_collars
from .estimate import Estimate, dressed_proxy, estimate
from .eyes import part_eyes_from_the_rest, set_corneas, set_lid_shells
from .flaps import find_flaps, surely_cloth
from .flat_eyes import set_irises, set_whites
from .growths import root_growths
from .influences import Influences
from .locks import comb_hair
from .long_hair import drape_hair
from .mesh_names import off_barred_bones
from .painted import Paint
from .rigid import stiffen, survey
from .soles import set_soles
from .teeth import set_teeth
from .tongues import find_tongues, set_tongues
from .under_hair import apart_from_hair

SETTLERS = (set_tongues, set_teeth, set_irises, set_corneas, set_whites, set_lid_shells, set_soles, stand_collars)


@dataclass(frozen=True)
class Outfit:
    figure: Figure
    loose: Array  # a mask of the accessories that share no seam with a painted mesh
    dressed: Estimate
    flaps: Array  # a mask of the loincloths and aprons
    surveys: list[PartSurvey]


def estimate_outfits(figure: Figure, paint: Paint, predictor: Predictor | None, symmetry: bool) -> list[Outfit]:
    """One for all that is worn, or two where hair lies on gear. The second has the last word on what both have."""

    def first_guess(view: Figure) -> Estimate:
        dressed = estimate(view, dressed_proxy(view), predictor, symmetry)
        weights = swing_together(view, part_eyes_from_the_rest(view, dressed.weights))
        return replace(dressed, weights=off_barred_bones(view, off_the_chains(view, weights)))

    def outfit_of(view: Figure, dressed: Estimate) -> Outfit:
        own = loose & ~view.scenery
        flaps = find_flaps(view, dressed.weights, own)
        eligible = own & ~surely_cloth(view, flaps) & ~swinging_parts(view, dressed.weights) & ~find_tongues(view)
        return Outfit(view, own, dressed, flaps, survey(view, eligible, host_parts(view)) if predictor else [])

    if not (figure.worn & ~paint.painted).any():
        return []
    loose, dressed = ~figure.body & ~figure.scenery & ~paint.parts(figure), first_guess(figure)
    if not (views := apart_from_hair(figure, dressed.weights, loose)):
        return [outfit_of(figure, dressed)]
    bald, unladen = views
    return [outfit_of(bald, first_guess(bald)), outfit_of(unladen, dressed)]


def fit_outfit(
    outfit: Outfit, weights: Influences, paint: Paint, predictor: Predictor | None, mirror: Mirror | None
) -> tuple[Influences, Array]:
    """Given the body's weights. With them comes a mask of the parts that one of `SETTLERS` has placed."""
    figure, loose, dressed = outfit.figure, outfit.loose, outfit.dressed
    worn = figure.worn & ~paint.painted
    weights, rigid = weights.replaced(np.flatnonzero(worn), dressed.weights[worn]), np.zeros_like(worn)
    if predictor:
        weights, rigid = stiffen(figure, weights, outfit.surveys, predictor.judge_parts, mirror)
    worn &= ~rigid
    for set_parts in SETTLERS:
        weights, settled = set_parts(figure, weights, loose)
        worn, rigid = worn & ~settled, rigid & ~settled
    flaps = outfit.flaps & mask_of(figure.mesh.parts[worn], len(loose))
    weights = dress(figure, dressed, weights, figure.on_body | paint.painted, worn, rigid, flaps)
    weights = comb_hair(figure, off_the_chains(figure, weights))
    for finish in (thread_beads, set_brows, drape_hair):
        weights = finish(figure, weights, loose)
    unsettled = mask_of(figure.mesh.parts[worn | rigid], len(loose))
    return root_growths(figure, weights, loose & unsettled), loose & ~unsettled
