"""The append-only record of verdicts: a folder of Parquet tables per entry, which appears whole or not at all."""

import os
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from parrotwatch.errors import ParrotwatchError
from parrotwatch.rows import Picture
from parrotwatch.storage.files import open_table, table_format, table_writer
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.migrations import current_history
from parrotwatch.storage.schemas import AUDITED, EVIDENCE, HISTORY, conformed

TABLES = HISTORY | {"audited": AUDITED, "evidence": EVIDENCE}
_BUFFERED_ROWS = 2048
Row = Mapping[str, Any]


def prefix(time: datetime) -> str:
    """How the folder of the entry with this time begins."""
    return f"{time:%Y%m%dT%H%M%S.%f}"


class Entry:
    """Rows go to disk as they come, stamped with the time in UTC. A failed write is reported by `commit`."""

    def __init__(self, layout: Layout) -> None:
        self._time, name = datetime.now(UTC).replace(tzinfo=None), uuid.uuid4().hex[:8]
        self._scratch, self._folder = layout.history / f".{name}", layout.history / f"{prefix(self._time)}-{name}"
        self._buffers: defaultdict[str, list[Row]] = defaultdict(list)
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._failure: OSError | None = None

    def __enter__(self) -> Entry:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def add(self, table: str, rows: Iterable[Row]) -> None:
        self._buffers[table] += ({**row, "time": self._time} for row in rows)
        if len(self._buffers[table]) >= _BUFFERED_ROWS:
            self._flush(table)

    def commit(self) -> None:
        for table in list(self._buffers):
            self._flush(table)
        self._close()
        if self._failure:
            raise ParrotwatchError(f"nothing was recorded in {self._folder.parent}: {self._failure}")
        if self._scratch.exists():
            self._scratch.rename(self._folder)

    def _flush(self, table: str) -> None:
        rows = self._buffers.pop(table)
        if not rows or self._failure:
            return
        try:
            if table not in self._writers:
                self._writers[table] = table_writer(self._scratch / f"{table}.parquet", TABLES[table])
            self._writers[table].write_table(pa.Table.from_pylist(rows, TABLES[table]))
        except OSError as error:
            self._failure = error

    def _close(self) -> None:
        while self._writers:
            writer = self._writers.popitem()[1]
            try:
                writer.close()
                with Path(writer.where).open("rb") as file:
                    os.fsync(file.fileno())
            except OSError as error:
                self._failure = self._failure or error


def append(layout: Layout, tables: Mapping[str, Iterable[Row]]) -> None:
    with Entry(layout) as entry:
        for table, rows in tables.items():
            entry.add(table, rows)
        entry.commit()


def files(layout: Layout, table: str) -> list[Path]:
    """Oldest first."""
    return sorted(layout.history.glob(f"[!.]*/{table}.parquet"))


def _current(name: str, table: pa.Table, file: pq.ParquetFile) -> pa.Table:
    return conformed(current_history(name, table.replace_schema_metadata(), table_format(file)), TABLES[name])


def read_file(path: Path) -> pa.Table:
    """With this release's columns, whichever release wrote it."""
    with open_table(path) as file:
        return _current(path.stem, file.read(), file)


def _evidence_about(path: Path, ids: pa.Array) -> Iterator[Row]:
    """A row group at a time, since one batch's pictures may not fit in memory."""
    with open_table(path) as file:
        for group in range(file.num_row_groups):
            if pc.any(pc.is_in(file.read_row_group(group, ["id"])["id"], ids)).as_py():
                yield from (
                    _current("evidence", file.read_row_group(group), file).filter(pc.field("id").isin(ids)).to_pylist()
                )


def read(layout: Layout, table: str) -> pa.Table:
    return pa.concat_tables([TABLES[table].empty_table(), *map(read_file, files(layout, table))])


def evidence(layout: Layout, job: str, rows: Sequence[Row]) -> list[list[Picture]]:
    """The pictures stored with each recorded row, given its `time`, `key`, `path` and `id`."""
    found: defaultdict[tuple[Any, ...], dict[Picture, None]] = defaultdict(dict)
    ids, moments = pa.array({row["id"] for row in rows}, pa.string()), {prefix(row["time"]) for row in rows}
    for path in files(layout, "evidence"):
        if path.parent.name.partition("-")[0] in moments:
            for row in (row for row in _evidence_about(path, ids) if row["job"] == job):
                picture = Picture(row["role"], row["caption"], row["picture"], row["source"])
                found[row["time"], row["path"], row["id"], row["key"]][picture] = None  # a repeated item's, once
    places = [(row["time"], row["path"], row["id"]) for row in rows]
    return [list(found[*place, row["key"]] or found[*place, None]) for place, row in zip(places, rows, strict=True)]
