"""Runs another platform's zip on sample jobs, through its worker. As a script, it is that other side."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent


def compare_with_native(python):
    """Returns the name of the platform that it ran on."""
    import numpy as np

    from tools.environment import BUILD, ROOT
    from tools.native import VERSION

    with tempfile.TemporaryDirectory(dir=BUILD, suffix=" 工作") as folder:
        python.unpack(ROOT / f"dist/autoskin-{VERSION}-{python.target.name}.zip", Path(folder))
        subprocess.run([*python.command, "-I", __file__, folder], stdin=subprocess.DEVNULL, check=True)
        theirs = dict(np.load(Path(folder, "results.npz")))
    ours = sample_results()
    for name, most in (("neural", 1e-4), ("geodesic", 1e-4), ("keys", 1e-3), ("refined keys", 0.02)):
        difference = np.abs(theirs[name] - ours[name]).sum() / np.abs(ours[name]).sum()
        print(f"{name}: a relative difference of {difference:.1e}")
        assert difference < most, name
    return str(theirs["platform"])


def sample_results():
    import numpy as np
    from characters import skeleton_of
    from shapes import join, tube

    from autoskin_addon.core.character import Character, PaintedMesh
    from autoskin_addon.core.correctives.cloth.solve import solve
    from autoskin_addon.core.correctives.job import ClothJob, ClothSettings, Joints
    from autoskin_addon.core.job import Job, Settings
    from autoskin_addon.core.pipeline import skin
    from autoskin_addon.worker import Worker

    # Uneven, since rounding would break a regular mesh's ties one way on each platform.
    def uneven(mesh):
        return mesh[0] + np.random.default_rng(0).normal(0, 0.002, mesh[0].shape), mesh[1]

    arm, sleeve = uneven(tube()), uneven(tube(0.13, (0, 0, 0.3), (0, 0, 0.9), 9, 10, False))
    skeleton, worker, results = skeleton_of(), Worker(), {}
    character, count = Character(*join(arm, sleeve), skeleton), len(arm[0])
    axes = np.tile([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]], (2, 1, 1))
    joints = Joints(axes, np.tile((-np.pi, np.pi), (2, 3, 1)), np.zeros(2, bool))
    try:
        worker.submit(skin, Job(character))
        worker.stop()  # as Esc does
        for method in ("NEURAL", "GEODESIC"):
            weights = worker.call(skin, Job(character, Settings(method, device="CPU"))).weights
            results[method.lower()] = weights.dense(2)
        garment, body = Character(*sleeve, skeleton), PaintedMesh("Arm", *arm, weights[:count])
        for name, refine in (("keys", False), ("refined keys", True)):
            settings = ClothSettings(refine=refine, steps=10, device="CPU")
            job = ClothJob(garment, weights[count:], np.zeros(len(sleeve[0])), joints, None, [body], False, settings)
            results[name] = sum(np.abs(key.offsets) for key in worker.call(solve, job).keys)
    finally:
        worker.stop()
    return results


if __name__ == "__main__":
    packages = Path(sys.argv[1]).resolve()
    sys.path[:0] = str(packages), str(TESTS)
    import numpy

    numpy.savez(packages / "results.npz", platform=sysconfig.get_platform(), **sample_results())
    assert not list(Path(tempfile.gettempdir()).glob("autoskin-*"))
