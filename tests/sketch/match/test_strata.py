import numpy as np

from parrotwatch.sketch import record
from parrotwatch.sketch.match.strata import rare_bands
from parrotwatch.sketch.sample import sample_sketches
from tests.driving import write_sketches
from tests.sketch.building import indexed
from tests.sketch.corpora import upload


def bracket(rng, id):
    """An L, which has three free numbers."""
    height, foot, stem = rng.uniform(0.5, 0.9), rng.uniform(0.15, 0.4), rng.uniform(0.2, 0.6)
    corners = [(0, 0), (1, 0), (1, foot), (stem, foot), (stem, height), (0, height)]
    return record.make_sketch(id, None, [record.line(corners[i - 1], corners[i]) for i in range(6)])


def test_only_a_rare_band_with_enough_shapes_is_calibrated_apart():
    assert not rare_bands(np.repeat([2, 5, 12], [400, 99, 600]))
    (within,) = rare_bands(np.repeat([2, 5, 12], [400, 100, 600])).values()
    assert np.flatnonzero(within).tolist() == list(range(400, 500))


def test_the_rate_holds_for_plain_sketches_in_a_corpus_of_intricate_ones(tmp_path):
    rng = np.random.default_rng(0)
    corpus = [*sample_sketches(1000, 3), *(bracket(rng, f"bracket-{number}") for number in range(130))]
    workspace = indexed(tmp_path, write_sketches(tmp_path / "corpus.jsonl", corpus))
    rows = workspace.check(upload([bracket(rng, "new").curves for _ in range(300)]))
    judged = [row["verdict"] == "edit" for row in rows if row["verdict"] in ("edit", "novel")]
    assert len(judged) > 200 and np.mean(judged) < 0.1
    assert workspace.check(upload([corpus[-1].curves]))[0]["verdict"] == "copy"
