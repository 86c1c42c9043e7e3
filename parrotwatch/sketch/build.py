"""Building the sketch index, and calibrating it on the corpus itself."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.judging.neighbours import Neighbourhood, write_neighbourhoods
from parrotwatch.judging.recalibration import calibrate
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.jit import Array
from parrotwatch.runtime.progress import say
from parrotwatch.settings.sketches import IndexSketches
from parrotwatch.sketch.batch import curves_in
from parrotwatch.sketch.graph_hash import graph_hashes
from parrotwatch.sketch.hashes import SIX_BITS, write_hashes
from parrotwatch.sketch.match.detector import Matcher
from parrotwatch.sketch.match.entries import Entries, Members, index_in_memory
from parrotwatch.sketch.match.segment import FLAT_UP_TO, Segment
from parrotwatch.sketch.match.simplicity import STOCK
from parrotwatch.sketch.match.strata import rare_bands
from parrotwatch.sketch.match.views import outward_maps
from parrotwatch.sketch.record import COMPLEX_CURVES
from parrotwatch.sketch.study.samples import draws_of, read_columns
from parrotwatch.storage.files import open_table, read_table, write_json
from parrotwatch.storage.migrations import carry_over_sketches
from parrotwatch.storage.segments import Earlier, Planned, Sizes, plan_segments, segment_folder
from parrotwatch.storage.shards import ShardCache, shard_paths
from parrotwatch.storage.sharing import copy_listing

SIZES = Sizes(small=FLAT_UP_TO, most=2**18)
_MOST_WORKERS = 4  # each holds a segment, which takes up to 2 GB


def build_index(sketches: Path, settings: IndexSketches, cache: ShardCache, earlier: Earlier, out: Path) -> None:
    copy_listing(sketches, out)
    planned, members = _write_segments(sketches, settings, cache, earlier, out)
    members.save(out)
    count = len(members.entry_of)
    del members
    pa.default_memory_pool().release_unused()
    search = partial(_neighbourhoods, out, settings)
    facts = calibrate(out, earlier, planned, digest(cache.fingerprint, settings), search)
    synthetic = read_table(out / "samples.parquet", ["synthetic"])["synthetic"][0].as_py()
    write_json(out / "index.json", facts | {"hash_bins": settings.hash_bins, "synthetic": synthetic})
    shapes, kept = sum(len(each.rows) for each in planned), sum(len(each.rows) for each in planned if each.is_kept)
    say(f"Indexed {count:,} sketches as {shapes:,} shapes, of which {kept:,} were at hand.")


def rebuild_index(old: Path, out: Path) -> None:
    """From the shapes that an index of an earlier format holds."""
    segment, members = index_in_memory(*carry_over_sketches(old, out))
    segment.save(segment_folder(out, 0))
    members.save(out)
    write_neighbourhoods(out, _neighbourhoods(out, IndexSketches()))


def _write_segments(
    sketches: Path, settings: IndexSketches, cache: ShardCache, earlier: Earlier, out: Path
) -> tuple[list[Planned], Members]:
    corpus, shards = read_columns(sketches, ["key", "group", "twin"]), shard_paths(sketches)
    twins = corpus["twin"].to_numpy()
    hashes, poses = _hashes_and_poses(shards, settings, cache)
    write_hashes(out, hashes, twins)
    same = np.unique(twins, return_inverse=True)[1]
    planned = plan_segments(out, earlier.segments, cache.fingerprint, corpus["key"], same, SIZES)
    jobs = [_Job(shards, each.rows, poses[each.rows], each.folder) for each in planned if not each.is_kept]
    pa.default_memory_pool().release_unused()
    cache.executor.capped(_MOST_WORKERS).map(_Job.run, jobs, "Indexing sketches, in segments")
    segments = [Segment.load(each.folder) for each in planned]
    return planned, Members.of(corpus, poses, segments, [each.rows for each in planned])


def _describe(bins: int, shard: pa.Table) -> pa.Table:
    curves = curves_in(shard)
    hashes, poses = graph_hashes(curves, (bins, SIX_BITS)), outward_maps(*curves)
    lists = pa.FixedSizeListArray.from_arrays
    return pa.table({"key": shard["key"], "hashes": lists(hashes.ravel(), 2), "pose": lists(poses.ravel(), 6)})


def _hashes_and_poses(shards: list[Path], settings: IndexSketches, cache: ShardCache) -> tuple[Array, Array]:
    """Per sketch, of the curves as its file has them."""
    hashes, poses = [], []
    for shard, part in zip(shards, cache.map(partial(_describe, settings.hash_bins), shards), strict=True):
        described = read_table(part)
        described = described.take(pc.index_in(read_table(shard, ["key"])["key"], described["key"]))
        hashes.append(pc.list_flatten(described["hashes"]).to_numpy().reshape(-1, 2))
        poses.append(pc.list_flatten(described["pose"]).to_numpy().reshape(-1, 2, 3))
    return np.concatenate(hashes), np.concatenate(poses)


class _Job(NamedTuple):
    shards: list[Path]
    rows: Array  # counted through the shards
    poses: Array
    folder: Path

    def run(self) -> None:
        shapes = curves_in(self._read(), "shape")
        pa.default_memory_pool().release_unused()  # Arrow would keep that room to the end
        Segment.build(shapes, self.poses).save(self.folder)

    def _read(self) -> pa.Table:
        rows, first, taken = np.sort(self.rows), 0, []
        for path in self.shards:
            with open_table(path) as file:
                low, high = np.searchsorted(rows, [first, first + file.metadata.num_rows])
                if high > low:
                    taken.append(file.read(["shape"]).take(rows[low:high] - first))
                first += file.metadata.num_rows
        return pa.concat_tables(taken).take(np.searchsorted(rows, self.rows))


def _neighbourhoods(folder: Path, settings: IndexSketches) -> list[Neighbourhood]:
    """Of a seeded sample of each stratum, with one sketch for each distinctive shape."""
    entries, names = Entries.load(folder), read_table(folder / "samples.parquet", ["id", "path"])
    drawings, firsts = np.unique(entries.entry_of, return_index=True)
    draws = draws_of(names, settings.seed)
    is_complex = entries.shapes.marked.sizes[drawings] >= COMPLEX_CURVES
    numbers, matcher = entries.shapes.numbers[drawings], Matcher(entries, names, {})

    def ask(eligible: Array) -> list[Neighbourhood]:
        return matcher.neighbourhoods(eligible[np.argsort(draws[eligible])[: settings.calibration_items]].tolist())

    small, large = (stratum & (numbers != STOCK) for stratum in (~is_complex, is_complex))
    found = ask(firsts[small]) + ask(firsts[large])
    for band, within in rare_bands(numbers[large]).items():
        found += [replace(each, stratum=band) for each in ask(firsts[large][within])]
    return found
