"""A corpus cut into units of reading. A large file is many units, so that adding to it rereads only the addition."""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from parrotwatch.errors import InputError
from parrotwatch.rows import Document
from parrotwatch.runtime.digests import digest
from parrotwatch.sketch.batch import tabulate
from parrotwatch.sketch.read import formats
from parrotwatch.sketch.read.sketchgraphs import SequenceFile
from parrotwatch.sketch.read.suffixes import LINE_SUFFIXES, is_sketch, suffix_of
from parrotwatch.sketch.record import Reject, Sketch
from parrotwatch.storage import archives
from parrotwatch.storage.files import read_table
from parrotwatch.storage.forgotten import NOTHING, Forgotten
from parrotwatch.storage.lines import Line, filled_lines
from parrotwatch.storage.shards import ShardCache, cut

_SKETCHES_PER_UNIT = 16
_UNITS_PER_SHARD = 256
_HEAVY_BYTES = 2**23  # a whole file this large is a shard of its own
_REMEMBERED_BYTES = 2**18
WHOLE_FILE = -1


class Unit(NamedTuple):
    key: str
    path: str
    first: int = 0  # a byte of a JSON Lines file, or a sketch of a .npy file
    last: int = WHOLE_FILE
    lines_before: int = 0


def _line_units(root: Path, path: str) -> Iterator[Unit]:
    """A unit ends where a line's content says so, and holds no more than one long line or stretch of blank ones."""

    def unit(lines: list[Line]) -> Unit:
        first, last = lines[0], lines[-1]
        key = digest(path, [line.number - first.number for line in lines], *(line.text for line in lines))
        return Unit(key, path, first.start, last.end, first.number - 1)

    lines: list[Line] = []
    with (root / path).open("rb") as file:
        for line in filled_lines(file, formats.MAX_DOCUMENT_BYTES):
            if lines and (line.end - lines[0].start > _HEAVY_BYTES or len(lines) > 8 * _SKETCHES_PER_UNIT):
                yield unit(lines)
                lines = []
            lines.append(line)
            if zlib.crc32(line.text) % _SKETCHES_PER_UNIT == 0:
                yield unit(lines)
                lines = []
    if lines:
        yield unit(lines)


@lru_cache(maxsize=1)
def _sequence_file(path: Path, _modified: int) -> SequenceFile:
    return SequenceFile(np.lib.format.open_memmap(path, "r"))


def _open_sequences(path: Path) -> SequenceFile:
    return _sequence_file(path, path.stat().st_mtime_ns)


def _sequence_units(root: Path, path: str) -> Iterator[Unit]:
    file = _open_sequences(root / path)
    for first in range(0, file.count, _SKETCHES_PER_UNIT):
        last = min(first + _SKETCHES_PER_UNIT, file.count)
        yield Unit(digest(path, *file.content(first, last)), path, first, last)


def _is_cut(path: str) -> bool:
    return suffix_of(path) in (*LINE_SUFFIXES, ".npy")


def _units(root: Path, path: str, key: str) -> list[Unit]:
    whole = [Unit(digest(path, key), path)]
    try:
        if suffix_of(path) in LINE_SUFFIXES:
            return list(_line_units(root, path)) or whole
        return (list(_sequence_units(root, path)) or whole) if suffix_of(path) == ".npy" else whole
    except OSError:
        raise  # may pass, so it must not be remembered
    except Exception:  # reading the file whole gives the reason
        return whole


def _as_table(units: list[Unit]) -> pa.Table:
    return pa.table(list(zip(*units, strict=True)), names=Unit._fields)


class _File(NamedTuple):
    root: Path
    path: str
    content: str

    @property
    def key(self) -> str:
        return digest(self.path, self.content)

    def table(self) -> pa.Table:
        return _as_table(_units(*self))


