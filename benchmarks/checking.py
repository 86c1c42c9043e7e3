"""A warm `check` at the paper's scale, and whether its shortlist loses what matching every shape would find."""

from unittest.mock import patch

import numpy as np

from benchmarks import corpora, scale
from benchmarks.measure import Row
from parrotwatch import Workspace
from parrotwatch.rows import Document
from parrotwatch.settings.sketches import Vary
from parrotwatch.sketch.batch import curves_in
from parrotwatch.sketch.match.search import Shapes
from parrotwatch.sketch.read.jsonl import write_line
from parrotwatch.sketch.record import make_sketch
from parrotwatch.sketch.study.variants import curves_of, vary_table

QUERIES = 200


def every_shape(shapes, marked, spare, searches):
    return np.arange(len(shapes.numbers))


def queries():
    """A fifth each: copies, mod1 and mod2 of corpus sketches, unseen synthetic ones, and real ones."""
    share = QUERIES // 5
    variants = vary_table(Vary(seed=71), corpora.synthetic(share, 1000))
    unseen = corpora.real(corpora.DEEPCAD) if corpora.DEEPCAD.exists() else corpora.synthetic(2 * share, 12)
    batches = [curves_of(variants, subset) for subset in ("train", "mod1", "mod2")]
    batches += [
        curves_in(corpora.synthetic(share, 71)),
        curves_in(unseen.filter(unseen["count"].to_numpy() >= 6)[-share:]),
    ]
    sketches = [make_sketch("query", None, list(each.item(i))) for each in batches for i in range(each.n)]
    return [Document("query.jsonl", write_line(each)) for each in sketches]


def rows():
    asked, latencies = queries(), []
    for size in (scale.PAPER // 10, scale.PAPER):
        scale.reproduce(scale.workspace(size), "index")
        workspace = Workspace(scale.workspace(size))
        latencies.append(scale.latency(workspace, asked))
    answers = workspace.check(asked)
    with patch.object(Shapes, "retrieve", every_shape):
        truths = workspace.check(asked)
    same = np.mean([a["verdict"] == b["verdict"] for a, b in zip(answers, truths, strict=True)])
    inputs, recall = f"{scale.PAPER:,} synthetic sketches", f"{same:.1%} the verdicts of matching every shape"
    yield Row("`check`, one query", inputs, "a tenth of the corpus", *latencies[::-1], 0.5, recall, same >= 0.99, 1)
