"""Trains the role network, which names the bones whose own names say nothing."""

import argparse
from pathlib import Path

import numpy as np
import torch

from autoskin_addon.core.network.role_features import BONE_FEATURES
from autoskin_addon.core.network.role_guesses import GUESSES, ROLES_FORMATS
from autoskin_addon.core.network.runtime import FORMAT_KEY

from .command import Recipe, add_options, fit, run
from .metrics import Figures
from .model_file import export
from .records import load_record
from .role_net import RoleArchitecture, RoleNet, role_loss
from .role_samples import RoleSampler, role_sample
from .validation import tensors_for

STEPS, BATCH, LEARNING_RATE, SAMPLES = 5000, 12, 3e-3, 14_400


@torch.no_grad()
def validate_roles(network: RoleNet, paths: list[Path]) -> Figures:
    """With every name hidden, the share of each rig's named bones that get their role back."""
    network.eval()
    shares = []
    for sample in (role_sample(load_record(path), np.zeros(len(GUESSES), bool)) for path in paths):
        guesses, answers = network(tensors_for(network, sample)).argmax(1).cpu().numpy(), sample["answers"]
        if (has_role := answers < len(GUESSES)).any():
            shares.append(np.average(guesses == answers, weights=sample["importance"] * has_role))
    return {"right": float(np.mean(shares)) if shares else np.nan}


def write_role_model(network: RoleNet, path: Path) -> None:
    widths = {"bone_features": BONE_FEATURES, "known": len(GUESSES), "heads": 3, "tails": 3, "is_ancestor": 7}
    example = {name: np.ones((7, width), np.float32) for name, width in widths.items()}
    export(network, example, {"is_ancestor": (0, 1)}, "log_chances", {FORMAT_KEY: ROLES_FORMATS[-1]}, path)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.roles", description=__doc__)
    add_options(parser)
    recipe = Recipe([RoleSampler()], role_loss, STEPS, BATCH, LEARNING_RATE, SAMPLES, validate=validate_roles)
    fit(RoleNet(RoleArchitecture()), recipe, parser.parse_args(), write_role_model)


if __name__ == "__main__":
    run(main)
