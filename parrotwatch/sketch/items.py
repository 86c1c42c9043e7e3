"""Files as the items that `check` judges."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from parrotwatch.judging.items import Item, Unreadable
from parrotwatch.rows import Document
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.batch import curves_in, tabulate
from parrotwatch.sketch.ragged import Ragged
from parrotwatch.sketch.read.formats import read_document
from parrotwatch.sketch.record import CURVE_WIDTH, Reject, Sketch

_AT_ONCE = 512


class Query(NamedTuple):
    curves: Array
    shape: Array
    twin: int
    drawn: int  # curves besides construction


def read_items(documents: Sequence[Document]) -> Iterator[Item[Query] | Unreadable]:
    found = ((document, each) for document in documents for each in read_document(document))
    for chunk in batched(found, _AT_ONCE, strict=False):
        table = tabulate([each for _, each in chunk])
        curves, shapes = curves_in(table), curves_in(table, "shape")
        rows = table.select(["id", "content", "group", "reason", "line", "count", "twin"]).to_pylist()
        for number, ((document, read), row) in enumerate(zip(chunk, rows, strict=True)):
            if row["reason"] is not None:
                foreign = isinstance(read, Reject) and read.foreign
                yield Unreadable(document.path, row["reason"], row["id"], row["line"], foreign)
                continue
            query = Query(curves.item(number), shapes.item(number), row["twin"], row["count"])
            content = None if row["id"] == document.path else row["content"]
            note = read.skipped if isinstance(read, Sketch) else ""
            yield Item(row["id"], document, query, content, row["group"], row["line"], note)


def curves_of(items: Sequence[Item[Query]]) -> Ragged:
    return Ragged.of([item.value.curves for item in items], CURVE_WIDTH)
