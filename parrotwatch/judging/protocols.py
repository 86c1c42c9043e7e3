"""What a kind of item provides. Nothing above the kinds knows more about them than this."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from parrotwatch.judging.items import ExactHash, Finding, Item, Picture, Unreadable
from parrotwatch.rows import Document
from parrotwatch.storage.layout import Layout

if TYPE_CHECKING:
    from parrotwatch.judging.neighbours import Neighbourhood
    from parrotwatch.settings.params import Thresholds


class Detector[Value](Protocol):
    def find(self, items: Sequence[Item[Value]], top: int) -> list[Finding]:
        """A finding per item, with up to `top` matches or more. None depends on the other items."""


class Index[Value](Protocol):
    """A published corpus. Its folder also holds index.json, samples.parquet, rejects.parquet and neighbours.parquet."""

    synthetic: bool

    def detector(self, name: str) -> Detector[Value]:
        """`match` or `hash`."""

    def exact_hashes(self, items: Sequence[Item[Value]]) -> list[ExactHash]:
        """One per item, or none at all for a kind that has no such hash."""

    def neighbourhoods(self, ids: Sequence[str]) -> list[Neighbourhood]:
        """Asks the index about these items of its own."""

    def picture(self, id: str) -> bytes:
        """A corpus item, as PNG or JPEG."""

    def evidence(self, item: Item[Value], finding: Finding) -> list[Picture]:
        """The output, then its sources and overlays."""


class Kind[Value](Protocol):
    """Its module imports nothing heavy until a method is called."""

    name: str  # `sketch`; its index is the output `sketch_index`
    corpus: str  # `sketches`: its key under `inputs`, and its name in the tables' `corpus` column
    corpus_archives: bool  # whether its corpus may hold archives; queries always may

    def claims(self, path: str, head: bytes) -> bool:
        """By a file's name and its first `rows.HEAD_BYTES`."""

    def adopt(self, value: object, name: str) -> Iterator[Document] | None:
        """An object in memory as files named `name` and an ending, one per item of a batch; None for other types."""

    def read(self, documents: Sequence[Document]) -> Iterator[Item[Value] | Unreadable]:
        """In order, at least one per document, and without holding them all in memory."""

    def rate(self, thresholds: Thresholds) -> float:
        """Its false-alarm rate."""

    def open(self, folder: Path, layout: Layout) -> Index[Value]: ...

    def open_mae(self, folder: Path) -> Detector[Value]:
        """The detector that answers from a trained MAE's weights alone."""

    def example(self) -> Document:
        """Any item, with which to load the models before the first request."""
