"""Listing a folder's files with their content hashes. A file is hashed again only when it has changed."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from parrotwatch.errors import DamagedError
from parrotwatch.runtime.digests import digest, file_key
from parrotwatch.runtime.progress import say
from parrotwatch.storage.archives import is_hidden, printable
from parrotwatch.storage.files import read_table, write_table


class Listed(NamedTuple):
    path: str  # relative, with forward slashes
    size: int
    key: str  # empty for a file that is not wanted
    modified: float


def is_dangling(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def walk(folder: Path, skipped: Collection[Path] = ()) -> Iterator[tuple[str, Path]]:
    """Visible files and dangling links in sorted order. Links are followed, and a folder is entered once."""
    entered = {each.resolve() for each in skipped} | {folder.resolve()}

    def descend(current: Path, prefix: str) -> Iterator[tuple[str, Path]]:
        for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
            if is_hidden(entry.name):
                continue
            path = current / entry.name
            if (entry.is_symlink() and is_dangling(path)) or entry.is_file():
                yield prefix + entry.name, path
            elif entry.is_dir() and (real := path.resolve()) not in entered:
                entered.add(real)
                yield from descend(path, f"{prefix}{entry.name}/")

    return descend(folder, "")


class KeyMemo:
    """Content hashes, by whatever of a file's state the caller trusts to change with its content."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._known: dict[str, str] = {}
        self._asked: dict[str, str] = {}
        with suppress(OSError, DamagedError):
            self._known = dict(zip(*read_table(file).to_pydict().values(), strict=True))

    def key(self, state: tuple[object, ...], compute: Callable[[], str]) -> str:
        name = digest(*state)  # so that the file holds no path
        self._asked[name] = self._asked.get(name) or self._known.get(name) or compute()
        return self._asked[name]

    def save(self) -> None:
        """Keeps what was asked for, and no more."""
        if self._asked != self._known:
            columns = {"state": list(self._asked), "key": list(self._asked.values())}
            with suppress(OSError):  # a full or read-only disk costs only time
                write_table(self._file, pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))))


def list_files(
    source: Path, wanted: Callable[[Path], bool], memo: Path, skipped: Collection[Path] = ()
) -> list[Listed]:
    def key_of(path: Path) -> str:
        return file_key(path) if wanted(path) else ""

    keys, listed, dangling = KeyMemo(memo), [], []
    for name, path in [(source.name, source)] if source.is_file() else walk(source, skipped):
        try:
            stat = path.stat()
            state = name, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            listed.append(Listed(name, stat.st_size, keys.key(state, partial(key_of, path)), stat.st_mtime))
        except OSError as error:
            if is_dangling(path):
                dangling.append(printable(str(path)))
            elif not isinstance(error, FileNotFoundError):  # that one went while we looked
                raise
    if dangling:
        say(f"{len(dangling):,} links lead nowhere and were left out, such as {dangling[0]}.")
    keys.save()
    return listed
