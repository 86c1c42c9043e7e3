"""Answers as rows of the history."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from parrotwatch.storage import database, history
from parrotwatch.storage.layout import Layout
from parrotwatch.workspace.answers import Answer, Row

TABLE_OF = {"check": "verdicts", "attribute": "attributions"}


class Entry:
    """What one batch adds to the history."""

    def __init__(self, batch: str) -> None:
        self.batch = batch
        self.tables: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(self, job: str, answers: Iterable[Answer[Row]], version: str, detector: str | None = None) -> None:
        for answer in answers:
            row: dict[str, Any] = dict(answer.row)
            facts = {
                "batch": self.batch,
                "index_version": version,
                "false_alarm_rate": answer.rate,
                "detector": detector,
            }
            self.tables[TABLE_OF[job]].append({**row, **facts, "corpus": answer.corpus, "content": answer.content})
            subject = {"job": job, "path": row["path"], "id": row.get("id", row["path"])}
            self.tables["evidence"] += [{**subject, "caption": text, "picture": data} for text, data in answer.pictures]

    def commit(self, layout: Layout) -> None:
        history.append(layout, self.tables)
        database.refresh(layout)
