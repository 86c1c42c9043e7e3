"""Embeddings, cached by content and model."""

import inspect
import math
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.digests import digest, file_key
from parrotwatch.runtime.executor import Executor, Threads, cores, in_threads
from parrotwatch.runtime.stamps import source_stamp
from parrotwatch.runtime.threads import one_blas_thread
from parrotwatch.settings.images import WEIGHT_FREE, Embedder, Reading
from parrotwatch.storage.shards import ShardCache, cut
from parrotwatch.vision.corpus import Corpus, load
from parrotwatch.vision.statistics import cell_statistics, statistics

if TYPE_CHECKING:
    from parrotwatch.vision.network import Network

Embeddings = NDArray[np.float16]
Extras = Callable[[Image.Image], dict[str, bytes]]

BATCH = 8
_MOST_WORKERS = 8  # each holds a copy of the model


class Features(NamedTuple):
    embeddings: Embeddings  # (n, features)
    cells: NDArray[np.float32]  # (n, GRID * GRID, features), row by row; no features without `layout_depths`


@dataclass(frozen=True)
class Backbone:
    name: str
    reading: Reading
    weights: str | None = None
    weights_key: str | None = None
    root: Path = Path()  # what `weights` is relative to
    layout_depths: tuple[float, ...] = ()

    @classmethod
    def choose(cls, settings: Embedder, root: Path, synthetic: bool) -> Backbone:
        key = weights_key(weights_file(root, settings.weights))
        return cls(settings.model(synthetic), settings.reading, settings.weights, key, root)

    @classmethod
    def from_json(cls, values: dict[str, Any], root: Path) -> Backbone:
        reading: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in values["reading"].items()}
        depths = tuple(values.get("layout_depths", ()))
        return cls(values["name"], Reading(**reading), values["weights"], values["weights_key"], root, depths)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "root"}

    @property
    def fingerprint(self) -> str:
        """Covers the model, this machine's arithmetic, and all the code between a file and its features."""
        eight_bits = False
        if self.name != WEIGHT_FREE:
            from parrotwatch.vision.network import uses_int8

            eight_bits = uses_int8(self.reading)
        model = self.name, self.reading, self.layout_depths, self.weights_key
        return digest(*model, eight_bits, source_stamp(Path(__file__)))

    def features(self, images: Sequence[Image.Image]) -> Features:
        """A picture's never depend on the others: a network whose rounding would sees them one at a time."""
        if self.name == WEIGHT_FREE:
            embeddings = np.stack([statistics(image) for image in images])
            cells = np.stack([cell_statistics(image) for image in images])
        else:
            from parrotwatch.vision.network import squeezed

            network, pixels = _network(self), np.stack([squeezed(image, self.reading.size) for image in images])
            step = BATCH if network.is_exact_in_batches else 1
            batches = [network(pixels[start : start + step]) for start in range(0, len(pixels), step)]
            embeddings, cells = map(np.concatenate, zip(*batches, strict=True))
        return Features(embeddings.astype(np.float16), cells)

    def embed(self, images: Sequence[Image.Image]) -> Embeddings:
        return self.features(images).embeddings

    @contextmanager
    def _one_thread(self) -> Iterator[None]:
        """Loads the model, for threads that start within this context and each run it on one core."""
        with one_blas_thread():
            if self.name == WEIGHT_FREE:
                yield
                return
            import torch

            _network(self)
            before = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(before)

    def each[Job, Result](self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """On all cores. A job is one thread's work from start to end, so its result is the same in any batch."""
        with self._one_thread():
            return in_threads(work, jobs)

    def in_batches[Job, Result](
        self, work: Callable[[Sequence[Job]], list[Result]], jobs: Sequence[Job]
    ) -> list[Result]:
        """As `each`, for work that gives the model several pictures at once."""
        batches = min(len(jobs), cores() * math.ceil(len(jobs) / (cores() * BATCH)))
        runs = [jobs[len(jobs) * number // batches : len(jobs) * (number + 1) // batches] for number in range(batches)]
        return [result for results in self.each(work, runs) for result in results]

    def executor(self, chosen: Executor) -> Executor:
        """For shards of work with this model."""
        chosen = chosen.capped(_MOST_WORKERS).preferring_threads()
        return _ModelThreads(chosen.workers, backbone=self) if isinstance(chosen, Threads) else chosen

    def embed_corpus(self, corpus: Corpus, folder: Path, executor: Executor, extras: Extras) -> list[Path]:
        """Parquet shards of `key`, `embedding` and the columns that `extras` makes of each picture."""
        shards = cut(corpus.files.select(["key", "path"]), 96)
        work = partial(_embed_shard, self, corpus.root, extras)
        fingerprint = digest(self.fingerprint, source_stamp(Path(inspect.getfile(extras))))
        return ShardCache(folder, fingerprint, self.executor(executor)).map(work, shards)


@dataclass(frozen=True)
class _ModelThreads(Threads):
    backbone: Backbone = field(kw_only=True)

    def _results[Job, Result](self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        if jobs:
            with self.backbone._one_thread():
                yield from super()._results(work, jobs)


def weights_file(root: Path, weights: str | None) -> Path | None:
    file = root / Path(weights).expanduser() if weights else None
    if file and not file.is_file():
        raise ParrotwatchError(f"the weights file {file} does not exist")
    return file


def weights_key(file: Path | None) -> str | None:
    return file_key(file) if file else None


def stack(embeddings: Sequence[bytes]) -> Embeddings:
    return np.frombuffer(b"".join(embeddings), np.float16).reshape(len(embeddings), -1)


def _embed_shard(backbone: Backbone, root: Path, extras: Extras, shard: pa.Table) -> pa.Table:
    rows = []
    for start in range(0, len(shard), BATCH):
        batch = shard.slice(start, BATCH).to_pylist()
        images = [load(root, row) for row in batch]
        for row, image, embedding in zip(batch, images, backbone.embed(images), strict=True):
            rows.append({"key": row["key"], "embedding": embedding.tobytes(), **extras(image)})
    return pa.Table.from_pylist(rows)


@lru_cache(maxsize=2)  # one for `check`, one for `attribute`
def _network(backbone: Backbone) -> Network:
    file = weights_file(backbone.root, backbone.weights)
    if weights_key(file) != backbone.weights_key:
        raise ParrotwatchError(f"{file} has changed since the last run: `parrotwatch run` again")
    import torch

    from parrotwatch.vision.network import Network

    if multiprocessing.parent_process():  # one of a pool of workers
        torch.set_num_threads(max(1, cores() // _MOST_WORKERS))
    return Network(backbone.name, file, backbone.reading, backbone.layout_depths)
