import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tools.blender import blenders_to_test


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
@pytest.mark.parametrize("blender", blenders_to_test(), ids=lambda blender: blender.name)
def test_a_click_in_the_window(blender, tmp_path):
    script, report = Path(__file__).with_name("clicks.py"), tmp_path / "seen.json"
    command = [
        *blender.command,
        "--enable-event-simulate",
        "-p",
        "0",
        "0",
        "640",
        "480",
        "--python",
        script,
        "--",
        report,
    ]
    subprocess.run(["xvfb-run", "-a", "timeout", "200", *command], env=os.environ | blender.environment, check=True)
    steps = ("shows progress", "escape cancels", "returns at once", "skins", "previews", "one undo")
    steps += ("undo meanwhile", "a late cancel", "another file meanwhile", "the next click")
    assert json.loads(report.read_text()) == dict.fromkeys(steps, True)
