import bpy
import pytest
from scenes import add_armature, add_mesh, weights


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def rig():
    return add_armature()


@pytest.fixture
def limb(rig):
    return add_mesh()


@pytest.fixture(scope="session")
def _plain_weights():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_armature()
    obj = add_mesh()
    bpy.ops.object.auto_skin()
    return weights(obj)


@pytest.fixture
def plain(_plain_weights):
    """What the limb gets in a clean scene."""
    return _plain_weights.copy()
