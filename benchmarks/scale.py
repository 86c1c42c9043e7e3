"""The sketch stages at the paper's scale and a tenth of it, as real DVC stages: `python -m benchmarks.scale`.

The corpora and workspaces stay in build/scale, where the `check` benchmark finds them.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil
from parrotwatch.flows.environment import prepare
from parrotwatch.flows.repository import create_workspace

from benchmarks import corpora
from benchmarks.sketch_accuracy import Trial, show
from parrotwatch.runtime.executor import Executor
from parrotwatch.sketch.read.jsonl import write_line
from parrotwatch.sketch.sample import sample_sketches

HOME = Path(os.environ.get("PARROTWATCH_SCALE", "build/scale")).resolve()
SIZES = (53_536, 535_358)
STAGES = ("ingest", "index_sketches", "index", "vary", "render", "select", "hash")
_PER_FILE = 26_768


def write_parts(job):
    path, count, seed = job
    with path.open("wb") as file:
        file.writelines(map(write_line, sample_sketches(count, seed)))


def workspace(size, fresh=False):
    folder, corpus = HOME / f"ws-{size}", HOME / f"corpus-{size}"
    if fresh and folder.exists():
        shutil.rmtree(folder)
    if not folder.exists():
        corpus.mkdir(parents=True, exist_ok=True)
        starts = range(0, size, _PER_FILE)
        Executor().map(
            write_parts, [(corpus / f"{n:02d}.jsonl", min(_PER_FILE, size - s), 1000 + n) for n, s in enumerate(starts)]
        )
        create_workspace(folder, {"sketches": corpus}, "quick")
    return folder


def measured(folder, *command):
    """Wall seconds, and the most memory that the command and its children held at once, in GB."""
    prepare()
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        except psutil.Error:
            continue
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


def main():
    folders = {size: workspace(size, fresh=True) for size in SIZES}  # or DVC would skip the stages being timed
    figures = {size: [reproduce(folder, stage) for stage in STAGES] for size, folder in folders.items()}
    print("| Stage |", " | ".join(f"{size:,}: seconds, GB" for size in SIZES), "|")
    for stage, *cells in zip(STAGES, *figures.values(), strict=True):
        print(f"| {stage} |", " | ".join("{:.0f}, {:.1f}".format(*cell) for cell in cells), "|")
    write_parts((batch := HOME / "batch.jsonl", 10_000, 7))
    print(
        "check of 10,000: {:.0f} s, {:.1f} GB".format(
            *measured(workspace(SIZES[-1]), "parrotwatch", "check", str(batch))
        )
    )
    if corpora.SKETCHGRAPHS.exists():
        tally, distractors = defaultdict(list), sorted((HOME / f"corpus-{SIZES[-1]}").iterdir())
        with tempfile.TemporaryDirectory(dir=HOME) as scratch:
            Trial(corpora.real(corpora.SKETCHGRAPHS), 0, Path(scratch), tally, distractors).alone()
        show(f"among {SIZES[-1]:,} synthetic distractors", tally, True)


if __name__ == "__main__":
    main()
