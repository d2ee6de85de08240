"""The whole pipeline. `skin` takes a job to its result, and `skin_figure` weights one character."""

from dataclasses import replace
from functools import partial

import numpy as np

from .character import Character, PaintedMesh, Skeleton, named_meshes, together
from .company import CARRYING, company_of, is_whole
from .cores import side_by_side
from .geometry.arrays import Array
from .geometry.figures import Figure, find_figures, weld_character
from .geometry.layering import meshes_beneath
from .geometry.welding import without_coarser_copies, without_doubled_faces
from .job import Job, Progress, Result, Settings, no_progress
from .limits import check_character, check_settings
from .models import PARTS_MODEL, ROLES_MODEL
from .network.predictor import PARTS_FORMATS, Predictor
from .network.role_guesses import ROLES_FORMATS, with_roles_guessed
from .network.runtime import load_network
from .skeleton.rig import Rig
from .skeleton.symmetry import symmetrise_points
from .weights import editing, rules
from .weights.accessories import park_scenery
from .weights.belongings import give_belongings
from .weights.estimate import body_proxy, estimate
from .weights.gear import with_gear
from .weights.held import grip_things, join_weapons
from .weights.hoses import plug_in_hoses
from .weights.influences import WIDTH, Influences
from .weights.jaws import with_jaw_named
from .weights.lips import part_lips
from .weights.machines import armour_share, fasten_bolts, machine_share, slide_pistons
from .weights.mesh_names import with_hints
from .weights.outfit import estimate_outfits, fit_outfit
from .weights.overlaps import match_overlaps
from .weights.painted import Paint, paint_of
from .weights.rigid import snap, stiffen, survey
from .weights.skirts import drape_legless_skirts
from .weights.twist import ramp_twists

SPARE_INFLUENCES = 2  # past the limit, for fading and for rules. Each costs a dense mesh a good deal of time.


def skin(job: Job, progress: Progress = no_progress, predictor: Predictor | None = None) -> Result:
    """Training passes a `predictor` of its own."""
    check_character(job.character)
    check_settings(job.settings)
    job = editing.on_both_sides(job)
    progress(0.0, "Loading the network")
    if job.settings.method == "NEURAL":
        predictor = predictor or Predictor(job.settings, progress)

    progress(0.1, "Finding the body")
    beneath = _painted_beneath(job)
    others, own = [*company_of(job.painted, beneath), *beneath], len(job.character.vertices)
    whole = together(job.character, others)
    mesh, rig = weld_character(whole)
    paint = paint_of(mesh, rig, beneath)
    surface = mesh if beneath else without_coarser_copies(mesh, whole.triangles)
    figures = find_figures(without_doubled_faces(surface), rig, paint.weights.in_use(len(rig), CARRYING))
    if len(others) > len(beneath) and not is_whole(figures, rig, others):
        return skin(replace(job, painted=beneath, painted_is_body=True), progress, predictor)
    if predictor:
        figures = [with_roles_guessed(figure, predictor.guess_roles) for figure in figures]
    theirs = named_meshes([each.name for each in others], [len(each.vertices) for each in others], own)
    figures = with_hints(figures, mesh, job.named + theirs)

    progress(0.3, "Measuring distances")
    wanted = mesh.points_of(np.arange(own)) if others else np.ones(len(mesh.points), bool)
    solved = [
        skin_figure(_undressed_unless(figure, wanted), paint.of(figure, rig), predictor, job.settings)
        if wanted[figure.rows].any()
        else Influences.empty(len(figure.rows))
        for figure in figures
    ]
    weights = _assemble(figures, solved, rig)

    weights = rules.follow_where_told(job, mesh, paint.over(weights), paint.painted)
    weights, changed = editing.merge(job, mesh, rig, weights, paint)
    device, notes = (predictor.device, predictor.notes) if predictor else ("CPU", [])
    return Result(weights.renumbered(rig.bones), changed, device, [painted.name for painted in beneath], notes)


