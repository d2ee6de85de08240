"""Builds and installs the extension, then skins and poses a sample character: out/sample.blend and out/sample.png."""

from build import build_extension
from tools.blender import find_blender
from tools.environment import ROOT
from tools.native import this_platform

if __name__ == "__main__":
    blender, extension = find_blender(), build_extension(this_platform())
    blender.install(extension)
    blender.run_script(ROOT / "sample/showcase.py", ROOT / "out")
    print(f"The extension is {extension}. The sample is in {ROOT / 'out'}.")
