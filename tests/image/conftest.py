import numpy as np
import pytest

from parrotwatch.artists.painters import SUBJECTS, Painter


@pytest.fixture(scope="session")
def paintings():
    rng = np.random.default_rng(0)
    return [Painter.invent(rng).paint(SUBJECTS[number % len(SUBJECTS)], rng) for number in range(36)]
