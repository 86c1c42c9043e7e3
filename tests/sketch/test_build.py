import numpy as np
import pytest

from parrotwatch.sketch import build
from parrotwatch.sketch.record import make_sketch
from parrotwatch.sketch.sample import sample_sketches
from parrotwatch.storage.segments import Sizes, segments_in
from tests.driving import write_sketches
from tests.image.stages import contents
from tests.sketch.building import indexed
from tests.sketch.corpora import upload
from tests.sketch.sheets import in_frame, turned

PARTS = list(sample_sketches(330, 3))
FRAMED = [
    make_sketch(f"sheet-{n}", None, list(in_frame(each.curves, np.random.default_rng(n))))
    for n, each in enumerate(PARTS[300:310])
]
CORPUS = [*FRAMED[:5], *PARTS[:300], *FRAMED[5:]]


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(build, "SIZES", Sizes(small=20, most=110))


def outcomes(workspace, curves):
    """Without the faint matches, whose ties fall by the order of the index."""
    rows = workspace.check(upload(curves))
    return [(row["verdict"], row["score"], row["p_value"], row["flagged"] and row["matches"][0]["id"]) for row in rows]


def segments(root):
    return list(map(contents, segments_in(root / "outputs" / "sketch_index")))


def test_several_segments_answer_as_one_does(tmp_path, request):
    corpus = write_sketches(tmp_path / "corpus.jsonl", CORPUS)
    asked = [turned(each.curves, 0.4) for each in PARTS[::15]] + [each.curves for each in PARTS[300:]]
    asked += [in_frame(each.curves, np.random.default_rng(0)) for each in PARTS[::50]]
    asked += [each.curves[1:] for each in PARTS[::15]]
    whole = outcomes(indexed(tmp_path / "one", corpus), asked)
    request.getfixturevalue("small_segments")
    assert outcomes(indexed(tmp_path / "three", corpus), asked) == whole
    assert len(segments(tmp_path / "three")) == 3 and {"copy", "edit", "novel"} <= {each[0] for each in whole}


def test_an_addition_keeps_the_segments_and_the_calibration_until_the_corpus_has_grown(tmp_path, small_segments):
    corpus, new = write_sketches(tmp_path / "corpus.jsonl", CORPUS), PARTS[310:]
    (before,) = indexed(tmp_path, corpus).check(upload([PARTS[-1].curves]))
    kept = segments(tmp_path)
    twin = make_sketch("twin", None, list(PARTS[7].curves))
    workspace = indexed(tmp_path, write_sketches(corpus, [twin, new[0], *CORPUS]))
    assert segments(tmp_path)[:-1] == kept
    added, innocent = workspace.check(upload([new[0].curves, PARTS[-1].curves]))
    assert (added["verdict"], added["matches"][0]["id"]) == ("copy", new[0].id)
    assert innocent["p_value"] == pytest.approx(min(before["p_value"] * 312 / 310, 1), rel=1e-3)
    assert {"twin", PARTS[7].id} <= {row["id"] for row in workspace.duplicates()}

    grown = indexed(tmp_path, write_sketches(corpus, [*new[:9], *CORPUS]))
    asked = [each.curves for each in new]
    assert segments(tmp_path)[:-1] == kept
    assert outcomes(grown, asked) == outcomes(indexed(tmp_path / "fresh", corpus), asked)


def test_a_removal_rewrites_its_segment_alone(tmp_path, small_segments):
    indexed(tmp_path, corpus := write_sketches(tmp_path / "corpus.jsonl", CORPUS))
    before = segments(tmp_path)
    workspace = indexed(tmp_path, write_sketches(corpus, [each for each in CORPUS if each is not PARTS[150]]))
    assert [each in segments(tmp_path) for each in before] == [True, False, True]
    assert [row["verdict"] == "copy" for row in workspace.check(upload([PARTS[150].curves, PARTS[151].curves]))] == [
        False,
        True,
    ]
