"""A corpus as Parquet shards, with stable ids, splits and a reason for whatever was left out."""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from parrotwatch.errors import ParrotwatchError
from parrotwatch.judging.calibration import split_of
from parrotwatch.rows import located
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.progress import say
from parrotwatch.sketch.ragged import runs
from parrotwatch.sketch.read.units import plan, read_units, with_content
from parrotwatch.sketch.record import COMPLEX_CURVES
from parrotwatch.storage.files import read_table, table_writer, write_table
from parrotwatch.storage.forgotten import NOTHING, Forgotten
from parrotwatch.storage.schemas import REJECTS, SAMPLES
from parrotwatch.storage.shards import ShardCache, shard_path, text_digest

_SHARD_ROWS = 8192
_LISTED = ["key", "id", "content", "reason", "path", "line", "damaged"]


def ingest(
    root: Path,
    manifest: pa.Table,
    groups: Mapping[str, str],
    seed: int,
    synthetic: bool,
    cache: ShardCache,
    out: Path,
    forgotten: Forgotten = NOTHING,
) -> None:
    planned = plan(root, manifest, cache.beside("units"))
    parts = cache.map(partial(read_units, root, forgotten=forgotten), planned)
    listings = [_listing(part, units) for part, units in zip(parts, planned, strict=True)]
    for row in pa.concat_tables(listings).filter(pc.field("damaged")).to_pylist():
        # A bulk file that ends early would leave an unknown part of the corpus unprotected.
        raise ParrotwatchError(f"{root / row['path']}: {row['reason']}")
    names, shards, rejects = _Names(listings), list[_Shard](), []
    for part, listing in zip(parts, map(names.settle, listings), strict=True):
        for row in listing.filter(listing["reason"].is_valid()).select(["id", "path", "reason", "line"]).to_pylist():
            rejects.append(
                {"corpus": "sketches", "stage": "ingest", **row, "reason": located(row["reason"], row["line"])}
            )
        usable = listing.filter(listing["reason"].is_null())
        for start in range(0, len(usable), _SHARD_ROWS):
            shards.append(_Shard.of(part, usable.slice(start, _SHARD_ROWS), groups, seed))
    if not shards:
        cause = f"{rejects[0]['path']}: {rejects[0]['reason']}" if rejects else "it is empty"
        raise ParrotwatchError(f"no usable sketch in {root} ({cause})")
    finished = cache.beside("shards").files(shards)
    count = _write(finished, synthetic, out)
    write_table(out / "rejects.parquet", pa.Table.from_pylist(rejects, REJECTS))
    say(f"Read {count:,} {'synthetic ' * synthetic}sketches; {len(rejects):,} rows in `rejects`.")


def _listing(part: Path, units: pa.Table) -> pa.Table:
    """The light columns, and each item's `row` in `part`, which holds a repeated unit once and counts lines from it."""
    table = read_table(part, _LISTED)
    owners = pc.index_in(table["key"], units["key"]).to_numpy()
    firsts = pc.index_in(units["key"], units["key"]).to_numpy()
    lows = np.searchsorted(owners, firsts)
    sizes = np.searchsorted(owners, firsts, "right") - lows
    rows = runs(lows, sizes)
    table = table.drop("key").take(rows)
    lines = pc.add(table["line"], np.repeat(units["lines_before"].to_numpy(), sizes))
    return table.drop("line").append_column("line", lines).append_column("row", pa.array(rows))


class _Names:
    """Different sketches under one id each get their content added to it. A repeat of both is listed as a reject."""

    def __init__(self, listings: list[pa.Table]) -> None:
        usable = pa.concat_tables(listings).select(["id", "content", "reason"]).filter(pc.field("reason").is_null())
        counts = pc.value_counts(usable["id"])
        ids = counts.field("values")
        # An id with a `#` may be one that another sketch is about to be given.
        doubtful = ids.filter(pc.or_(pc.greater(counts.field("counts"), 1), pc.match_substring(ids, "#")))
        contents = (
            usable.filter(pc.is_in(usable["id"], doubtful)).group_by("id").aggregate([("content", "count_distinct")])
        )
        self._shared = dict(
            zip(contents["id"].to_pylist(), contents["content_count_distinct"].to_numpy() > 1, strict=True)
        )
        self._seen: Counter[str] = Counter()

    def settle(self, table: pa.Table) -> pa.Table:
        if not self._shared:
            return table
        ids, contents, reasons = (table[name].to_pylist() for name in ("id", "content", "reason"))
        for row, id in enumerate(ids):
            if reasons[row] is None and id in self._shared:
                ids[row] = id = with_content(id, contents[row]) if self._shared[id] else id
                self._seen[id] += 1
                if self._seen[id] > 1:
                    reasons[row] = "a repeat: the corpus already has this id with this content"
        table = table.drop(["id", "reason"])
        return table.append_column("id", pa.array(ids, pa.string())).append_column(
            "reason", pa.array(reasons, pa.string())
        )


@dataclass(frozen=True)
class _Shard:
    """Usable rows of a part that was read, under their final ids."""

    part: Path
    rows: NDArray[np.int64]
    ids: pa.Array
    groups: dict[str, str]  # of their files
    seed: int

    @classmethod
    def of(cls, part: Path, listing: pa.Table, groups: Mapping[str, str], seed: int) -> _Shard:
        own = {path: groups[path] for path in pc.unique(listing["path"]).to_pylist() if path in groups}
        return cls(part, listing["row"].to_numpy(), pa.concat_arrays(listing["id"].chunks), own, seed)

    @property
    def key(self) -> str:
        return digest(self.part.name, self.rows.tobytes(), text_digest(self.ids), self.groups, self.seed)

    def table(self) -> pa.Table:
        """Split by document where known. Otherwise twins stay together, but not simple ones: all circles are twins."""
        table = read_table(self.part).take(self.rows)
        is_complex = table["count"].to_numpy() >= COMPLEX_CURVES
        paths, own, twins, contents = (table[name].to_pylist() for name in ("path", "group", "twin", "content"))
        known = [self.groups.get(path, group) for path, group in zip(paths, own, strict=True)]
        splits = [
            split_of(self.seed, group or (digest(twin) if flag else content))
            for group, twin, content, flag in zip(known, twins, contents, is_complex, strict=True)
        ]
        columns = {"key": table["content"], "group": pa.array(known, pa.string()), "split": pa.array(splits)}
        kept = ("path", "count", "twin", "curves", "constraints", "unsupported", "shape")
        return pa.table({**columns, "complex": is_complex, "id": self.ids, **{name: table[name] for name in kept}})


def _write(shards: Sequence[Path], synthetic: bool, out: Path) -> int:
    count = 0
    with table_writer(out / "samples.parquet", SAMPLES) as samples:
        for number, shard in enumerate(shards):
            shutil.copyfile(shard, shard_path(out, number))
            table = read_table(shard, ["id", "path", "group", "split", "complex", "count"])
            constants = {"corpus": pa.repeat("sketches", len(table)), "synthetic": pa.repeat(synthetic, len(table))}
            columns = {name: table[name] for name in table.column_names} | constants | {"curves": table["count"]}
            samples.write_table(pa.table(columns, SAMPLES))
            count += len(table)
    return count
