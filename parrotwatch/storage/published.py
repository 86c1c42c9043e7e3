"""Publishing: finished outputs are copied or linked to a new folder, and one pointer file is swapped to it."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import pyarrow.compute as pc

from parrotwatch.errors import DamagedError, ParrotwatchError
from parrotwatch.runtime.digests import digest, file_key
from parrotwatch.runtime.progress import say
from parrotwatch.storage.archives import is_hidden
from parrotwatch.storage.files import read_json, read_table, write_json
from parrotwatch.storage.forgotten import read_forgotten
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.listing import KeyMemo
from parrotwatch.storage.segments import Earlier, segments_in
from parrotwatch.storage.sharing import discard_links, share, share_with_dvc

# Each part, and patterns for the outputs that it holds.
PARTS = {
    "index": ("*_index",),
    "artists": ("artist_model",),
    "study": (
        "results/tables",
        "results/plots",
        "artist_results/tables",
        "artist_sets/rejects.parquet",
        "siamese_model",
    ),
}
ACCEPT_LOSS = "PARROTWATCH_ACCEPT_LOSS"
_LARGE_LOSS, _FEWEST_LOST = 0.2, 3  # a share of a corpus, and a number of items


def places(folder: Path, part: str) -> list[Path]:
    return [place for pattern in PARTS[part] for place in sorted(folder.glob(pattern))]


def _version(keys: Mapping[str, str]) -> str:
    return digest([(name, keys[name]) for name in sorted(keys, key=Path)])[:12]


@dataclass(frozen=True)
class Release:
    part: str
    folder: Path  # laid out like outputs/
    published_as: str | None
    memo: Path

    @cached_property
    def version(self) -> str:
        return self.published_as or _version(self.keys())

    def keys(self) -> dict[str, str]:
        """Of its files as they are now. Only those whose size or time has changed are hashed again."""
        memo, keys = KeyMemo(self.memo), {}
        for path in (each for place in places(self.folder, self.part) for each in (place, *place.rglob("*"))):
            with suppress(FileNotFoundError):
                if path.is_file() and not is_hidden(path.name):
                    stat = path.stat()
                    state = stat.st_ino, stat.st_size, stat.st_mtime_ns  # which a new link to it leaves alone
                    keys[path.relative_to(self.folder).as_posix()] = memo.key(state, partial(file_key, path))
        memo.save()
        return keys


def _pointer(layout: Layout, part: str) -> Path:
    return layout.published / part / "current.json"


def _release(layout: Layout, part: str, version: str | None) -> Release:
    folder = layout.published / part / version if version else layout.outputs
    return Release(part, folder, version, layout.cache / "published" / f"{part}.parquet")


def current(layout: Layout, part: str) -> Release:
    """What was last published or, where nothing was, DVC's outputs: `dvc pull` brings only those."""
    pointer = _pointer(layout, part)
    if not pointer.exists():
        return _release(layout, part, None)
    try:
        version = read_json(pointer)["version"]
    except DamagedError, KeyError:
        raise DamagedError(f"{pointer} is damaged: `parrotwatch run` repairs it") from None
    return _release(layout, part, version)


def _damaged(layout: Layout, release: Release) -> list[str]:
    """The files that are not as they were published. A version is a digest of its files."""
    if release.published_as is None or _version(keys := release.keys()) == release.published_as:
        return []
    expected = read_json(_pointer(layout, release.part)).get("files", keys)
    return sorted({name for name, _ in keys.items() ^ expected.items()}) or [""]


def require_whole(layout: Layout, release: Release) -> None:
    if names := _damaged(layout, release):
        target = release.part if release.part != "study" else "publish"
        raise DamagedError(f"{release.folder / names[0]} is damaged or missing: `parrotwatch run {target}` repairs it")


