"""Time and peak memory of indexing generated images: python -m benchmarks.image_scale [COUNT...]."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.art import list_files
from benchmarks.image_accuracy import document
from parrotwatch.artists.painters import SUBJECTS, Painter
from parrotwatch.image import edits
from parrotwatch.image.backbone import Backbone
from parrotwatch.image.build import Indexer, build_index
from parrotwatch.image.index import ImageIndex
from parrotwatch.image.pixels import jpeg
from parrotwatch.image.reader import read_image
from parrotwatch.settings.images import IndexImages
from parrotwatch.storage.executor import IN_PROCESS

QUERIES = 100


def generate(folder, count):
    rng = np.random.default_rng(0)
    for number in range(count):
        painter = replace(Painter.invent(rng), width=rng.uniform(4, 7))  # broad strokes are quick to paint
        (folder / f"{number}.jpg").write_bytes(jpeg(painter.paint(SUBJECTS[number % len(SUBJECTS)], rng)))


def index(corpus, count):
    """One row of the table. One process does all the work, so that its clock and memory tell the whole story."""
    settings, rng = IndexImages(), np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.perf_counter()
        files = list_files(corpus, {f"{number}.jpg": None for number in range(count)})
        indexer = Indexer(corpus, Backbone.choose(settings, corpus, False), settings, Path(cache), IN_PROCESS)
        build_index(folder, files, indexer, synthetic=True)
        wall, cpu = time.perf_counter() - start, time.process_time()
        size = sum(file.stat().st_size for file in folder.iterdir())

        sources = [f"{number}.jpg" for number in rng.integers(count, size=QUERIES)]
        pictures = [edits.heavy(read_image((corpus / path).read_bytes()), rng) for path in sources]
        queries, start = list(map(document, sources, pictures)), time.process_time()
        rows = ImageIndex(folder, corpus, Path(cache)).check(queries, "match", 1, 0.01)
        each = (time.process_time() - start) / QUERIES
    caught = sum(row["flagged"] and row["matches"][0]["id"] == row["id"] for row in rows)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cells = f"{wall:.0f} s", f"{cpu:.0f} s", f"{peak / 1e6:.0f} MB", f"{size / 1e6:.0f} MB", f"{each * 1000:.0f} ms"
    return f"| {count:,} | {' | '.join(cells)} | {caught}/{QUERIES} |"


def main():
    counts = [int(argument) for argument in sys.argv[1:]] or [2000, 20000]
    print(f"| Images | Wall | CPU | Peak memory | Index | CPU per query | mod2 caught |\n|{'---|' * 7}")
    with tempfile.TemporaryDirectory() as corpus:
        generate(Path(corpus), max(counts))
        for count in counts:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print(fresh.submit(index, Path(corpus), count).result(), flush=True)


if __name__ == "__main__":
    main()
