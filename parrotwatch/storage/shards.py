"""Per-sample work, done once per content and kept in Parquet shards outside DVC's outputs."""

import shutil
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.executor import IN_PROCESS, Executor
from parrotwatch.runtime.progress import say
from parrotwatch.storage.files import read_table, write_table

type Shard = Path | pa.Table
Work = Callable[[pa.Table], pa.Table]

_WORTH_WORKERS = 16  # recipes: fewer take less time than starting processes


def cut(table: pa.Table, rows: int) -> list[pa.Table]:
    """Shards of about `rows` rows. They end where the `key` column says, so a new row changes one shard."""
    shards, start = [], 0
    for end, key in enumerate(table["key"].to_pylist(), 1):
        chosen = end - start >= rows // 2 and zlib.crc32(key.encode()) % max(rows // 2, 1) == 0
        if chosen or end - start >= 2 * rows or end == len(table):
            shards.append(table.take(np.arange(start, end)))  # a slice would pickle the whole table
            start = end
    return shards


def shard_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:05d}.parquet"


def copy_shards(parts: Sequence[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, part in enumerate(parts):
        shutil.copyfile(part, shard_path(folder, number))


def text_digest(texts: pa.Array) -> str:
    """Of an array of strings without nulls, and many times as fast as that of a list."""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\0")
    return digest(joined[0].as_buffer().to_pybytes())


class Recipe(Protocol):
    """How to make a table. The key covers all that goes into it."""

    @property
    def key(self) -> str: ...

    def table(self) -> pa.Table: ...


def _make(job: tuple[Recipe, Path]) -> None:
    recipe, target = job
    write_table(target, recipe.table())


def _load(shard: Shard, columns: list[str] | None = None) -> pa.Table:
    return read_table(shard, columns) if isinstance(shard, Path) else shard


@dataclass(frozen=True)
class _Job:
    work: Work
    shard: Shard
    donors: dict[Path, pa.Array]  # earlier results, and the keys to take from each
    target: Path

    def run(self) -> int:
        table = _load(self.shard)
        keys = pc.unique(table["key"])
        pieces, missing = [], keys
        for donor, wanted in self.donors.items():
            earlier = read_table(donor)
            pieces.append(earlier.filter(pc.is_in(earlier["key"], wanted)))
            missing = missing.filter(pc.invert(pc.is_in(missing, wanted)))
        if len(missing):
            pieces.append(self.work(table.take(pc.index_in(missing, table["key"]))))
        result = pa.concat_tables(pieces)
        write_table(self.target, result.take(pc.sort_indices(pc.index_in(result["key"], keys))))
        return len(missing)


@dataclass(frozen=True)
class ShardCache:
    """`fingerprint` covers the parameters and code; the `key` column of a row covers its content."""

    folder: Path
    fingerprint: str
    executor: Executor

    def map(self, work: Work, shards: Sequence[Shard]) -> list[Path]:
        """One result file per shard. `work` sees each new key once, and returns one or more rows with that `key`."""
        store = self._store()
        keys = [pc.unique(_load(shard, ["key"])["key"]) for shard in shards]
        targets = [store / f"{text_digest(each)}.parquet" for each in keys]
        stale = {target: number for number, target in enumerate(targets) if not target.exists()}
        donors = _find_donors(sorted(store.glob("*.parquet")), [keys[number] for number in stale.values()])
        jobs = [_Job(work, shards[stale[target]], found, target) for target, found in zip(stale, donors, strict=True)]
        computed = sum(self.executor.map(_Job.run, jobs, f"{self.folder.name}, in shards"))
        say(f"{self.folder.name}: computed {computed:,}, reused {sum(map(len, keys)) - computed:,}")
        self._keep_only(targets)
        return targets

    def files(self, recipes: Sequence[Recipe]) -> list[Path]:
        """One file per recipe, for work that is done a whole shard at a time."""
        store = self._store()
        targets = [store / f"{each.key}.parquet" for each in recipes]
        missing = {target: recipe for recipe, target in zip(recipes, targets, strict=True) if not target.exists()}
        executor = self.executor if len(missing) > _WORTH_WORKERS else IN_PROCESS
        executor.map(_make, [(recipe, target) for target, recipe in missing.items()], self.folder.name)
        self._keep_only(targets)
        return targets

    def beside(self, step: str) -> ShardCache:
        """For another step of the same stage, as a cache keeps only what its last call used."""
        return replace(self, folder=self.folder.with_name(f"{self.folder.name}_{step}"))

    def _store(self) -> Path:
        (store := self.folder / self.fingerprint).mkdir(parents=True, exist_ok=True)
        return store

    def _keep_only(self, targets: Sequence[Path]) -> None:
        for unused in set(self._store().iterdir()) - set(targets):
            unused.unlink()
        for outdated in set(self.folder.iterdir()) - {self._store()}:
            shutil.rmtree(outdated)


def _find_donors(parts: list[Path], wanted: list[pa.Array]) -> list[dict[Path, pa.Array]]:
    if not parts or not wanted:
        return [{} for _ in wanted]
    held = [pc.unique(read_table(part, ["key"])["key"]) for part in parts]
    owners = np.append(np.repeat(np.arange(len(parts)), [len(keys) for keys in held]), -1)
    places = pc.index_in(pa.chunked_array(wanted), pa.concat_arrays(held)).fill_null(-1).to_numpy()
    per_shard = np.split(owners[places], np.cumsum([len(keys) for keys in wanted])[:-1])
    return [
        {parts[part]: keys.filter(pa.array(owner == part)) for part in np.unique(owner) if part >= 0}
        for keys, owner in zip(wanted, per_shard, strict=True)
    ]
