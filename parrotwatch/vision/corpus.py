"""A folder of images: which files are usable, and their splits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from PIL import Image

from parrotwatch.errors import InputError, ParrotwatchError
from parrotwatch.judging.calibration import split_of
from parrotwatch.runtime.digests import content_key, digest
from parrotwatch.runtime.progress import say
from parrotwatch.storage.files import read_table, write_table
from parrotwatch.storage.schemas import REJECTS, SAMPLES
from parrotwatch.storage.shards import ShardCache, cut
from parrotwatch.vision.phash import phash
from parrotwatch.vision.pixels import is_flat, is_line_art
from parrotwatch.vision.reader import WORKING_SIDE, read_image, require_size

Row = dict[str, Any]
FLAT = "the picture is blank, or too plain or small to recognise"

_TEXT = pa.string()
_SURVEY = pa.schema({"key": _TEXT, "error": _TEXT, "pixels": _TEXT, "phash": pa.int64(), "line_art": pa.bool_()})

# `pixels` is a digest of the decoded picture. `family` joins the files that share a group or a perceptual hash.
FILES = pa.schema(
    dict.fromkeys(("path", "key", "group", "family", "split", "pixels"), _TEXT)
    | {"phash": pa.int64(), "line_art": pa.bool_()}
)


def load(root: Path, row: Row) -> Image.Image:
    data = (root / row["path"]).read_bytes()
    if content_key(data) != row["key"]:  # what was made of it would be cached under the old key
        raise ParrotwatchError(f"{root / row['path']} changed during the run: run again")
    return read_image(data, WORKING_SIDE)


def pixel_digest(image: Image.Image) -> str:
    return digest(image.size, image.tobytes())


@dataclass(frozen=True)
class Corpus:
    root: Path
    files: pa.Table  # FILES, or more columns


def read_files(folder: Path) -> pa.Table | None:
    """The usable files that a stage listed; None where the workspace has no such corpus."""
    return read_table(folder / "files.parquet") if (folder / "files.parquet").exists() else None


def write_files(folder: Path, files: pa.Table, samples: pa.Table, rejects: pa.Table) -> None:
    for name, table in {"files": files, "samples": samples, "rejects": rejects}.items():
        write_table(folder / f"{name}.parquet", table)
    say(f"{folder.name}: {len(samples):,} usable, {len(rejects):,} rejected (see the `rejects` table)")


def survey(root: Path, manifest: pa.Table, cache: ShardCache, seed: int) -> tuple[pa.Table, dict[str, str]]:
    """The usable files as FILES, and the reason against each other path."""
    parts = replace(cache, executor=cache.executor.preferring_threads()).map(partial(_survey, root), cut(manifest, 256))
    facts = {row["key"]: row for part in parts for row in read_table(part).to_pylist()}
    rows = [row | facts[row["key"]] for row in manifest.to_pylist()]
    usable = [row for row in rows if not row["error"]]
    for members in _families(usable):
        family = min(row["group"] or row["pixels"] for row in members)
        for row in members:
            row.update(family=family, split=split_of(seed, family))
    return pa.Table.from_pylist(usable, FILES), {row["path"]: row["error"] for row in rows if row["error"]}


def _survey(root: Path, shard: pa.Table) -> pa.Table:
    rows = []
    for row in shard.to_pylist():
        try:
            require_size(row["size"])
            image = load(root, row)
            if is_flat(image):
                raise InputError(FLAT)
            rows.append(row | {"pixels": pixel_digest(image), "phash": phash(image), "line_art": is_line_art(image)})
        except InputError as error:
            rows.append(row | {"error": str(error)})
    return pa.Table.from_pylist(rows, _SURVEY)


def _families(rows: list[Row]) -> Iterable[list[Row]]:
    from networkx.utils import UnionFind  # slow to import, and `check` never gets here

    sets = UnionFind()
    for row in rows:
        if row["group"]:
            sets.union(row["phash"], row["group"])
    members: dict[object, list[Row]] = {}
    for row in rows:
        members.setdefault(sets[row["phash"]], []).append(row)
    return members.values()


def sample_table(files: pa.Table, corpus: str, synthetic: bool) -> pa.Table:
    constants = {"corpus": corpus, "complex": True, "synthetic": synthetic}
    return pa.Table.from_pylist([row | constants | {"id": row["path"]} for row in files.to_pylist()], SAMPLES)


def reject_table(reasons: dict[str, str], corpus: str, stage: str) -> pa.Table:
    rows = [{"id": path, "path": path, "reason": reason} for path, reason in sorted(reasons.items())]
    return pa.Table.from_pylist([row | {"corpus": corpus, "stage": stage} for row in rows], REJECTS)