def mark_damage(layout: Layout) -> None:
    """Changes the pointer of a damaged release, which makes DVC run the stage that publishes it."""
    for part in PARTS:
        with suppress(DamagedError):  # a damaged pointer has changed already
            release = current(layout, part)
            if names := _damaged(layout, release):
                say(f"The published {part} is damaged, and will be published again.")
                write_json(_pointer(layout, part), read_json(_pointer(layout, part)) | {"damaged": True})
            for name in names:
                discard_links(layout, release.folder / name, layout.outputs / name)


def earlier_index(layout: Layout, name: str) -> Earlier:
    """The published form of this output."""
    try:
        release = current(layout, "index")
        damaged = [release.folder / each for each in _damaged(layout, release)]
    except DamagedError:
        return Earlier()
    folder = release.folder / name
    if release.published_as is None or not (folder / "index.json").exists():
        return Earlier()
    segments = [each for each in segments_in(folder) if not any(path.is_relative_to(each) for path in damaged)]
    return Earlier(None if damaged else folder, [] if release.folder in damaged else segments)


def _sizes(layout: Layout, folder: Path, part: str) -> dict[str, int]:
    """Real items per output, less those that the user has asked to forget."""
    sizes = {}
    for place in places(folder, part):
        with suppress(FileNotFoundError, NotADirectoryError, DamagedError):
            samples = read_table(place / "samples.parquet", ["corpus", "id", "synthetic"])
            real = samples.filter(~pc.field("synthetic"))
            sizes[place.name] = len(real)
            for corpus in pc.unique(real["corpus"]).to_pylist():
                if (forgotten := read_forgotten(layout, corpus)).hashes:
                    ids = real.filter(pc.field("corpus") == corpus)["id"].to_pylist()
                    sizes[place.name] -= sum(map(forgotten.holds, ids))
    return sizes


def require_no_large_loss(layout: Layout, part: str) -> None:
    """An unmounted or half-copied corpus would otherwise be published, and its copies pass as novel."""
    with suppress(DamagedError):
        now = _sizes(layout, layout.outputs, part)
        for name, before in _sizes(layout, current(layout, part).folder, part).items():
            after = now.get(name, 0)
            if before - after > _LARGE_LOSS * before and (before - after >= _FEWEST_LOST or not after):
                raise ParrotwatchError(
                    f"{name} would shrink from {before:,} items to {after:,}, so it was not published. Is part of "
                    f"the corpus missing or in `rejects`? If this is meant: `parrotwatch run {part} --accept-loss`, "
                    f"or set {ACCEPT_LOSS}=1 for `dvc repro`"
                )


def publish(layout: Layout, part: str) -> None:
    home, keys = layout.published / part, _release(layout, part, None).keys()
    release = _release(layout, part, _version(keys))
    kept = {release.folder}
    damaged: list[tuple[Path, Path]] = []
    with suppress(DamagedError):
        last = current(layout, part)
        kept.add(last.folder)  # for queries that are still reading it
        damaged = [(last.folder / name, layout.outputs / name) for name in _damaged(layout, last) if name in keys]
    for theirs, ours in damaged:
        if theirs.exists() and ours.samefile(theirs):  # the scan discards it, but `dvc repro -s` runs no scan
            raise DamagedError(f"{ours} is damaged: `parrotwatch run` builds it again")
    shutil.rmtree(scratch := home / "incomplete", ignore_errors=True)
    if not release.folder.is_dir() or release.keys() != keys:
        scratch.mkdir(parents=True)
        for name in keys:
            share(layout.outputs / name, scratch / name)
        shutil.rmtree(release.folder, ignore_errors=True)
        scratch.rename(release.folder)
    write_json(_pointer(layout, part), {"version": release.version, "files": keys})
    require_whole(layout, release)  # which also spares the first query the hashing
    for old in home.iterdir():
        if old.is_dir() and old not in kept:
            shutil.rmtree(old.rename(scratch))
    share_with_dvc(layout, [layout.outputs / name for name in keys])
    if part == "index":
        shutil.rmtree(layout.upgraded, ignore_errors=True)
        shutil.rmtree(layout.unpublished, ignore_errors=True)
