"""Runs the kernels on generated meshes under GCC's sanitisers: python -m tools.sanitise COUNT"""

import subprocess
import sys

from .environment import BUILD, PYTHON, ROOT, install, run
from .native import install_core

SANITISERS = {"address,undefined": "libasan.so", "thread": "libtsan.so"}


def sanitise(kinds: str, count: int) -> None:
    folder, sources = BUILD / "sanitised" / kinds, sorted((ROOT / "native").iterdir())
    library = folder / "autoskin_native/kernels.bin"
    if not library.exists() or any(source.stat().st_mtime > library.stat().st_mtime for source in sources):
        library.parent.mkdir(parents=True, exist_ok=True)
        library.with_name("__init__.py").touch()
        # One translation unit compiles the standard headers once, and the helpers' names do not clash.
        (folder / "all.cpp").write_text("".join(f'#include "{path}"\n' for path in sources if path.suffix == ".cpp"))
        checks = [f"-fsanitize={kinds}", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]
        run(
            "g++",
            "-std=c++17",
            "-O1",
            "-g1",
            "-shared",
            "-fPIC",
            "-Wno-psabi",
            *checks,
            folder / "all.cpp",
            "-o",
            library,
        )
    runtimes = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in (SANITISERS[kinds], "libstdc++.so")
    ]
    # Only Python is to load them. The thread sanitiser needs a fixed address layout.
    command = ["setarch", "--addr-no-randomize", "env", f"LD_PRELOAD={' '.join(runtimes)}"]
    run(
        *command,
        *(PYTHON, ROOT / "tests/fuzz.py", str(count)),
        PYTHONPATH=f"{folder}:{ROOT}",
        ASAN_OPTIONS="detect_leaks=0",  # Python frees little at exit
        TSAN_OPTIONS="halt_on_error=1",
        OPENBLAS_NUM_THREADS="1",
    )


if __name__ == "__main__":
    install("train")
    install_core()
    for chosen in sys.argv[2:] or SANITISERS:
        sanitise(chosen, int(sys.argv[1]))
