"""Named arrays as files in a folder, mapped from disk."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
    for name, array in arrays.items():
        np.save(folder / f"{prefix}{name}.npy", array)


def load_arrays(folder: Path, names: Iterable[str], prefix: str = "") -> dict[str, Any]:
    # Copy-on-write maps count as writable, so Numba reuses the kernels that it compiled for built arrays.
    return {name: np.asarray(np.load(folder / f"{prefix}{name}.npy", mmap_mode="c")) for name in names}
