import shutil

import pytest

from parrotwatch.artists.sample import write_sample


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder, works=5, seed=0)
    return folder


@pytest.fixture
def root(tmp_path, sample):
    """A workspace with its own copy of the sample."""
    return shutil.copytree(sample, tmp_path / "workspace")
