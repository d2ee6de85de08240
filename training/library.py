"""Finds the characters in a folder, and has Blender turn a studio's own files into records."""

import hashlib
from pathlib import Path

from torch import distributed

from autoskin_addon.blender.cli.suffixes import READABLE
from autoskin_addon.core.errors import AutoSkinError
from tools.blender import find_blender
from tools.environment import ROOT


def find_records(folder: Path, cache: Path) -> list[Path]:
    files = sorted(
        path for path in folder.rglob("*") if path.is_file() and cache.resolve() not in path.resolve().parents
    )
    imports = {
        path: cache / "records" / hashlib.sha256(path.read_bytes()).hexdigest()[:12] / path.stem
        for path in files
        if path.suffix.lower() in READABLE
    }
    if not distributed.is_initialized() or distributed.get_rank() == 0:
        pending = [item.absolute() for pair in imports.items() if not pair[1].exists() for item in pair]
        if pending:
            find_blender().run_script(ROOT / "tools/export_records.py", *pending)
    if distributed.is_initialized():
        distributed.barrier()
    records = [path for path in files if path.suffix == ".npz"]
    records += [record for exported in imports.values() for record in sorted(exported.glob("*.npz"))]
    if not records:
        raise AutoSkinError(f'"{folder}" holds no skinned character.')
    return records
