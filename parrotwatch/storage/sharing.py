"""One copy on disk for a large file that outputs/, published/ and DVC's cache all hold.

They are hard links, which is safe because such a file is replaced and never written to. Small files stay copies.
"""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from parrotwatch.runtime.atomic import atomic
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.lockfile import read_lock

_LARGE = 2**20
_READ_ONLY = 0o444


def _is_large(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and path.stat().st_size >= _LARGE


def share(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_large(source):
        with suppress(OSError):  # another file system, or one without links
            os.link(source, target)
            return
    shutil.copyfile(source, target)


def copy_listing(source: Path, target: Path) -> None:
    """What a corpus holds, and what was left out of it."""
    for name in ("samples.parquet", "rejects.parquet"):
        shutil.copyfile(source / name, target / name)


def dvc_object(cache: Path, md5: str) -> Path:
    return cache / "files" / "md5" / md5[:2] / md5[2:]


def dvc_members(cache: Path, md5: str) -> dict[str, Path]:
    """The files of an output that is a folder, each with its place in DVC's cache."""
    listing = dvc_object(cache, md5)
    if not md5.endswith(".dir") or not listing.is_file():
        return {}
    return {file["relpath"]: dvc_object(cache, file["md5"]) for file in json.loads(listing.read_bytes())}


def _in_dvc_cache(layout: Layout) -> dict[Path, Path]:
    """Our stages' files, each with DVC's copy. A cache that was moved elsewhere may serve others, and is left alone."""
    homes = (folder / ".dvc" for folder in (layout.root, *layout.root.parents))
    cache = next((home for home in homes if home.is_dir()), layout.root / ".dvc") / "cache"
    outs = [out for stage in read_lock(layout).values() for out in stage.outs.items()]
    return {layout.root / out / name: held for out, md5 in outs for name, held in dvc_members(cache, md5).items()}


def share_with_dvc(layout: Layout, outputs: Iterable[Path]) -> None:
    """The output's own file takes the place of DVC's copy, so that DVC need not hash the output again."""
    large = list(filter(_is_large, outputs))
    copies = _in_dvc_cache(layout) if large else {}
    for path in filter(copies.__contains__, large):
        with suppress(OSError):  # costs only room
            if not path.samefile(copies[path]) and filecmp.cmp(path, copies[path], shallow=False):
                with atomic(copies[path]) as scratch:
                    os.link(path, scratch)
                    scratch.chmod(_READ_ONLY)


def discard_links(layout: Layout, damaged: Path, output: Path) -> None:
    """What shares a damaged file's bytes must go too, or DVC would trust it, and never run its stage again."""
    for path in (output, _in_dvc_cache(layout).get(output, output)):
        with suppress(FileNotFoundError):
            if path.samefile(damaged):
                path.unlink()
