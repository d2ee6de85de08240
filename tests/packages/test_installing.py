"""The extension and the pip package, installed outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools.blender import blenders_to_test
from tools.environment import ROOT
from tools.native import VERSION, this_platform

EXTENSION = ROOT / f"dist/autoskin-{VERSION}-{this_platform().name}.zip"
SCRIPT = ("-b", "--python-exit-code", "1", "--python", Path(__file__).with_name("lifecycle.py"), "--")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
each_blender = pytest.mark.parametrize("blender", blenders_to_test(), ids=lambda blender: blender.name)


def run(*command, **environment):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def folders_in(root):
    """The environment of a Blender that keeps all that it writes in `root`."""
    names = {"BLENDER_USER_RESOURCES": "profile", "TMPDIR": "temporary", "HOME": "home"}
    for name in names.values():
        (root / name).mkdir(parents=True)
    roots = os.environ.get("BLENDER_ROOTS", str(Path.home() / ".cache/blender-roots"))
    return {variable: str(root / name) for variable, name in names.items()} | {"BLENDER_ROOTS": roots}


@each_blender
def test_enabling_disabling_upgrading_and_removing_leave_nothing(blender, tmp_path):
    upgrade, root = tmp_path / "upgrade.zip", tmp_path / "user"
    with zipfile.ZipFile(EXTENSION) as old, zipfile.ZipFile(upgrade, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, content.replace(b'\nversion = "', b'\nversion = "9') if "manifest" in name else content)
        new.writestr("upgraded.py", "")
    run(*blender.command, *SCRIPT, "cycle", EXTENSION, upgrade, **folders_in(root))
    left = [path.relative_to(root) for path in root.rglob("*")]
    assert [path for path in left if "autoskin" in str(path) or "onnx" in str(path).lower()] == []


@each_blender
def test_a_read_only_folder_with_spaces_and_other_alphabets(blender, tmp_path):
    environment = folders_in(tmp_path / "мой 工作 föl der")
    run(*blender.command, "-c", "extension", "install-file", "-r", "user_default", "-e", EXTENSION, **environment)
    profile = Path(environment["BLENDER_USER_RESOURCES"])
    files = set(profile.rglob("*"))
    run("chmod", "-R", "a-w", profile)
    try:
        obeying = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()  # root ignores modes
        run(*obeying, *blender.command, *SCRIPT, "use", **environment)
        assert set(profile.rglob("*")) == files
    finally:
        run("chmod", "-R", "u+w", profile)


def test_the_core_installs_with_pip_from_git_and_skins_arrays(tmp_path):
    """pip builds the wheel from the last commit, and installs that."""
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{ROOT.as_uri()}")
    run(*pip, "install", "--target", tmp_path / "site", *tmp_path.glob("autoskin-*.whl"))
    example = (ROOT / "docs/scripting.md").read_text().partition("## Without Blender")[2].split("```python")[1]
    script = f"import sys; sys.path.insert(0, {str(tmp_path / 'site')!r})\n{example.partition('```')[0]}"
    check = "\nprint(table[0, 0], table[-1, 1], 'bpy' in sys.modules)"
    first, last, needs_blender = run(sys.executable, "-I", "-S", "-c", script + check).split()
    assert (float(first) > 0.9, float(last) > 0.9, needs_blender) == (True, True, "False")
