"""An index as segments: folders of distinct items that are written once, and kept while the corpus only grows.

New items join the small segments in a new one, so an addition costs in proportion to itself. Taking an item away
rewrites its segment, and so leaves none of its bytes.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parrotwatch.storage.files import read_json, read_table, write_json, write_table
from parrotwatch.storage.sharing import share

Rows = NDArray[np.int64]

_OUTWEIGHS = 4  # a segment this many times as large as what is being written stays out of it


class Earlier(NamedTuple):
    """The published index, for a new one to build on."""

    folder: Path | None = None  # unless any of it is damaged
    segments: Sequence[Path] = ()  # the undamaged ones


class Sizes(NamedTuple):
    small: int  # a segment of fewer items is always written again, so a small corpus's index has no history
    most: int


class Planned(NamedTuple):
    folder: Path
    rows: Rows  # of the corpus: one for each of the segment's items, in its order
    is_kept: bool  # otherwise the caller fills it


def segment_folder(index: Path, number: int) -> Path:
    return index / "segments" / f"{number:04d}"


def segments_in(index: Path) -> list[Path]:
    return sorted((index / "segments").glob("*/"))


def keys_in(segment: Path) -> pa.ChunkedArray:
    return read_table(segment / "keys.parquet")["key"]


def made_by(segments: Sequence[Path], fingerprint: str) -> list[Path]:
    return [each for each in segments if read_json(each / "segment.json")["fingerprint"] == fingerprint]


def _still_whole(segments: Sequence[Path], keys: pa.ChunkedArray) -> dict[Path, Rows]:
    """Those whose every item is still in the corpus, with its row there."""
    if not segments:
        return {}
    held = [keys_in(each).combine_chunks() for each in segments]
    rows = pc.index_in(pa.chunked_array(held), keys).fill_null(-1).to_numpy().astype(np.int64)
    by_segment = np.split(rows, np.cumsum([len(each) for each in held])[:-1])
    return {segment: rows for segment, rows in zip(segments, by_segment, strict=True) if rows.min() >= 0}


def _worth_keeping(whole: dict[Path, Rows], distinct: int, sizes: Sizes) -> dict[Path, Rows]:
    kept, waiting = dict(whole), distinct - sum(map(len, whole.values()))
    for segment in sorted(whole, key=lambda segment: len(whole[segment])):
        size = len(whole[segment])
        if size < sizes.small or size < min(_OUTWEIGHS * waiting, sizes.most // 2):
            del kept[segment]
            waiting += size
    return kept


def plan_segments(
    out: Path, earlier: Sequence[Path], fingerprint: str, keys: pa.ChunkedArray, same: Rows, sizes: Sizes
) -> list[Planned]:
    """Makes the folders. `keys` covers each row's content, and `same` numbers the distinct items from 0."""
    firsts = np.unique(same, return_index=True)[1]
    kept = _worth_keeping(_still_whole(made_by(earlier, fingerprint), keys), len(firsts), sizes)
    planned: list[Planned] = []
    is_new = np.ones(len(firsts), np.bool_)
    for segment, rows in kept.items():
        folder = segment_folder(out, len(planned))
        for file in segment.iterdir():
            share(file, folder / file.name)
        is_new[same[rows]] = False
        planned.append(Planned(folder, rows, True))
    new = np.sort(firsts[is_new])
    for run in np.array_split(new, math.ceil(len(new) / sizes.most)) if len(new) else ():
        folder, rows = segment_folder(out, len(planned)), run[np.argsort(same[run])]
        write_table(folder / "keys.parquet", pa.table({"key": keys.take(rows)}))
        write_json(folder / "segment.json", {"fingerprint": fingerprint})
        planned.append(Planned(folder, rows, False))
    return planned
