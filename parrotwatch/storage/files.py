"""Tables and JSON files that carry a format version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from parrotwatch.errors import DamagedError, ParrotwatchError
from parrotwatch.runtime.atomic import atomic

FORMAT_VERSION = 4
_FORMAT_KEY = b"parrotwatch.format"


def _require_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ParrotwatchError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}: upgrade parrotwatch"
        )


def table_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    path.parent.mkdir(parents=True, exist_ok=True)
    stamped = schema.with_metadata({_FORMAT_KEY: str(FORMAT_VERSION)})
    return pq.ParquetWriter(path, stamped, compression="zstd", use_dictionary=False, write_statistics=False)


def write_table(path: Path, table: pa.Table) -> None:
    with atomic(path) as scratch, table_writer(scratch, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def table_format(file: pq.ParquetFile) -> int:
    return int((file.schema_arrow.metadata or {}).get(_FORMAT_KEY, 0))


def open_table(path: Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise DamagedError(f"{path} is damaged: {error}") from error
    _require_format(path, table_format(file))
    return file


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with open_table(path) as file:
        return file.read(columns).replace_schema_metadata()


def write_json(path: Path, values: Mapping[str, object]) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT_VERSION, **values}, indent=1) + "\n")


def _load_json(path: Path) -> dict[str, Any]:
    try:
        values = dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise DamagedError(f"{path} is damaged: {error}") from error
    _require_format(path, values.setdefault("format", 0))
    return values


def json_format(path: Path) -> int:
    return int(_load_json(path)["format"])


def read_json(path: Path) -> dict[str, Any]:
    return {name: value for name, value in _load_json(path).items() if name != "format"}
