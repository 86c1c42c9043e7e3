"""The real paintings and diffusion outputs that the image benchmarks share, and how they are split."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from parrotwatch.flows.repository import create_workspace

from benchmarks.measure import DATA
from benchmarks.scale import reproduce
from parrotwatch import Workspace
from parrotwatch.judging.calibration import uniform, wilson
from parrotwatch.rows import Document
from parrotwatch.runtime.digests import file_key
from parrotwatch.runtime.executor import IN_PROCESS
from parrotwatch.storage.shards import ShardCache
from parrotwatch.vision.corpus import survey

ART = DATA / "art"
CACHE = Path(tempfile.gettempdir()) / "parrotwatch-benchmarks"


def manifest():
    """Path below ART to its row of manifest.csv."""
    with (ART / "manifest.csv").open() as file:
        return {row["path"]: row for row in csv.DictReader(file)}


def is_unseen(path):
    """A quarter of the originals are kept out of every index and every training."""
    return uniform(1, path) < 0.25


def list_files(root, groups):
    """What ingest makes of these paths below `root`, each given with its group or None."""
    rows = [
        {"path": path, "size": (root / path).stat().st_size, "key": file_key(root / path), "group": group or None}
        for path, group in sorted(groups.items())
    ]
    with tempfile.TemporaryDirectory() as cache:
        return survey(root, pa.Table.from_pylist(rows), ShardCache(Path(cache), "survey", IN_PROCESS), seed=0)[0]


def indexed_workspace(folder, corpus):
    """A workspace at default settings, indexed as `run index` does it. `corpus` maps names to files' bytes."""
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for name, data in corpus.items():
        (folder / "corpus" / name).write_bytes(data)
    for stale in {path.name for path in (folder / "corpus").iterdir()} - set(corpus):
        (folder / "corpus" / stale).unlink()
    if not (folder / "workspace").exists():
        create_workspace(folder / "workspace", {"images": folder / "corpus"}, "quick")
    reproduce(folder / "workspace", "index")
    return Workspace(folder / "workspace")


def document(name, image):
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return Document(name, file.getvalue())


def share(hits):
    """A table cell: percent, 95% interval and count."""
    count, n = int(np.sum(hits)), len(hits)
    low, high = wilson(count, n)
    return f"{100 * count / n:.1f}% ({low:.0f} to {high:.0f}; {count}/{n})"


def print_table(first, columns):
    """Markdown, from {heading: {row name: cell}}."""
    print(f"\n| {first} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name in dict.fromkeys(name for cells in columns.values() for name in cells):
        print(f"| {name} | {' | '.join(cells.get(name, '') for cells in columns.values())} |", flush=True)
