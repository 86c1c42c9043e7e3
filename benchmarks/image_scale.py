"""Indexing generated images as DVC stages, and asking that index: `python -m benchmarks.image_scale [COUNT...]`."""

import shutil
import sys
from dataclasses import replace

import numpy as np
from parrotwatch.flows.repository import create_workspace

from benchmarks.art import document
from benchmarks.measure import timed
from benchmarks.scale import HOME, disk_ratio, reproduce, run
from parrotwatch import Workspace
from parrotwatch.artists.painters import SUBJECTS, Painter
from parrotwatch.artists.sample import write_sample
from parrotwatch.image.study import edits
from parrotwatch.rows import Document
from parrotwatch.runtime.executor import Executor
from parrotwatch.vision.pixels import fit, jpeg
from parrotwatch.vision.reader import read_image

QUERIES = 200


def paint(number):
    rng = np.random.default_rng(number)
    painter = replace(Painter.invent(rng), width=rng.uniform(4, 7))  # broad strokes are quick to paint
    return painter.paint(SUBJECTS[number % len(SUBJECTS)], rng)


def write_pictures(paths):
    for path in paths:
        path.write_bytes(jpeg(paint(int(path.stem))))


def workspace(count):
    """With the pretrained models, which only the built-in sample does without."""
    folder, corpus, sample = HOME / f"ws-images-{count}", HOME / f"images-{count}", HOME / "painters"
    if not sample.exists():
        write_sample(sample, 8, 0)
    shutil.rmtree(folder, ignore_errors=True)  # or DVC would skip the stages being timed
    corpus.mkdir(exist_ok=True)
    paths = [corpus / f"{number}.jpg" for number in range(count)]
    Executor().map(write_pictures, [paths[start::64] for start in range(64)])
    inputs = {"images": corpus, "artists": sample / "artists", "negatives": sample / "negatives"}
    create_workspace(folder, inputs, "quick")
    return folder, corpus


def addition(folder, corpus, picture):
    (added := corpus / "added.jpg").write_bytes(picture.data)
    try:
        seconds, _ = run(folder, "index")
    finally:
        added.unlink()
    (answer,) = Workspace(folder).check(picture)
    return (
        f"{seconds:.1f} s, then a {answer['verdict']}; the workspace is {disk_ratio(folder, 'image_index'):.2f} indexes"
    )


def row(count):
    (folder, corpus), rng = workspace(count), np.random.default_rng(71)
    seconds, memory = reproduce(folder, "index")
    reproduce(folder, "artists")
    size = sum(file.stat().st_size for file in (folder / "outputs" / "image_index").rglob("*"))
    opened, sources = Workspace(folder), [f"{number}.jpg" for number in rng.integers(count, size=QUERIES)]
    answers = opened.check(
        document(path, edits.heavy(read_image((corpus / path).read_bytes()), rng)) for path in sources
    )
    caught = sum(each["flagged"] and each["matches"][0]["id"] == each["id"] for each in answers)
    fresh = [Document("new.jpg", jpeg(fit(paint(seed), 1024))) for seed in rng.integers(2**32, 2**33, 101)]
    opened.attribute(fresh.pop())
    both, (checked, _) = timed(lambda: (opened.check(fresh), opened.attribute(fresh)))
    cells = [f"{count:,}", f"{seconds:.0f} s, {memory:.1f} GB", f"{size / 1e6:.0f} MB", f"{len(fresh) / both:.1f}"]
    cells += [
        f"{caught} of {QUERIES}",
        f"{checked.summary['flagged']} of {len(fresh)}",
        addition(folder, corpus, fresh[0]),
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Images | Indexing | Index | Checked and attributed, a second | mod2 caught | New flagged | Adding one |")
    print("|---" * 7 + "|")
    for count in map(int, sys.argv[1:] or (2000, 20000)):
        print(row(count), flush=True)
