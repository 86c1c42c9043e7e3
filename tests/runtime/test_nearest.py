import numpy as np
import pytest

from parrotwatch.runtime.nearest import Nearest, Probed, search


@pytest.mark.parametrize(("lists", "dtype"), [(1, np.float32), (12, np.int8)])
def test_probing_every_list_equals_an_exhaustive_search(tmp_path, lists, dtype):
    rng = np.random.default_rng(0)
    vectors, queries = rng.integers(-99, 99, (500, 10)).astype(dtype), rng.normal(0, 40, (20, 10))
    Nearest.build(vectors[:400], lists).save(tmp_path, "some")
    files = [Probed(Nearest.load(tmp_path, "some"), lists), Probed(Nearest.build(vectors[400:], 1), 1, 400)]
    distances, labels = search(files, queries, 7)
    truth = np.square(vectors - queries[:, None]).sum(2)
    np.testing.assert_array_equal(labels, np.argsort(truth, axis=1)[:, :7])
    np.testing.assert_allclose(distances, np.sort(truth, axis=1)[:, :7], rtol=1e-5)


def test_places_beyond_the_vectors_or_the_bound_stay_empty():
    nearest = Nearest.build(np.array([[0], [3]], np.float32), 1, np.array([7, 8]))
    assert search([Probed(nearest, 1)], np.zeros((1, 1)), 3)[1].tolist() == [[7, 8, -1]]
    assert search([Probed(nearest, 1)], np.zeros((1, 1)), 3, within=4)[1].tolist() == [[7, -1, -1]]
