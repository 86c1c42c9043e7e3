"""The kind `sketch`: CAD sketches and drawings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parrotwatch.judging.items import Item, Unreadable
from parrotwatch.judging.protocols import Detector, Index
from parrotwatch.rows import Document
from parrotwatch.sketch.read.suffixes import holds_sketch
from parrotwatch.storage.layout import Layout

if TYPE_CHECKING:
    from parrotwatch.settings.params import Thresholds
    from parrotwatch.sketch.items import Query


class SketchKind:
    name, corpus = "sketch", "sketches"
    corpus_archives = True

    def claims(self, path: str, head: bytes) -> bool:
        return holds_sketch(path, head)

    def adopt(self, value: object, name: str) -> Iterator[Document] | None:
        from parrotwatch.extrusions.objects import files_of

        return files_of(value, name)

    def read(self, documents: Sequence[Document]) -> Iterator[Item[Query] | Unreadable]:
        from parrotwatch.sketch.items import read_items

        return read_items(documents)

    def rate(self, thresholds: Thresholds) -> float:
        return thresholds.false_alarm_rate

    def open(self, folder: Path, layout: Layout) -> Index[Query]:
        from parrotwatch.sketch.build import rebuild_index
        from parrotwatch.sketch.index import SketchIndex
        from parrotwatch.storage.migrations import current_index

        return SketchIndex(current_index(folder, layout, rebuild_index))

    def open_mae(self, folder: Path) -> Detector[Query]:
        from parrotwatch.sketch.autoencoder import SketchMae

        return SketchMae(folder)

    def example(self) -> Document:
        from parrotwatch.sketch.read.jsonl import write_line
        from parrotwatch.sketch.sample import sample_sketches

        return Document("example.jsonl", write_line(next(sample_sketches(1, -1))))
