from dataclasses import replace

import pytest
from scenes import add_mesh, installed
from sleeves import ARM, dressed


@pytest.fixture(autouse=True)
def short_solves(monkeypatch):
    def shorten(task, steps):
        begin = task.__init__

        def briefly(self, targets, options, *others):
            begin(self, targets, replace(options, settings=replace(options.settings, steps=steps)), *others)

        monkeypatch.setattr(task, "__init__", briefly)

    shorten(installed("blender.jobs.correctives").CorrectivesTask, 50)
    shorten(installed("blender.jobs.correctives").BodyCorrectivesTask, 150)


@pytest.fixture
def limb(rig):
    return add_mesh(ARM)


@pytest.fixture
def sleeve(rig, limb):
    return dressed(rig)
