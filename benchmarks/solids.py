"""A warm `check` of solids against a KD-tree Chamfer search, and against a corpus ten times as large."""

import time

import numpy as np
import orjson
import pyarrow as pa

from benchmarks.measure import Row
from benchmarks.solid_data import SCRATCH, indexed, text2cad, write_lines
from parrotwatch.judging.calibration import Calibration
from parrotwatch.judging.items import Item
from parrotwatch.rows import Document
from parrotwatch.runtime.threads import one_blas_thread
from parrotwatch.settings.solids import IndexSolids
from parrotwatch.solid.index import read_shapes
from parrotwatch.solid.match.detector import Matcher
from parrotwatch.solid.match.gallery import Gallery
from parrotwatch.solid.match.shape import mesh_of
from parrotwatch.solid.read.formats import read_documents
from parrotwatch.solid.study.chamfer import Chamfer
from parrotwatch.storage.files import read_table

QUERIES, PEER_QUERIES = 400, 40


def processor_time(call):
    """Other work on the machine does not inflate it. Nor do BLAS's idle threads, on either side."""
    started = time.process_time()
    with one_blas_thread():
        result = call()
    return time.process_time() - started, result


def searching(shapes, meshes):
    names = pa.array(map(str, range(len(shapes))))
    members = pa.table({"id": names, "path": names, "shape": range(len(shapes))})
    matcher = Matcher(Gallery(shapes), members, IndexSolids(), Calibration([]))
    return processor_time(lambda: [matcher.finding(mesh, 3) for mesh in meshes])[0]


def rows(workspace=None):
    fitted, reported = text2cad()
    if workspace is None:
        write_lines(SCRATCH / "text2cad.jsonl", fitted + reported)
        workspace = indexed("speed", SCRATCH / "text2cad.jsonl")
    asked = [Document("query.json", orjson.dumps(model)) for model in reported[:: len(reported) // QUERIES][:QUERIES]]
    asked = [query for query in asked if isinstance(next(read_documents([query])), Item)]
    workspace.check(asked[:20])
    ours, answers = processor_time(lambda: workspace.check(asked))

    folder = workspace.layout.outputs / "solid_index"
    shapes = read_shapes(folder)
    gallery, meshes = Gallery(shapes), [item.value.mesh for item in read_documents(asked)]
    chamfer = Chamfer((mesh_of(gallery.shape(row)) for row in range(len(shapes))), 1000, 100)
    peer, nearest = processor_time(lambda: [chamfer.nearest(mesh) for mesh in meshes[:PEER_QUERIES]])
    pairs = zip(answers, nearest, strict=False)
    members = read_table(folder / "members.parquet").to_pydict()
    shape_of = dict(zip(members["id"], members["shape"], strict=True))
    same = np.mean(
        [shape_of[row["matches"][0]["id"]] == shape for row, (_, shape) in pairs if row["verdict"] == "copy"]
    )
    inputs, name = f"{len(asked)} queries, {len(shapes):,} solids", "KD-tree Chamfer, shortlist of 100"
    agreement = f"{same:.0%} of copies get the same source"
    theirs = peer * len(asked) / PEER_QUERIES
    yield Row("`check` of solids", inputs, name, ours, theirs, 2, agreement, same > 0.5, len(asked))
    small, large = (searching(pa.concat_tables([shapes] * times), meshes[:100]) for times in (1, 10))
    inputs = f"100 queries, {10 * len(shapes):,} solids"
    yield Row("Searching solids", inputs, "a tenth of them", large, small, 0.1, "", True, 100)
