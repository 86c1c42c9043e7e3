"""Numba compilation, cached on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numpy.typing import NDArray

from parrotwatch.runtime.stamps import code_cache, source_stamp

Array = NDArray[Any]

# No kernel is passed as a value, which is all that the C wrapper serves; it costs a twentieth of the compiling.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def jit[Kernel: Callable[..., Any]](function: Kernel, fastmath: bool = False) -> Kernel:
    # Numba checks only a kernel's own file, and would keep stale code for the kernels that it calls. So each stamp has
    # a folder, and one that can be written to: Numba would otherwise fall back on a folder with no stamp.
    source, chosen = Path(function.__code__.co_filename), numba.config.CACHE_DIR
    folder = code_cache(source.parent, chosen)
    numba.config.CACHE_DIR = str(folder / source_stamp(source)) if folder else chosen
    try:
        kernel = numba.njit(function, cache=bool(folder), fastmath=fastmath, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Kernel, kernel)


def vectorised[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """For inner loops on finite numbers, whose arithmetic may be reordered to fill the vector registers."""
    return jit(function, fastmath=True)
