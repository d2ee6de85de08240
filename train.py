"""Sets up what training needs, then trains. `python train.py --help` lists the options."""

import sys

from tools.environment import PYTHON, ROOT, install, run
from tools.native import install_core

if __name__ == "__main__":
    install("train")
    install_core()
    run(PYTHON, "-m", "training", *sys.argv[1:], PYTHONPATH=str(ROOT))
