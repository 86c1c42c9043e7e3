"""Building the index that `check` asks, and calibrating it on the corpus itself."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.image.match import projection, segment, views, votes
from parrotwatch.image.match.gallery import write_gallery
from parrotwatch.image.match.projection import Projection, fit_projection
from parrotwatch.image.match.search import Searcher
from parrotwatch.image.match.segment import Record, Segment, write_segment
from parrotwatch.image.match.views import Viewer
from parrotwatch.image.match.votes import write_votes
from parrotwatch.image.neighbours import neighbourhood
from parrotwatch.judging.calibration import uniform
from parrotwatch.judging.neighbours import Neighbourhood, write_neighbourhoods
from parrotwatch.judging.recalibration import calibrate
from parrotwatch.runtime.atomic import atomic
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.executor import IN_PROCESS, Executor
from parrotwatch.runtime.meter import Meter
from parrotwatch.runtime.progress import say
from parrotwatch.runtime.stamps import source_stamp
from parrotwatch.runtime.threads import one_blas_thread
from parrotwatch.settings.images import IndexImages
from parrotwatch.storage.files import read_table, write_json
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.migrations import carry_over_images
from parrotwatch.storage.segments import Earlier, Planned, Sizes, keys_in, made_by, plan_segments, segments_in
from parrotwatch.storage.shards import ShardCache, cut
from parrotwatch.storage.sharing import copy_listing
from parrotwatch.vision.backbone import BATCH, Backbone
from parrotwatch.vision.blobs import Blobs
from parrotwatch.vision.corpus import Row, load
from parrotwatch.vision.reader import read_image

type Question[Result] = Callable[[Searcher, Row], Result]


SIZES = Sizes(small=512, most=2**15)
_ASKED = 32  # pictures per job


@dataclass(frozen=True)
class Indexer:
    """What it takes to index a corpus and to query it with many pictures. It travels to worker processes."""

    root: Path  # of the corpus
    backbone: Backbone
    settings: IndexImages
    layout: Layout
    executor: Executor

    def write(self, folder: Path, files: pa.Table, earlier: Sequence[Path]) -> list[Planned]:
        """A gallery of `files`. Only those that no `earlier` segment holds are embedded."""
        viewer = Viewer(self.backbone, self._projection())
        stamps = [_stamp(module.__file__) for module in (views, votes, segment)]
        fingerprint = digest(self.backbone.fingerprint, viewer.projection.axes.tobytes(), stamps)
        planned = _plan(folder, earlier, fingerprint, files)
        wanted = files.take(
            np.concatenate([np.zeros(0, np.int64), *(each.rows for each in planned if not each.is_kept)])
        )
        cache = ShardCache(
            self.layout.unpublished / "embeddings_of_images", fingerprint, self.backbone.executor(self.executor)
        )
        records = self._records(wanted.select(["key", "path"]), made_by(earlier, fingerprint), viewer, cache)
        _fill(folder, planned, records, files, viewer.projection)
        return planned

    def _records(self, wanted: pa.Table, donors: list[Path], viewer: Viewer, cache: ShardCache) -> Iterator[Record]:
        held: dict[str, tuple[Segment, int]] = {}
        for folder, opened in zip(donors, map(Segment, donors), strict=True):
            held |= {key: (opened, row) for row, key in enumerate(keys_in(folder).to_pylist())}
        missing = wanted.filter(pc.invert(pc.is_in(wanted["key"], pa.array(held, pa.string()))))
        parts = cache.map(partial(_record_shard, viewer, self.root), cut(missing, 48)) if len(missing) else []
        fresh = (record for part in parts for record in read_table(part).to_pylist())
        return (Segment.record(*held[key]) if key in held else next(fresh) for key in wanted["key"].to_pylist())

    def _projection(self) -> Projection:
        file = self.layout.cache / "layout_projection" / digest(self.backbone.fingerprint, _stamp(projection.__file__))
        if not file.exists():
            shutil.rmtree(file.parent, ignore_errors=True)
            with atomic(file) as scratch:
                fit_projection(self.backbone).save(scratch)
        return Projection.load(file)

    def ask[Result](self, folder: Path, question: Question[Result], rows: Sequence[Row], title: str) -> list[Result]:
        """One answer per row from the gallery in `folder`, spread over the executor."""
        jobs = list(batched(rows, _ASKED, strict=False))
        answers = self.backbone.executor(self.executor).map(partial(self._ask, folder, question), jobs, title)
        return [answer for job in answers for answer in job]

    def _ask[Result](self, folder: Path, question: Question[Result], rows: Sequence[Row]) -> list[Result]:
        searcher = Searcher.open(folder, self.backbone, self.settings.shortlist)
        with one_blas_thread():
            return [question(searcher, row) for row in rows]


def _stamp(module_file: str | None) -> str:
    return source_stamp(Path(str(module_file)))


def _record_shard(viewer: Viewer, root: Path, shard: pa.Table) -> pa.Table:
    rows = shard.to_pylist()
    with one_blas_thread():
        batches = batched(rows, BATCH, strict=False)
        records = [record for batch in batches for record in viewer.records([load(root, row) for row in batch])]
    return pa.Table.from_pylist(records).append_column("key", shard["key"])


def _plan(folder: Path, earlier: Sequence[Path], fingerprint: str, files: pa.Table) -> list[Planned]:
    same = pc.index_in(files["key"], pc.unique(files["key"])).to_numpy().astype(np.int64)
    return plan_segments(folder, earlier, fingerprint, files["key"], same, SIZES)


def _fill(folder: Path, planned: list[Planned], records: Iterator[Record], files: pa.Table, fitted: Projection) -> None:
    """`records` are those of the new segments, in order."""
    for each in (each for each in planned if not each.is_kept):
        write_segment(each.folder, islice(records, len(each.rows)), len(each.rows), len(fitted.signs))
        write_votes(each.folder, segments_in(folder))
    write_gallery(folder, files, fitted)


def build_index(listing: Path, files: pa.Table, indexer: Indexer, earlier: Earlier, facts: Row, out: Path) -> None:
    copy_listing(listing, out)
    planned = indexer.write(out, files, earlier.segments)
    fingerprint = digest(_stamp(__file__), indexer.settings)
    facts = facts | calibrate(out, earlier, planned, fingerprint, partial(_neighbourhoods, out, indexer))
    _write_facts(out, indexer, facts | {"images": len(files)})
    kept = sum(len(each.rows) for each in planned if each.is_kept)
    say(f"Indexed {len(files):,} images, of which {kept:,} were at hand.")


def rebuild_index(layout: Layout, old: Path, out: Path) -> None:
    """From the thumbnails that an index of an earlier format holds."""
    items, facts = carry_over_images(old, out)
    settings = IndexImages(shortlist=facts["shortlist"])
    backbone = Backbone.from_json(facts["backbone"], layout.root)
    backbone = replace(backbone, layout_depths=backbone.layout_depths or settings.layout_depths)
    viewer, thumbnails = Viewer(backbone, fit_projection(backbone)), Blobs(old, "thumbnails")
    meter = Meter("Reading the index's thumbnails", len(thumbnails))

    def record(number: int) -> Record:
        meter.update(number + 1)
        return viewer.records([read_image(thumbnails[number])])[0] | {"thumbnail": thumbnails[number]}

    with one_blas_thread():
        _fill(out, _plan(out, [], "upgraded", items), map(record, range(len(thumbnails))), items, viewer.projection)
    indexer = Indexer(layout.root, backbone, settings, layout, IN_PROCESS)
    write_neighbourhoods(out, _neighbourhoods(out, indexer))
    _write_facts(out, indexer, facts)


def _write_facts(folder: Path, indexer: Indexer, facts: Row) -> None:
    search = {"backbone": indexer.backbone.to_json(), "shortlist": indexer.settings.shortlist}
    write_json(folder / "index.json", facts | search)


def _neighbourhoods(folder: Path, indexer: Indexer) -> list[Neighbourhood]:
    settings, items = indexer.settings, read_table(folder / "items.parquet", ["key", "path", "phash"]).to_pylist()
    distinct = {item["phash"]: item | {"row": row} for row, item in enumerate(items)}
    chosen = sorted(distinct.values(), key=lambda item: uniform(settings.seed, item["key"]))
    return indexer.ask(folder, _neighbourhood, chosen[: settings.calibration_items], "Calibrating images")


def _neighbourhood(searcher: Searcher, item: Row) -> Neighbourhood:
    return neighbourhood(searcher, item["row"], item["path"])
