"""What stands round the neck."""

import numpy as np
import pytest
from people import SKULL_CENTRE, grid, hair_cards
from production import PERSON, with_and_without_names


def band(heights, radii, arc=2.4):
    """Open at the front."""
    angles, (heights, radii) = np.linspace(-arc, arc, 17), (np.linspace(*ends, 6)[:, None] for ends in (heights, radii))
    return grid(np.dstack(np.broadcast_arrays(radii * np.sin(angles), radii * np.cos(angles), heights)))


@with_and_without_names
@pytest.mark.parametrize("hair", [{}, {"Hair": hair_cards(40, 0.15)}], ids=["bald", "with hair"])
def test_the_head_turns_inside_a_standing_collar(hair, named):
    skinned = PERSON.wearing(Ruff=band((1.47, 1.71), (0.085, 0.17)), **hair).skin(named)
    assert skinned.share("Ruff", "chest").min() == 1


def test_a_neck_guard_that_hangs_from_a_helmet_turns_with_it():
    slopes, turns = np.meshgrid(np.linspace(0.02, 2.1, 12), np.arange(20) * np.pi / 10, indexing="ij")
    dome = np.dstack([np.sin(slopes) * np.cos(turns), np.sin(slopes) * np.sin(turns), np.cos(slopes)])
    helmet = grid(SKULL_CENTRE + 0.135 * dome, wrap=True)
    skinned = PERSON.wearing(Helmet=helmet, Guard=band((1.46, 1.65), (0.15, 0.12))).skin()
    assert skinned.share("Guard", "head").min() == 1


def test_a_mask_that_reaches_the_collarbones_turns_with_the_head():
    angles = np.arange(24) * np.pi / 12
    radii, heights = np.array([(0.116, 1.69), (0.112, 1.65), (0.12, 1.59), (0.1, 1.52), (0.085, 1.46)]).T[..., None]
    mask = grid(np.dstack(np.broadcast_arrays(radii * np.sin(angles), radii * np.cos(angles), heights)), wrap=True)
    assert PERSON.wearing(Mask=mask).skin().share("Mask", "head")[: len(angles)].min() > 0.9
