import numpy as np

from parrotwatch.sketch.batch import tabulate
from parrotwatch.sketch.match.assign import placed
from parrotwatch.sketch.match.descriptor import describe_all, describe_poses
from parrotwatch.sketch.match.entries import Entries
from parrotwatch.sketch.sample import sample_sketches


def test_the_candidates_are_the_nearest_over_all_poses_of_the_query():
    shapes = Entries.of(tabulate(list(sample_sketches(400, 5)))).shapes
    corpus = describe_all(*shapes.marked.gather(np.arange(len(shapes.numbers)))[0])
    for entry in range(24):
        query = placed(shapes.shape(entry), entry % 8, 1.0, 0.0, 0.0)
        distances = np.square(corpus - describe_poses(query)[:, None]).sum(2).min(0)
        found = shapes.retrieve(query, 0)
        assert found[0] == entry and len(set(found)) == shapes.candidates
        np.testing.assert_allclose(distances[found], np.sort(distances)[: len(found)], atol=1e-4)