def skin_figure(
    figure: Figure, paint: Paint, predictor: Predictor | None, settings: Settings, detail: float = 1
) -> Influences:
    """The body alone, and then what it wears. Meshes that are painted already lead the others."""
    figure = with_gear(figure)
    on_body, unpainted = figure.on_body, ~paint.parts(figure)
    fittings = ~figure.body & ~figure.scenery & unpainted
    mirror = figure.mirror if settings.symmetry and not paint.painted.any() else None

    def skin_body() -> tuple[Figure, Influences]:
        if not (on_body & ~paint.painted).any():
            return figure, paint.weights
        body = estimate(figure, body_proxy(figure, detail), predictor, settings.symmetry, bare=True)
        weights = ramp_twists(figure, paint.weights.replaced(np.flatnonzero(on_body), body.weights))
        weights = drape_legless_skirts(figure, weights, figure.body & unpainted)
        jawed = with_jaw_named(figure, weights)
        weights = part_lips(jawed, weights)
        if figure.body.sum() > 1:  # a robot, a suit of armour, or clothes with no skin beneath
            if predictor:
                surveys = survey(figure, figure.body & unpainted, figure.body)
                weights, _ = stiffen(figure, weights, surveys, predictor.judge_parts, mirror)
            weights = match_overlaps(figure, weights, figure.body & unpainted)
        return jawed, paint.lead(figure, weights)

    body, outfits = side_by_side(skin_body, partial(estimate_outfits, figure, paint, predictor, settings.symmetry))
    figure, weights = body
    for outfit in outfits:
        view = outfit.figure if outfit.figure.rig is figure.rig else replace(outfit.figure, rig=figure.rig)
        weights, settled = fit_outfit(replace(outfit, figure=view), weights, paint, predictor, mirror)
        fittings &= ~settled

    weights = park_scenery(figure, weights if paint.painted.any() else snap(figure, weights))
    if machine_share(figure, weights) or armour_share(figure, weights):
        weights = plug_in_hoses(figure, fasten_bolts(figure, weights, fittings), fittings | figure.body & unpainted)
    for hand_over in (slide_pistons, join_weapons, grip_things, give_belongings):
        weights = hand_over(figure, weights, ~figure.scenery & unpainted)
    width = settings.max_influences + SPARE_INFLUENCES if figure.embedding else WIDTH
    weights = weights.mixed(*figure.embedding, width) if figure.embedding else weights
    return symmetrise_points(figure.points, mirror, weights, width) if mirror else weights


def warm_up(settings: Settings, progress: Progress = no_progress) -> str:
    """Loads all that a click needs, the GPU's shaders too, and names the device that did the work."""
    corners, triangles = np.eye(4, 3), np.array([(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])
    skeleton = Skeleton(corners[:2] / 4, corners[1:3] / 4, np.array([-1, 0]), np.ones(2, bool))
    load_network(PARTS_MODEL, PARTS_FORMATS)
    load_network(ROLES_MODEL, ROLES_FORMATS)
    return skin(Job(Character(corners, triangles, skeleton), settings), progress).device


def _painted_beneath(job: Job) -> list[PaintedMesh]:
    if job.painted_is_body:
        return job.painted
    body = meshes_beneath(job.character, job.painted)
    if not body and any(rule.kind == "FOLLOW" for rule in job.rules):
        return meshes_beneath(job.character, job.painted, np.inf)
    return body


def _undressed_unless(figure: Figure, wanted: Array) -> Figure:
    """Saves the time of weighting what the figure wears, if none of that is among the points of the mask."""
    worn = wanted[figure.rows[figure.seeds[figure.worn]]]
    return replace(figure, scenery=~figure.body) if len(worn) and not worn.any() else figure


def _assemble(figures: list[Figure], solved: list[Influences], rig: Rig) -> Influences:
    if len(figures[0].rig) == len(rig):
        return solved[0]
    numbered = [w.renumbered(np.searchsorted(rig.bones, f.rig.bones)) for f, w in zip(figures, solved, strict=True)]
    return Influences.stack(numbered)[np.argsort(np.concatenate([figure.rows for figure in figures]))]
