import psutil

from parrotwatch.sketch.match import ahead
from parrotwatch.sketch.sample import sample_sketches
from tests.driving import write_sketches
from tests.sketch.building import indexed


def test_the_kernels_compiled_ahead_are_those_that_indexing_calls(tmp_path):
    indexed(tmp_path, write_sketches(tmp_path / "corpus.jsonl", sample_sketches(30, 1)))
    for kernel, types in ahead.late_kernels().items():
        assert types in kernel.signatures, kernel


def test_the_second_process_starts_once_and_ends_with_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(ahead, "cores", lambda: 2)
    before = set(psutil.Process().children())
    for expected in (1, 0):
        with ahead.compiling_ahead():
            assert len(set(psutil.Process().children()) - before) == expected
        assert set(psutil.Process().children()) <= before
