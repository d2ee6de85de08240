"""The whole pipeline: character, proxy, prior, network, layers and rules, final weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .character import Character, PaintedMesh, Skeleton, together
from .geometry.layering import meshes_beneath
from .geometry.proxy import Proxy, build_proxy
from .job import Job, Progress, Result, Settings, no_progress
from .limits import check_character, check_settings
from .network.features import compute_features
from .network.runtime import NETWORK_STAGE, load_network
from .prior.distances import Prior, compute_prior
from .prior.heat import compute_heat
from .skeleton import symmetry
from .weights import editing, rules
from .weights.influences import Influences
from .weights.postprocess import settle, tidy
from .weights.transfer import find_clothes, follow_body


def skin(job: Job, progress: Progress = no_progress) -> Result:
    check_character(job.character)
    check_settings(job.settings)
    settings, count = job.settings, len(job.character.vertices)
    progress(0.0, "Loading the network")
    network = load_network(Path(settings.model)) if settings.method == "NEURAL" else None

    progress(0.1, "Cleaning the mesh")
    body = _choose_body(job)
    proxy = build_proxy(together(job.character, body))

    progress(0.3, "Measuring distances")
    prior = compute_prior(proxy.surface, proxy.rig)
    heat = compute_heat(proxy.surface, proxy.rig, prior)
    if network:
        progress(0.45, "Describing the shape")
        features = compute_features(heat, proxy.rig, prior, network.candidate_count)
        progress(0.6, NETWORK_STAGE)
        answer = network.run(features.inputs, settings.device)
        guess = tidy(proxy.surface, prior, Influences(features.candidates, answer.values))
    else:
        guess = Influences.from_dense(heat.weights)

    progress(0.8, "Finishing")
    weights = settle(proxy, guess, symmetry.find_mirror(proxy.rig) if settings.symmetry else None)
    if not body and (clothes := find_clothes(proxy, prior, guess)).any():
        weights = follow_body(proxy, prior, weights, clothes, ~clothes, weights, insist=False)
    weights, points = _follow_layers(job, body, proxy, prior, weights), proxy.vertex_points[:count]
    if job.edit:
        current = proxy.rig.own_weights(job.edit.current)
        weights = editing.honour_pins(proxy, prior, weights, job.edit, current)
    final = rules.restrict(job, proxy, prior, weights[points])
    if job.edit:
        final, changed = editing.merge_edit(proxy, prior, final, job, current)
    else:
        final, changed = final.limited(settings.max_influences), np.ones(count, bool)

    device, notes = (answer.device, answer.notes) if network else ("CPU", [])
    return Result(final.renumbered(proxy.rig.bones), changed, device, [m.name for m in body], notes)


def warm_up(settings: Settings, progress: Progress = no_progress) -> str:
    """Loads all that a click needs, the GPU's shaders too, and names the device that a sizeable job would get."""
    corners, triangles = np.eye(4, 3), np.array([(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])
    skeleton = Skeleton(corners[:2] / 4, corners[1:3] / 4, np.array([-1, 0]), np.ones(2, bool))
    forced = replace(settings, device=settings.device.replace("AUTO", "GPU"))
    return skin(Job(Character(corners, triangles, skeleton), forced), progress).device


def _choose_body(job: Job) -> list[PaintedMesh]:
    if job.painted_is_body:
        return job.painted
    body = meshes_beneath(job.character, job.painted)
    if not body and any(rule.kind == "FOLLOW" for rule in job.rules):
        return meshes_beneath(job.character, job.painted, np.inf)
    return body


def _follow_layers(job: Job, body: list[PaintedMesh], proxy: Proxy, prior: Prior, weights: Influences) -> Influences:
    if not body and not job.rules:
        return weights
    count = len(job.character.vertices)
    own, of_body = proxy.points_of(np.arange(count)), proxy.points_of(np.arange(count, len(proxy.vertex_points)))
    painted = weights
    if body:
        theirs = proxy.rig.own_weights(Influences.stack([mesh.weights for mesh in body])).normalised()
        painted = weights.replaced(proxy.vertex_points[count:], theirs)
        weights = follow_body(proxy, prior, weights, own, of_body, painted, insist=False)
    for rule in job.rules:
        if rule.kind == "FOLLOW":
            chosen = proxy.points_of(rule.vertices)
            beneath = (of_body, painted) if body else (~chosen, weights)
            weights = follow_body(proxy, prior, weights, chosen, *beneath, insist=True)
    return weights
