"""Sets up what the garment network needs, then generates its data or trains it. `--help` lists the options."""

import sys

from tools.environment import PYTHON, ROOT, install, run
from tools.native import install_core

if __name__ == "__main__":
    install("train", *(["bodies"] if "generate" in sys.argv else []))
    install_core()
    run(PYTHON, "-m", "training.garments", *sys.argv[1:], PYTHONPATH=str(ROOT), OPENBLAS_NUM_THREADS="1")
