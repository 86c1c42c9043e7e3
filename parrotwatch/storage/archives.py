"""The files inside an archive, read as a stream and never unpacked to disk."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from pathlib import PurePosixPath
from typing import IO, Self, cast

from parrotwatch.errors import InputError
from parrotwatch.rows import HEAD_BYTES, Document, Unreadable

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
_BULK = (".jsonl", ".ndjson", ".npy", ".h5", ".xz")  # endings of files that hold many items
_MAX_BULK_BYTES, _MAX_BYTES = 2**30, 2**28
_MAX_EXPANSION, _ALWAYS_READ = 200, 2**26  # a member's size over the whole archive's; bytes
MAX_MEMBERS = 2_000_000


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def is_hidden(name: str) -> bool:
    """Dot files, and what macOS adds to folders and archives."""
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in PurePosixPath(name).parts)


def printable(name: str) -> str:
    """A file name that is not UTF-8, with its odd bytes spelled out so that Parquet and JSON can hold it."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def oversize(name: str, size: int) -> str | None:
    """Why a file of this size is not read into memory."""
    limit = _MAX_BULK_BYTES if name.lower().endswith(_BULK) else _MAX_BYTES
    return f"larger than the limit of {limit >> 20:,} MiB" if size > limit else None


def members(
    name: str, file: IO[bytes], wanted: Callable[[str, bytes], bool] = lambda path, head: True
) -> Iterator[Document | Unreadable]:
    """Each is named `archive/member`. A damaged archive raises InputError after its readable members."""
    packed = file.seek(0, io.SEEK_END)
    file.seek(0)
    try:
        for count, (member, size, stream) in enumerate(_streams(name, file)):
            if count >= MAX_MEMBERS:
                raise InputError(f"it has more than the limit of {MAX_MEMBERS:,} members")
            path = f"{name}/{printable(member.removeprefix('./'))}"
            if is_hidden(member) or not wanted(path, head := stream.read(min(size, HEAD_BYTES))):
                continue
            if reason := oversize(member, size):
                yield Unreadable(path, reason)
            elif size > max(_MAX_EXPANSION * packed, _ALWAYS_READ):
                yield Unreadable(path, f"it unpacks to more than {_MAX_EXPANSION} times the size of its archive")
            else:
                yield Document(path, head + stream.read(size - len(head)))
    except (tarfile.TarError, zipfile.BadZipFile, zstd.ZstdError, lzma.LZMAError, zlib.error, EOFError) as error:
        raise InputError(f"damaged or truncated archive: {error}") from error
    except (OSError, RuntimeError) as error:
        raise InputError(f"unreadable archive: {error}") from error


def _streams(name: str, file: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(file) as archive:
            for info in sorted(archive.infolist(), key=lambda info: info.filename):
                if not info.is_dir():
                    yield info.filename, info.file_size, archive.open(info)
        return
    if name.lower().endswith(".zst"):
        file = cast(IO[bytes], zstd.ZstdFile(file))  # tarfile alone would stop after the first frame
    with tarfile.open(fileobj=file, mode="r|*", tarinfo=_Strict) as tar:
        for entry in tar:
            if entry.isfile() and (stream := tar.extractfile(entry)):
                yield entry.name, entry.size, stream


class _Strict(tarfile.TarInfo):
    """tarfile takes a missing, cut or damaged header for the end of a whole archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # the block of zeros that does end it
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(f"at byte {archive.offset:,}: {error}") from error
