"""The extension and the pip package, installed outside the checkout."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools.blender import blenders_to_test
from tools.environment import ROOT
from tools.native import VERSION, kernels_version, this_platform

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


def write_upgrade(path):
    """The same version of the extension, with a new module, and kernels whose hash sorts before the old one's."""
    versions = kernels_version().encode(), f"{VERSION}+0".encode()

    def copy(source, destination, extra):
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w") as new:
            for name in old.namelist():
                content = old.read(name)
                if name.startswith("wheels/autoskin_native"):
                    content = copy(io.BytesIO(content), io.BytesIO(), "autoskin_native/upgraded.py").getvalue()
                elif name.endswith((".toml", "METADATA", "RECORD")):
                    content = content.replace(*versions)
                new.writestr(name.encode().replace(*versions).decode(), content)
            new.writestr(extra, "")
        return destination

    copy(EXTENSION, path, "upgraded.py")


@each_blender
def test_a_small_zip_skins_in_the_blender_that_it_is_for(blender, tmp_path):
    environment = folders_in(tmp_path)
    banner = run(*blender.command, "-b", "--python-expr", "import sys; print('python%d.%d' % sys.version_info[:2])")
    (python,) = (line for line in banner.splitlines() if line.startswith("python3"))
    small = EXTENSION.with_stem(f"{EXTENSION.stem}-{python}")
    run(*blender.command, "-c", "extension", "install-file", "-r", "user_default", "-e", small, **environment)
    run(*blender.command, *SCRIPT, "use", **environment)


@each_blender
def test_enabling_disabling_upgrading_and_removing_leave_nothing(blender, tmp_path):
    upgrade, root = tmp_path / "upgrade.zip", tmp_path / "user"
    write_upgrade(upgrade)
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


def test_the_core_installs_with_pip_and_skins_arrays(tmp_path):
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("autoskin-*.whl")
    models = {f"autoskin/models/{path.name}" for path in (ROOT / "autoskin_addon/models").iterdir()}
    assert models <= set(zipfile.ZipFile(wheel).namelist())
    run(*pip, "install", "--target", tmp_path / "site", wheel)
    example = (ROOT / "docs/scripting.md").read_text().partition("## Without Blender")[2].split("```python")[1]
    script = f"import sys; sys.path.insert(0, {str(tmp_path / 'site')!r})\n{example.partition('```')[0]}"
    check = "\nprint(table[0, 0], table[-1, 1], 'bpy' in sys.modules)"
    first, last, needs_blender = run(sys.executable, "-I", "-S", "-c", script + check).split()
    assert (float(first) > 0.9, float(last) > 0.9, needs_blender) == (True, True, "False")
