"""Atomic writes, and files that carry a format version."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from parrotwatch.errors import ParrotwatchError

FORMAT_VERSION = 2
_FORMAT_KEY = b"parrotwatch.format"


def digest(*parts: object) -> str:
    """A short fingerprint of bytes, or of values with a stable repr."""
    state = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        state.update(len(data).to_bytes(8))
        state.update(data)
    return state.hexdigest()[:20]


def content_key(data: bytes) -> str:
    """The key that a manifest gives a file with these bytes."""
    return hashlib.sha256(data).hexdigest()[:32]


def file_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` once whole. A crash or a full disk leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _require_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ParrotwatchError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}: upgrade parrotwatch"
        )


def write_table(path: Path, table: pa.Table) -> None:
    table = table.combine_chunks().replace_schema_metadata({_FORMAT_KEY: str(FORMAT_VERSION)})
    with atomic(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", use_dictionary=False, write_statistics=False)


def open_table(path: Path) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise ParrotwatchError(f"{path} is damaged: {error}") from error
    _require_format(path, int((file.schema_arrow.metadata or {}).get(_FORMAT_KEY, 0)))
    return file


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    with open_table(path) as file:
        return file.read(columns).replace_schema_metadata()


def write_json(path: Path, values: Mapping[str, object]) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT_VERSION, **values}, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        values: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise ParrotwatchError(f"{path} is damaged: {error}") from error
    _require_format(path, values.pop("format", 0))
    return values
