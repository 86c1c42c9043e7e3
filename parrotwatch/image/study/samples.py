"""The parroting study on images: its samples and their edits, and the scores of `match` and the hash."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator
from PIL import Image

from parrotwatch.image.build import Indexer
from parrotwatch.image.detector import MatchDetector
from parrotwatch.image.match.search import Searcher
from parrotwatch.image.study import edits
from parrotwatch.judging.calibration import Calibration, uniform
from parrotwatch.judging.items import Finding
from parrotwatch.settings.images import VaryImages
from parrotwatch.storage.files import read_table
from parrotwatch.storage.shards import ShardCache, cut
from parrotwatch.study.folder import STUDY_SAMPLES, Study, finding_table, score_table
from parrotwatch.vision.corpus import Corpus, Row, load
from parrotwatch.vision.phash import hamming, phash
from parrotwatch.vision.pixels import model_input

_EDITED = {"mod1": edits.light, "mod2": edits.heavy}
_TOO_CLOSE = 2.0  # grey levels, on average: a training edit this close to mod1 would give the test away


def _rng(seed: int, key: str, purpose: str) -> Generator:
    return np.random.default_rng(int(uniform(seed, f"{purpose}:{key}") * 2**48))


def _variant(image: Image.Image, key: str, subset: str, seed: int) -> Image.Image:
    return _EDITED[subset](image, _rng(seed, key, subset)) if subset in _EDITED else image


def is_ink(files: pa.Table) -> bool:
    return bool(files["line_art"].to_numpy().mean() >= 0.8)


def choose(files: pa.Table, settings: VaryImages) -> pa.Table:
    """One file per distinct picture, and the same seeded share of each split."""
    rows = list({row["pixels"]: row for row in reversed(files.to_pylist())}.values())[::-1]
    training = sum(row["split"] == "train" for row in rows)
    share = settings.train / training if settings.train and training else 1.0
    return pa.Table.from_pylist([row for row in rows if uniform(settings.seed, row["pixels"]) < share], files.schema)


def write_study(folder: Path, corpus: Corpus, settings: VaryImages, ink: bool, cache: ShardCache) -> None:
    """Pixels pass through files, so a corpus may be larger than memory."""
    chosen, shape = corpus.files, (1 if ink else 3, settings.size, settings.size)
    shards = cut(chosen.select(["path", "key"]), 128)
    parts = cache.map(partial(_pictures, corpus.root, settings, shape[0]), shards)
    paths = dict(zip(chosen["key"].to_pylist(), chosen["path"].to_pylist(), strict=True))
    splits = dict(zip(chosen["key"].to_pylist(), chosen["split"].to_pylist(), strict=True))

    samples: list[Row] = []
    sources: list[int] = []
    with tempfile.TemporaryFile(dir=folder) as pixels, tempfile.TemporaryFile(dir=folder) as further:
        for row in (row for part in parts for row in read_table(part).to_pylist()):
            split, first = splits[row["key"]], len(samples)
            subsets = [split, *_EDITED] if split == "train" else [split]
            for subset, picture in zip(subsets, row["pictures"], strict=False):
                # The splits keep duplicates together, so no sample has a twin in another.
                samples.append({"id": paths[row["key"]], "subset": subset, "complex": True, "duplicate": False})
                pixels.write(picture)
            for picture in row["edits"] if split == "train" else ():
                sources.append(first)
                further.write(picture)
        arrays = [
            np.memmap(file, np.uint8, "r", shape=(count, *shape)) if count else np.zeros((0, *shape), np.uint8)
            for file, count in ((pixels, len(samples)), (further, len(sources)))
        ]
        table = pa.Table.from_pylist(samples, STUDY_SAMPLES)
        Study(table, arrays[0], arrays[1], np.array(sources, np.int64), ink).save(folder)


def _pictures(root: Path, settings: VaryImages, channels: int, shard: pa.Table) -> pa.Table:
    """Edits are made whatever a file's split, since the cache knows only its content."""
    rows = []
    for row in shard.to_pylist():
        image, key = load(root, row), row["key"]
        shown = [_variant(image, key, subset, settings.seed) for subset in ("plain", *_EDITED)]
        rng = _rng(settings.seed, key, "training")
        shown += [edits.light(image, rng) for _ in range(settings.edits)]
        pictures = [model_input(each, settings.size, channels) for each in shown]
        fresh = [each for each in pictures[3:] if np.abs(each.astype(np.int16) - pictures[1]).mean() > _TOO_CLOSE]
        rows.append(
            {"key": key, "pictures": [p.tobytes() for p in pictures[:3]], "edits": [p.tobytes() for p in fresh]}
        )
    blobs = pa.list_(pa.binary())
    return pa.Table.from_pylist(rows, pa.schema({"key": pa.string(), "pictures": blobs, "edits": blobs}))


def score_study(study: Study, files: pa.Table, indexer: Indexer, embedded: list[Path], seed: int) -> pa.Table:
    """Rows of `scores`, against an index of the study's training images alone, taken from `embedded`."""
    train = files.filter(pc.is_in(files["path"], study.samples["id"].take(study.rows("train"))))
    keys = dict(zip(files["path"].to_pylist(), files["key"].to_pylist(), strict=True))
    queries = [row | {"path": row["id"], "key": keys[row["id"]]} for row in study.samples.to_pylist()]
    indexer.layout.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=indexer.layout.cache) as folder:
        indexer.write(Path(folder), train, embedded)
        question = partial(_score, indexer.root, seed)
        findings, distances = zip(*indexer.ask(Path(folder), question, queries, "Matching images"), strict=True)
    by_match = finding_table(study.samples, "images", "match", "default", findings)
    return pa.concat_tables([by_match, score_table(study.samples, "images", "hash", "phash", -np.array(distances))])


def _score(root: Path, seed: int, searcher: Searcher, row: Row) -> tuple[Finding, int]:
    image = _variant(load(root, row), row["key"], row["subset"], seed)
    (finding,) = MatchDetector(searcher, Calibration([])).find_here([image], 1)  # the study calibrates for itself
    return replace(finding, detail=None), int(hamming(searcher.gallery.hashes, phash(image)).min())
