"""The answers to a batch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from parrotwatch.judging.items import ExactHash
from parrotwatch.rows import AttributeRow, CheckRow, Picture
from parrotwatch.settings.params import Thresholds
from parrotwatch.workspace.metadata import Metadata

if TYPE_CHECKING:
    import pyarrow as pa

Evidence = Literal["none", "flagged", "all"]
SHOWN_IN_NOTEBOOKS = 20


class Question(NamedTuple):
    detector: str
    top: int
    rates: Thresholds
    evidence: Evidence

    def illustrates(self, flagged: bool) -> bool:
        return self.evidence == "all" or (self.evidence == "flagged" and flagged)


@dataclass(slots=True)
class Answer[Row: (CheckRow, AttributeRow)]:
    """A row, with what the history and the summary need besides."""

    row: Row
    key: str
    content: str  # a hash of its file
    corpus: str | None = None
    rate: float | None = None  # the false-alarm rate that it was judged at; None where none is held
    calibrated_on: int | None = None  # innocent items
    metadata: Metadata = field(default_factory=dict)
    group: str | None = None
    line: int | None = None
    sources: int = 0  # this many of its first matches were found in it
    fingerprint: str | None = None  # equal for identical items, whatever their names
    exact_hash: ExactHash | None = None
    pictures: list[Picture] = field(default_factory=list)
    draw: Callable[[], list[Picture]] | None = None  # for a flag whose pictures nobody has asked for yet

    @property
    def flagged(self) -> bool:
        return self.row["verdict"] in ("copy", "edit", "named")

    @property
    def id(self) -> str:
        return str(self.row.get("id", self.row["path"]))

    @property
    def source(self) -> str | None:
        """What a flag points to: the first match, or the artist."""
        if not self.flagged:
            return None
        first = next((match["id"] for match in self.row["matches"]), None)
        return str(self.row.get("artist", first))


class Rows[AnyRow](list[AnyRow]):
    """A list of dicts, with their `summary`."""

    def __init__(self, rows: list[AnyRow], summary: dict[str, Any], schema: pa.Schema) -> None:
        super().__init__(rows)
        self.summary, self.schema = summary, schema

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.Table.from_pylist(self, self.schema)

    def to_pandas(self) -> Any:
        """It needs pandas."""
        return self.to_arrow().to_pandas()

    def _shown(self) -> list[tuple[AnyRow, list[Picture]]]:
        return [(row, []) for row in self[:SHOWN_IN_NOTEBOOKS]]

    def _repr_html_(self) -> str:
        from parrotwatch.report.notebook import rows_as_html

        return rows_as_html(self._shown(), self.schema.names, len(self), self.summary["text"])


class Batch[Row: (CheckRow, AttributeRow)](Rows[Row]):
    def __init__(self, answers: list[Answer[Row]], summary: dict[str, Any], schema: pa.Schema) -> None:
        Rows.__init__(self, [answer.row for answer in answers], summary, schema)
        self.answers: list[Answer[Row]] = answers

    def _shown(self) -> list[tuple[Row, list[Picture]]]:
        flags_first = sorted(self.answers, key=lambda answer: not answer.flagged)[:SHOWN_IN_NOTEBOOKS]
        return [(answer.row, answer.draw() if answer.draw else answer.pictures) for answer in flags_first]
