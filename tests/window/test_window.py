import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tools.blender import blenders_to_test

CLICKS = ("shows progress", "escape cancels", "returns at once", "skins", "pauses", "previews", "one undo")
CLICKS += ("undo meanwhile", "a late cancel", "another file meanwhile", "the next click")
SHOULDER = ("follows the drag", "four inputs", "both sides and the shirt", "redo", "one undo", "escape restores")
SHOULDER += ("undo in Edit Mode", "counts pins", "frames a finding")


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
@pytest.mark.parametrize("blender", blenders_to_test(), ids=lambda blender: blender.name)
@pytest.mark.parametrize(
    ("script", "steps"), [("clicks.py", CLICKS), ("shoulder.py", SHOULDER)], ids=["clicks", "shoulder"]
)
def test_in_the_window(blender, script, steps, tmp_path):
    report, window = tmp_path / "seen.json", ["--enable-event-simulate", "-p", "0", "0", "640", "480"]
    command = [*blender.command, *window, "--python", Path(__file__).with_name(script), "--", report]
    environment = os.environ | blender.environment
    run = subprocess.run(
        ["xvfb-run", "-a", "timeout", "200", *command], env=environment, capture_output=True, text=True
    )
    # Blender only prints an error in a panel's or an overlay's drawing.
    assert run.returncode == 0 and "Traceback" not in run.stdout + run.stderr, run.stdout + run.stderr
    assert json.loads(report.read_text()) == dict.fromkeys(steps, True)
