"""On a first run, a second process compiles the kernels that indexing needs last while the stages compile the first."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parrotwatch.runtime.executor import cores
from parrotwatch.runtime.stamps import code_cache, source_stamp


def late_kernels() -> dict[Any, tuple[Any, ...]]:
    """With the types of their arguments."""
    import numba

    from parrotwatch.sketch.match.coincide.landmarks import all_landmarks
    from parrotwatch.sketch.match.coincide.quads import asked_quads, stored_quads
    from parrotwatch.sketch.match.copies import superimposed
    from parrotwatch.sketch.match.evidence import examine
    from parrotwatch.sketch.match.outline import same_outline

    rows, numbers = numba.float32[:, ::1], numba.int64[::1]
    return {
        examine: (rows, rows, numbers, numbers),
        all_landmarks: (rows, numbers),
        stored_quads: (rows, numbers),
        superimposed: (rows, rows),
        same_outline: (rows, rows),
        asked_quads: (rows,),
    }


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Once for each version of the kernels. The stages find them in Numba's cache, or else compile them as ever."""
    source = Path(__file__)
    folder = code_cache(source.parent, os.environ.get("NUMBA_CACHE_DIR", ""))
    if cores() == 1 or not folder or (tried := folder / f"{source_stamp(source)}.ahead").exists():
        yield
        return
    tried.touch()
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    for kernel, types in late_kernels().items():
        kernel.compile(types)
