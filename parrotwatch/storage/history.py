"""The append-only record of verdicts: a folder of Parquet tables per entry, which appears whole or not at all."""

import shutil
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa

from parrotwatch.storage.files import read_table, write_table
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.schemas import HISTORY

# Besides the SQL tables: which inbox files were judged, and the evidence as it was at the time.
TABLES = HISTORY | {
    "audited": pa.schema(
        {"time": pa.timestamp("us")} | dict.fromkeys(("path", "content", "job", "state"), pa.string())
    ),
    "evidence": pa.schema(
        {"time": pa.timestamp("us")}
        | dict.fromkeys(("job", "path", "id", "caption"), pa.string())
        | {"picture": pa.binary()}
    ),
}
Rows = Sequence[Mapping[str, object]]


def prefix(time: datetime) -> str:
    """How the folder of the entry with this time begins."""
    return f"{time:%Y%m%dT%H%M%S.%f}"


def append(layout: Layout, tables: Mapping[str, Rows]) -> None:
    """Stamps the rows with the time, in UTC."""
    now, name = datetime.now(UTC).replace(tzinfo=None), uuid.uuid4().hex[:8]
    scratch = layout.history / f".{name}"
    try:
        for table, rows in tables.items():
            if rows:
                stamped = [{**row, "time": now} for row in rows]
                write_table(scratch / f"{table}.parquet", pa.Table.from_pylist(stamped, TABLES[table]))
        if scratch.exists():
            scratch.rename(layout.history / f"{prefix(now)}-{name}")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def files(layout: Layout, table: str) -> list[Path]:
    """Oldest first."""
    return sorted(layout.history.glob(f"[!.]*/{table}.parquet"))


def read(layout: Layout, table: str) -> pa.Table:
    return pa.concat_tables([TABLES[table].empty_table(), *map(read_table, files(layout, table))])
