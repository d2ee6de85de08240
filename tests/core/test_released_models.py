"""A model that version 0.2.0 trained still gets the inputs that it learned from."""

import numpy as np
from characters import RELEASED, skeleton_of, weights_of
from shapes import LIMB, join, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry.proxy import frame_of, gather, proxy_of, spacings
from autoskin_addon.core.geometry.welding import weld
from autoskin_addon.core.network.features import compute_features
from autoskin_addon.core.network.runtime import load_network
from autoskin_addon.core.prior.distances import compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.skeleton.rig import prepare_rig

MODEL = RELEASED / "skinning-2.onnx"


def test_a_skinning_2_model_gives_what_it_did():
    points, faces = join(tube(rings=13, sides=8), tube(0.14, (0, 0, 0.3), (0, 0, 0.8), 7, 9, False))
    skeleton = skeleton_of([*LIMB, ("side", (0, 0, 0.3), (0.09, 0, 0.4), 0)])
    centre, scale = frame_of(Character(points, faces, skeleton))
    mesh, rig = weld(np.float32((points - centre) * scale), faces), prepare_rig(skeleton, centre, scale)
    surface = proxy_of(mesh, rig, [gather(mesh, mesh.parts >= 0, spacings(mesh.points, rig), 2400)]).surface
    network = load_network(MODEL)
    features = compute_features(
        compute_heat(surface, rig, compute_distances(surface, rig, network.grid)), 8, network.format
    )
    assert np.abs(network.run(features.inputs, "CPU").values - np.load(RELEASED / "skinning-2.npy")).mean() < 5e-4


def test_a_skinning_2_model_skins_a_character():
    weights, heights = weights_of(tube(), model=MODEL), tube()[0][:, 2]
    assert min(weights[heights < 0.2, 0].min(), weights[heights > 1, 1].min()) > 0.9
