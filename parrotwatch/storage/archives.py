"""The files inside an archive, read as a stream and never unpacked to disk."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from parrotwatch.errors import InputError
from parrotwatch.rows import Document

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")
MAX_MEMBER_BYTES = 2**30
MAX_MEMBERS = 2_000_000


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def is_hidden(name: str) -> bool:
    """Dot files, and what macOS adds to folders and archives."""
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in PurePosixPath(name).parts)


def printable(name: str) -> str:
    """A file name that is not UTF-8, with its odd bytes spelled out so that Parquet and JSON can hold it."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def members(name: str, file: IO[bytes]) -> Iterator[Document]:
    """Each is named `archive/member`. A damaged archive raises InputError after its readable members."""
    import zstandard

    try:
        for count, (member, size, stream) in enumerate(_streams(name, file)):
            if size > MAX_MEMBER_BYTES or count >= MAX_MEMBERS:
                raise InputError(f"{member} is past the limit of 1 GiB a member or {MAX_MEMBERS:,} members")
            if not is_hidden(member):
                yield Document(f"{name}/{printable(member.removeprefix('./'))}", stream.read(size))
    except (tarfile.TarError, zipfile.BadZipFile, zstandard.ZstdError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"damaged or truncated archive: {error}") from error
    except (EOFError, OSError, RuntimeError) as error:
        raise InputError(f"unreadable archive: {error}") from error


def _streams(name: str, file: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    import zstandard

    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, archive.open(info)
        return
    if name.lower().endswith(".zst"):
        file = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    with tarfile.open(fileobj=file, mode="r|*", tarinfo=_Strict) as tar:
        for entry in tar:
            if entry.isfile() and (stream := tar.extractfile(entry)):
                yield entry.name, entry.size, stream


class _Strict(tarfile.TarInfo):
    """tarfile takes an archive that is cut off between two members for a whole one."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_Strict":
        if len(buf) < tarfile.BLOCKSIZE:
            raise tarfile.ReadError("unexpected end of data")
        return super().frombuf(buf, encoding, errors)
