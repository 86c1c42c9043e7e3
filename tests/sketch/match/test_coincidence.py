import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from parrotwatch.sketch.match.coincide.ink import count_numbers, lying_on, spanning_gaps
from parrotwatch.sketch.match.coincide.landmarks import END, ROLE, SPACING, landmarks_of, nearest
from parrotwatch.sketch.match.coincide.table import Table, Tables
from parrotwatch.sketch.match.marks import MARKED_WIDTH, as_curves
from parrotwatch.sketch.match.views import map_between, mapped, similarity, view_of
from parrotwatch.sketch.ragged import Ragged
from parrotwatch.sketch.sample import sample_sketches
from tests.sketch.corpora import transformed
from tests.sketch.designs import bracket, hole_grid
from tests.sketch.sheets import drawn


def test_a_view_maps_back_onto_the_curves_that_it_was_taken_from():
    rng = np.random.default_rng(0)
    for sketch in sample_sketches(40, 3):
        curves = drawn(transformed(sketch.curves, rng, rng.uniform(0, 7))) * [1, 1, *[0.5] * 7]
        assert lying_on(curves, mapped(*view_of(curves)), 1e-4, 1.0).all()
        assert not lying_on(curves * [1, 1, *[0.9] * 7], mapped(*view_of(curves)), 1e-4, 1.0).all()


def test_the_map_between_curves_is_the_one_that_moved_them():
    marked = view_of(bracket(0)).marked
    for mirrored in (False, True):
        matrix = similarity(0.3 - 1.7j, 2 + 1j, mirrored)
        np.testing.assert_allclose(map_between(marked, mapped(marked, matrix)), matrix, atol=1e-5)


def test_the_nearest_landmarks_are_those_of_a_full_search():
    landmarks = landmarks_of(view_of(bracket(1, 40, 30)).marked)
    gaps = cdist(landmarks[:, :SPACING], landmarks[:, :SPACING])
    gaps[:, landmarks[:, ROLE].astype(int) & END == 0] = np.inf
    np.fill_diagonal(gaps, np.inf)
    found = np.empty(5, np.int64)
    for i in range(len(landmarks)):
        assert nearest(landmarks, i, END, found, np.empty(5)) == 5
        assert found.tolist() == np.argsort(gaps[i])[:5].tolist()


def test_scattered_points_hold_many_numbers_and_a_grid_none():
    points = np.random.default_rng(0).random((30, 2))
    np.testing.assert_allclose(
        np.sort(spanning_gaps(points)), np.sort(minimum_spanning_tree(cdist(points, points)).data)
    )
    assert count_numbers(spanning_gaps(points), 0.0) > 20
    assert count_numbers(spanning_gaps(hole_grid(0, 0)[:, 6:8].copy()), 0.0) == 0


def test_a_design_is_placed_at_any_position_scale_angle_and_mirroring():
    rng, designs = np.random.default_rng(0), [view_of(bracket(seed)).marked for seed in range(40)]
    table = Tables([Table.build(Ragged.of(some, MARKED_WIDTH, np.float32)) for some in (designs[:25], designs[25:])])
    for source, design in enumerate(designs):
        query = view_of(np.round(transformed(bracket(source), rng, rng.uniform(0, 7)), 6)).marked
        found = table.place(landmarks_of(query))
        assert list(found) == [source]
        assert lying_on(as_curves(query), mapped(design, found[source][0].matrix), 1e-3, 1.0).all()
