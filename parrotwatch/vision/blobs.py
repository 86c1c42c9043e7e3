"""Many small byte strings in one memory-mapped file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np


@contextmanager
def write_blobs(folder: Path, name: str) -> Iterator[Callable[[bytes], None]]:
    """Yields the function that appends one."""
    ends = [1]
    with (folder / f"{name}.bin").open("wb") as file:
        file.write(b"\0")  # an empty file cannot be mapped
        yield lambda blob: ends.append(ends[-1] + file.write(blob))
    np.save(folder / f"{name}.npy", np.array(ends, dtype=np.int64))


class Blobs:
    def __init__(self, folder: Path, name: str) -> None:
        self._data = np.memmap(folder / f"{name}.bin", np.uint8, "r")
        self._ends = np.load(folder / f"{name}.npy", mmap_mode="r")

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, row: int) -> bytes:
        return self._data[self._ends[row] : self._ends[row + 1]].tobytes()
