"""What each of our programs does first. Importing the library changes no such setting."""

import atexit
import gc
import os
import sys


def postpone_garbage_collection() -> None:
    """Searching what torch or Numba imports for cycles, as it loads and again at exit, takes up to a second."""
    gc.set_threshold(20_000)
    atexit.register(_leave_garbage)


def _leave_garbage() -> None:
    gc.freeze()
    if "triton" in sys.modules:  # timm imports it, and as the process ends it would list its objects as leaked
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
