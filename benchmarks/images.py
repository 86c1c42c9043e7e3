"""Whole jobs on pictures, against the loops that people write around a pretrained network."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from parrotwatch.flows.repository import create_workspace
from PIL import Image

from benchmarks.measure import DATA, Row, in_turns, timed
from benchmarks.scale import disk_ratio, run
from parrotwatch import Workspace
from parrotwatch.artists.painters import SUBJECTS, Painter
from parrotwatch.artists.sample import write_sample
from parrotwatch.image.study import edits
from parrotwatch.rows import Document
from parrotwatch.vision.pixels import fit, jpeg

CORPUS, COPIES, OTHERS, BATCH = 1651, 20, 80, 16


class FlatSearch:
    """Its weights are random, as they do not change its speed."""

    def __init__(self, model, side):
        self.model = timm.create_model(model, num_classes=0).eval().to(memory_format=torch.channels_last)
        self.transform = timm.data.create_transform((3, side, side), crop_pct=1.0, crop_mode="squash")

    @torch.inference_mode()
    def embed(self, files):
        vectors = []
        for start in range(0, len(files), BATCH):
            batch = [self.transform(Image.open(io.BytesIO(each)).convert("RGB")) for each in files[start:][:BATCH]]
            vectors.append(self.model(torch.stack(batch).contiguous(memory_format=torch.channels_last)))
        return torch.nn.functional.normalize(torch.cat(vectors))

    def search(self, vectors, files):
        return (self.embed(files) @ vectors.T).topk(3)


def pictures(folder, count, rng):
    if (DATA / "derived").is_dir():
        paths = rng.permutation(sorted((DATA / "derived" / folder).iterdir()))[:count]
        return [Image.open(path).convert("RGB") for path in paths]
    return [Painter.invent(rng).paint(SUBJECTS[n % len(SUBJECTS)], rng) for n in range(count)]


def side_by_side(ours, theirs, queries):
    """At each size: the inputs in words, both sides' seconds, and our answers."""
    for side in (256, 1024):
        files = [jpeg(fit(each, side), 90) for each in queries]
        documents = [Document(f"{number}.jpg", data) for number, data in enumerate(files)]
        yield f"{len(files)} at {side:,} px", *in_turns(partial(ours, documents), partial(theirs, files), 4)


def copy_rows(folder, corpus, queries, name):
    peer, called = FlatSearch("resnet50", 288), "ResNet-50 at 288 px, flat search"
    files = [jpeg(fit(each, 256), 90) for each in corpus]
    (folder / "corpus").mkdir()
    for number, data in enumerate(files):
        (folder / "corpus" / f"{number}.jpg").write_bytes(data)
    create_workspace(root := folder / "copies", {"images": folder / "corpus"}, "quick")
    built, (theirs, vectors) = run(root, "index")[0], timed(lambda: peer.embed(files))
    inputs, disk = f"{len(files):,} {name}", disk_ratio(root, "image_index")
    agreement = f"the workspace takes {disk:.2f} times its index"
    yield Row("`run index` of pictures", inputs, called, built, theirs, 3, agreement, disk <= 2.2, len(files))

    for asked, ours, theirs, rows in side_by_side(Workspace(root).check, partial(peer.search, vectors), queries):
        caught = sum(row["flagged"] and row["matches"][0]["id"] == row["id"] for row in rows[:COPIES])
        agreement = f"{caught} of {COPIES} light edits caught"
        yield Row("`check` of pictures", asked, called, ours, theirs, 5, agreement, caught == COPIES, len(rows))

    (added := folder / "corpus" / "added.jpg").write_bytes(jpeg(queries[-1]))
    seconds, (verdict,) = run(root, "index")[0], [row["verdict"] for row in Workspace(root).check(added)]
    yield Row("Adding a picture", inputs, "our full build", seconds, built, 4, f"then a {verdict}", verdict == "copy")


def artist_rows(folder, queries):
    write_sample(sample := folder / "painters", 8, 0)
    create_workspace(root := folder / "artists", {name: sample / name for name in ("artists", "negatives")}, "quick")
    run(root, "artists")
    peer = FlatSearch("vit_base_patch32_clip_224", 224)
    by_peer = partial(peer.search, peer.embed([jpeg(each) for each in queries[:BATCH]]))
    for asked, ours, theirs, rows in side_by_side(Workspace(root).attribute, by_peer, queries):
        answered = sum(bool(row["candidates"]) for row in rows)
        agrees = answered == len(rows)
        yield Row(
            "`attribute`", asked, "timm CLIP ViT-B/32", ours, theirs, 3, f"{answered} answered", agrees, len(rows)
        )


def rows():
    rng, name = np.random.default_rng(0), "photographs" if (DATA / "derived").is_dir() else "synthetic pictures"
    corpus = pictures("photos", CORPUS, rng)
    queries = [edits.light(each, rng) for each in corpus[:COPIES]] + pictures("innocent", OTHERS, rng)
    with tempfile.TemporaryDirectory() as folder:
        yield from copy_rows(Path(folder), corpus, queries, name)
        yield from artist_rows(Path(folder), queries)
