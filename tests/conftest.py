import os
from pathlib import Path

import pytest

# Tests run two at a time on as many cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is never committed."""
    folder = Path(os.environ.get("PARROTWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set PARROTWATCH_DATA")
    return folder.resolve()
