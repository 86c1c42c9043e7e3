"""The kind `solid`: whole 3D models."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parrotwatch.judging.items import Finding, Item, Unreadable
from parrotwatch.judging.protocols import Detector, Index
from parrotwatch.rows import Document
from parrotwatch.solid.read.suffixes import holds_solid
from parrotwatch.storage.layout import Layout

if TYPE_CHECKING:
    from parrotwatch.settings.params import Thresholds
    from parrotwatch.solid.read.formats import Solid


class SolidKind:
    name, corpus = "solid", "solids"
    corpus_archives = True

    def claims(self, path: str, head: bytes) -> bool:
        return holds_solid(path, head)

    def adopt(self, value: object, name: str) -> Iterator[Document] | None:
        from parrotwatch.extrusions.objects import files_of
        from parrotwatch.solid.read.objects import mesh_file

        mesh = mesh_file(value, name)
        return files_of(value, name) if mesh is None else iter([mesh])

    def read(self, documents: Sequence[Document]) -> Iterator[Item[Solid] | Unreadable]:
        from parrotwatch.solid.read.formats import read_documents

        return read_documents(documents)

    def rate(self, thresholds: Thresholds) -> float:
        return thresholds.solid_false_alarm_rate

    def open(self, folder: Path, layout: Layout) -> Index[Solid]:
        from parrotwatch.solid.index import SolidIndex

        return SolidIndex(folder)

    def open_mae(self, folder: Path) -> Detector[Solid]:
        return _NoMae()

    def example(self) -> Document:
        from parrotwatch.solid.sample import sample_part

        return Document("example.json", json.dumps(sample_part(-1, 0)).encode())


class _NoMae:
    """So that one solid among a batch of pictures costs its own row."""

    def find(self, items: Sequence[Item[Solid]], top: int) -> list[Finding]:
        return [Finding("weak", "no MAE is trained on solids", doubt="use the detector `match`") for _ in items]