def plan(root: Path, manifest: pa.Table, cache: ShardCache | None = None) -> list[pa.Table]:
    """Shards of units, in the corpus's order. `cache` spares looking through a large file again."""
    files = list(zip(*(manifest[name].to_pylist() for name in ("path", "size", "key")), strict=True))
    large = [_File(root, path, key) for path, size, key in files if size > _REMEMBERED_BYTES and _is_cut(path)]
    known = dict(zip((each.path for each in large), cache.files(large), strict=True)) if cache else {}
    runs: list[list[Unit]] = [[]]
    for path, size, key in files:
        if path in known:
            units = list(map(Unit, *read_table(known[path]).to_pydict().values(), strict=True))
        else:
            units = _units(root, path, key)
        if units[0].last == WHOLE_FILE and size > _HEAVY_BYTES:
            runs += [units, []]
        else:
            runs[-1] += units
    return [shard for run in runs if run for shard in cut(_as_table(run), _UNITS_PER_SHARD)]


def _read(root: Path, unit: Unit) -> Iterator[tuple[str, list[Sketch | Reject]]]:
    path = root / unit.path
    if archives.is_archive(unit.path):
        with path.open("rb") as file:
            for member in archives.members(unit.path, file):
                if isinstance(member, Document):
                    yield member.path, formats.read_document(member)
                else:
                    yield member.path, [Reject(None, member.reason)]
    elif not is_sketch(unit.path):
        raise InputError(formats.NOT_A_SKETCH)
    elif suffix_of(unit.path) == ".npy":
        yield unit.path, list(_open_sequences(path).read(unit.first, max(unit.last, 0)))
    elif unit.last == WHOLE_FILE:
        formats.require_size(path.stat().st_size)
        yield unit.path, formats.read_document(Document(unit.path, path.read_bytes()))
    elif unit.last - unit.first > formats.MAX_DOCUMENT_BYTES:
        yield unit.path, formats.read_line(Line(1, unit.first, unit.last, b""))
    else:
        with path.open("rb") as file:
            file.seek(unit.first)
            yield unit.path, list(formats.read_lines(file.read(unit.last - unit.first)))


def _forgotten_rows(table: pa.Table, paths: list[str], forgotten: Forgotten) -> list[int]:
    rows = table.select(["id", "content"]).to_pylist() if forgotten.hashes else []
    names = [(row["id"], with_content(row["id"], row["content"]), path) for row, path in zip(rows, paths, strict=False)]
    return [number for number, each in enumerate(names) if any(map(forgotten.holds, each))]


def with_content(id: str, content: str) -> str:
    """The id of one of several different sketches that share `id`."""
    return f"{id}#{content[:8]}"


def read_units(root: Path, units: pa.Table, forgotten: Forgotten = NOTHING) -> pa.Table:
    """`tabulate`'s columns, after the unit's `key`, the item's `path` and whether a whole file was `damaged`."""
    items: list[Sketch | Reject] = []
    keys, paths, damaged = [], [], []
    for unit in (Unit(**row) for row in units.to_pylist()):
        before, broken = len(items), False
        try:
            for path, found in _read(root, unit):
                items += found
                paths += [path] * len(found)
            if len(items) == before:
                raise InputError("the file holds no sketches")
        except OSError:
            raise  # may pass, so it must not be cached as the file's fault
        except Exception as error:
            items.append(Reject(None, formats.explain(error)))
            paths.append(unit.path)
            broken = archives.is_archive(unit.path) or suffix_of(unit.path) == ".npy"
        keys += [unit.key] * (len(items) - before)
        damaged += [False] * (len(items) - before - 1) + [broken]
    table = tabulate(items)
    if gone := _forgotten_rows(table, paths, forgotten):
        files = dict(zip(units["key"].to_pylist(), units["path"].to_pylist(), strict=True))
        for row in gone:
            items[row], paths[row] = Reject(None, "an item that was forgotten"), files[keys[row]]
        table = tabulate(items)
    table = table.append_column("damaged", pa.array(damaged))
    return table.append_column("key", pa.array(keys)).append_column("path", pa.array(paths))
