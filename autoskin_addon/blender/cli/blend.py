"""Checks that a .blend was written to its end. Blender reports success when a compressed one runs out of room."""

import struct
from pathlib import Path

import numpy as np

ZSTANDARD, SEEK_TABLE_END, LAST_BLOCK = b"\x28\xb5\x2f\xfd", b"\xb1\xea\x92\x8f", b"ENDB"
TAIL = 32  # bytes: the longest header of a block
SEEK_TABLE_HEADER, SEEK_TABLE_FOOTER = 8, 9  # bytes


def is_whole(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        compressed = file.read(len(ZSTANDARD)) == ZSTANDARD
        file.seek(max(size - TAIL, 0))
        tail = file.read()
        if not compressed:
            return LAST_BLOCK in tail
        if not tail.endswith(SEEK_TABLE_END):
            return False
        # The table has each frame's compressed and plain size, and the frames must add up to the file.
        table_size = 8 * struct.unpack("<I", tail[-SEEK_TABLE_FOOTER:][:4])[0]
        file.seek(max(size - SEEK_TABLE_FOOTER - table_size, 0))
        frames = np.frombuffer(file.read(table_size), "<u4")[::2]
    return int(frames.sum(dtype=np.int64)) + SEEK_TABLE_HEADER + table_size + SEEK_TABLE_FOOTER == size
