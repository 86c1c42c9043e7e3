"""Large sketch corpora, as real DVC stages: `python -m benchmarks.scale [stages] [addition] [millions] [accuracy]`.

The corpora and workspaces stay in build/scale, where the `check` benchmark finds them.
"""

import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from parrotwatch.flows.environment import prepare
from parrotwatch.flows.repository import create_workspace

from benchmarks import corpora
from benchmarks.measure import timed
from benchmarks.sketch_accuracy import Trial, show
from parrotwatch import Workspace
from parrotwatch.rows import Document
from parrotwatch.runtime.atomic import atomic
from parrotwatch.runtime.executor import Executor
from parrotwatch.sketch.read.jsonl import write_line
from parrotwatch.sketch.sample import sample_sketches

HOME = Path(os.environ.get("PARROTWATCH_SCALE", "build/scale")).resolve()
PAPER, MILLIONS = 535_358, 5_000_000
STAGES = ("ingest", "index_sketches", "index", "vary", "render", "select", "hash")
_PER_FILE = 26_768


def write_parts(job):
    path, count, seed = job
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.writelines(map(write_line, sample_sketches(count, seed)))


def corpus_files(size):
    (corpus := HOME / f"corpus-{size}").mkdir(parents=True, exist_ok=True)
    counts = enumerate(min(_PER_FILE, size - start) for start in range(0, size, _PER_FILE))
    jobs = [(corpus / f"{number:02d}.jsonl", count, 1000 + number) for number, count in counts]
    Executor().map(write_parts, [job for job in jobs if not job[0].exists()])
    return [path for path, _, _ in jobs]


def workspace(size, fresh=False):
    folder = HOME / f"ws-{size}"
    if fresh and folder.exists():
        shutil.rmtree(folder)
    if not folder.exists():
        create_workspace(folder, {"sketches": corpus_files(size)[0].parent}, "quick")
    return folder


def measured(folder, *command):
    """Wall seconds, and the most memory that the command and its children held at once, in GB, less mapped files."""
    prepare()
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            held = [each.memory_info() for each in (process, *process.children(recursive=True))]
        except psutil.Error:
            continue
        peak = max(peak, sum(each.rss - getattr(each, "shared", 0) for each in held))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, peak / 1e9


def reproduce(folder, stage):
    return measured(folder, "dvc", "repro", stage)


def run(folder, target):
    return measured(folder, "parrotwatch", "run", target)


def disk_ratio(folder, index):
    """The room that a workspace takes, in sizes of this index. As for `du`, a file with several names counts once."""

    def size(top):
        return sum({each.st_ino: each.st_blocks for each in map(Path.lstat, top.rglob("*"))}.values())

    return size(folder) / size(folder / "outputs" / index)


def stages(size=PAPER, names=STAGES):
    folder = workspace(size, fresh=True)  # or DVC would skip the stages being timed
    for name in names:
        print("| {:,} | {} | {:.0f} s | {:.1f} GB |".format(size, name, *reproduce(folder, name)), flush=True)
    print(f"The workspace takes {disk_ratio(folder, 'sketch_index'):.2f} times its index.")
    print(f"A warm check takes {1000 * latency(Workspace(folder), documents(200, 7)):.1f} ms.", flush=True)


def documents(count, seed):
    return [Document("query.jsonl", write_line(each)) for each in sample_sketches(count, seed)]


def latency(opened, asked):
    """The median, of queries that are asked one at a time and for the first time."""
    opened.check(documents(50, 8))
    return np.median([timed(partial(opened.check, each))[0] for each in asked])


def addition():
    """One sketch, added to the end of one of the corpus's files."""
    reproduce(folder := workspace(PAPER), "index")
    file, (added,) = HOME / f"corpus-{PAPER}" / "07.jsonl", documents(1, time.time_ns() % 2**30)
    with file.open("ab") as corpus:
        size = corpus.tell()
        corpus.write(added.data)
    try:
        seconds, _ = run(folder, "index")
    finally:
        os.truncate(file, size)
    (row,), disk = Workspace(folder).check(added), disk_ratio(folder, "sketch_index")
    print(f"Adding a sketch took {seconds:.1f} s. It is a {row['verdict']}, and the workspace {disk:.2f} indexes.")


def accuracy():
    """Of the real extract, among the synthetic corpus and the real sketches of the Text2CAD models."""
    tally = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        (real := Path(scratch, corpora.TEXT2CAD.stem)).write_bytes(lzma.decompress(corpora.TEXT2CAD.read_bytes()))
        (folder := Path(scratch, "trial")).mkdir()
        distractors = [*corpus_files(PAPER), real]
        Trial(corpora.real(corpora.SKETCHGRAPHS), 0, folder, tally, distractors).alone()
    show(f"among {PAPER:,} synthetic and 36,473 real distractors", tally, True)


PARTS = {
    "stages": stages,
    "addition": addition,
    "millions": partial(stages, MILLIONS, STAGES[:3]),
    "accuracy": accuracy,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
