"""A batch's answers as they come, counted and recorded on the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from parrotwatch.errors import ParrotwatchError
from parrotwatch.rows import AttributeRow, CheckRow
from parrotwatch.storage import history
from parrotwatch.storage.layout import Layout
from parrotwatch.workspace.answers import SHOWN_IN_NOTEBOOKS, Answer, Batch
from parrotwatch.workspace.records import Recording
from parrotwatch.workspace.summary import Totals, describe


@dataclass
class Stream[Row: (CheckRow, AttributeRow)]:
    """Iterate it once. When the last answer has passed, `summary` is filled and the history written."""

    layout: Layout
    answers: Iterable[Answer[Row]]
    totals: Totals
    schema: pa.Schema
    passed_over: Sequence[str]
    further: Callable[[Totals], dict[str, Any]]  # the job's own part of the summary
    recording: Recording | None
    summary: dict[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Answer[Row]]:
        with history.Entry(self.layout) as entry:
            for answer in self.answers:
                self.totals.add(answer)
                if self.recording:
                    self.recording.add(entry, answer)
                yield answer
            self._summarise()
            entry.commit()
        if self.recording:
            from parrotwatch.storage import database

            database.refresh(self.layout)

    def _summarise(self) -> None:
        example = self.passed_over[0] if self.passed_over else None
        if not any(self.totals.verdicts.values()):
            others = f", only {len(self.passed_over):,} files of other types, such as {example}" if example else ""
            raise ParrotwatchError(f"the batch is empty: it holds nothing to judge{others}")
        self.summary |= self.totals.summary() | self.further(self.totals)
        self.summary |= {"passed_over": len(self.passed_over), "passed_over_example": example}
        self.summary["text"] = describe(self.summary)

    def collect(self) -> Batch[Row]:
        answers: list[Answer[Row]] = []
        drawable = 0
        for answer in self:
            drawable += answer.draw is not None
            if drawable > SHOWN_IN_NOTEBOOKS:
                answer.draw = None  # it holds the item and its file in memory
            answers.append(answer)
        return Batch(answers, self.summary, self.schema)
