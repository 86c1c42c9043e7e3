"""The searchable form of a corpus: each picture's layout, embedding, keypoints and thumbnail, mapped from disk."""

import io
from bisect import bisect_right
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.frames import cut_out
from parrotwatch.image.match.keypoints import Keypoints
from parrotwatch.image.match.layout import Cells, summary, unit
from parrotwatch.image.match.projection import Projection
from parrotwatch.image.match.segment import Segment
from parrotwatch.image.match.vectors import cosines, from_bytes, highest, to_bytes
from parrotwatch.image.match.views import Framing, View
from parrotwatch.image.match.votes import Votes
from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.storage.files import read_table, write_table
from parrotwatch.storage.segments import keys_in, segments_in
from parrotwatch.vision.backbone import Embeddings
from parrotwatch.vision.corpus import pixel_digest

Rows = NDArray[np.intp]

_DIMENSIONS = 256
_WHITENED_BY, _AT_ONCE = 4000, 64  # pictures; so few at once stay in the processor's cache
_PRIOR_PICTURES = 30  # the mean layout of fewer pictures than this is mostly their own
_LOOKALIKE = 0.7  # the cosine of two layouts that are one picture, as far as a shortlist goes


class Candidate(NamedTuple):
    row: int
    mirrored: bool
    lookalikes: list[int]  # it stands for these, so that a picture's duplicates take one place in a shortlist


def write_gallery(folder: Path, files: pa.Table, projection: Projection) -> None:
    """What depends on the whole corpus, once its segments are written. Equal files share a row."""
    by_key: dict[str, dict[str, Any]] = {}
    for file in files.select(["key", "path", "family", "pixels", "phash"]).to_pylist():
        by_key.setdefault(file["key"], file | {"paths": []})["paths"].append(file["path"])
    items = [by_key[key] for each in segments_in(folder) for key in keys_in(each).to_pylist()]
    write_table(folder / "items.parquet", pa.Table.from_pylist(items))
    projection.save(folder / "projection.safetensors")
    segments = list(map(Segment, segments_in(folder)))
    _write_summaries(folder, [each.cells for each in segments])
    _write_embeddings(folder, np.concatenate([each.embeddings for each in segments]))


def _write_summaries(folder: Path, cells: list[NDArray[np.int8]]) -> None:
    """What the corpus's pictures all have in one place, such as a face or a logo, is taken out of every layout."""
    chunks = [each[start : start + _AT_ONCE] for each in cells for start in range(0, len(each), _AT_ONCE)]
    total = np.sum([chunk.sum(0, np.int32) for chunk in chunks], axis=0)
    mean = from_bytes(total) / np.float32(sum(map(len, cells)) + _PRIOR_PICTURES)
    summaries = [to_bytes(summary(unit(from_bytes(chunk) - mean))) for chunk in chunks]
    save_arrays(folder, {"mean_layout": mean, "summaries": np.concatenate(summaries)})


def _write_embeddings(folder: Path, embeddings: Embeddings) -> None:
    """Whitening plays down what many images share, such as a subject, and so plays up what sets one apart."""
    x = embeddings[:: -(-len(embeddings) // _WHITENED_BY)].astype(np.float64)
    mean = x.sum(0) / (len(x) + 1)  # a lone image must not become the zero vector
    variances, axes = np.linalg.eigh((x - mean).T @ (x - mean) / len(x))
    variances, axes = variances[-_DIMENSIONS:].clip(0), axes[:, -_DIMENSIONS:]
    whitening = np.vstack([mean, (axes / np.sqrt(variances + variances.mean() + 1e-12)).T]).astype(np.float32)
    save_arrays(folder, {"whitening": whitening, "whitened": to_bytes(_whitened(embeddings, whitening))})


def _whitened(embeddings: Embeddings, whitening: NDArray[np.float32]) -> NDArray[np.float32]:
    return unit((embeddings.astype(np.float32) - whitening[0]) @ whitening[1:].T)


class Gallery:
    def __init__(self, folder: Path) -> None:
        self.items = read_table(folder / "items.parquet").combine_chunks()
        self.hashes: NDArray[np.int64] = self.items["phash"].to_numpy()
        self.projection = Projection.load(folder / "projection.safetensors")
        self._segments = list(map(Segment, segments_in(folder)))
        self._firsts: list[int] = np.cumsum([0, *map(len, self._segments)]).tolist()
        self.votes = Votes(segments_in(folder), self._firsts)
        arrays = load_arrays(folder, ("summaries", "mean_layout", "whitened", "whitening"))
        self._summaries, self._mean_layout, self._whitened, self._whitening = arrays.values()

    def __len__(self) -> int:
        return len(self.items)

    def rows(self, column: str, value: str) -> Rows:
        return np.flatnonzero(pc.equal(self.items[column], value).to_numpy())

    def paths(self, row: int) -> list[str]:
        """Of the files that have this row's bytes."""
        return list(self.items["paths"][row].as_py())

    def twin(self, image: Image.Image) -> int | None:
        """The first row with exactly these pixels."""
        return next(map(int, self.rows("pixels", pixel_digest(image))), None)

    def _place(self, row: int) -> tuple[Segment, int]:
        number = bisect_right(self._firsts, row) - 1
        return self._segments[number], row - self._firsts[number]

    def thumbnail(self, row: int) -> bytes:
        segment, place = self._place(row)
        return segment.thumbnails[place]

    def keypoints(self, row: int) -> Keypoints:
        segment, place = self._place(row)
        return Keypoints.unpack(segment.keypoints[place])

    def view(self, row: int) -> View:
        """The picture's content, which is all that is indexed. Its pixels are decoded only if they are asked for."""
        segment, place = self._place(row)
        whole, box = Image.open(io.BytesIO(segment.thumbnails[place])), segment.box(place)
        image, from_whole = cut_out(whole, box)
        stored = segment.embeddings[place], from_bytes(segment.cells[place]), segment.keypoints[place]
        return View(whole, Framing(box), image, from_whole, *stored, segment.is_page(place))

    def layouts(self, rows: list[int]) -> Cells:
        cells = np.stack([segment.cells[place] for segment, place in map(self._place, rows)])
        return unit(from_bytes(cells) - self._mean_layout)

    def poses(self, view: View) -> Cells:
        """(2, cells, dimensions): a query's layout as the gallery's are, straight and mirrored."""
        return unit(np.stack([view.cells, self.projection.mirror(view.cells)]) - self._mean_layout)

    def nearest_layouts(self, poses: Cells, count: int, without: Rows) -> list[Candidate]:
        by_pose = cosines(self._summaries, summary(poses))
        similarity, is_mirrored = by_pose.max(0), by_pose[1] > by_pose[0]
        similarity[without] = -np.inf
        found: list[Candidate] = []
        while len(found) < count and len(rows := highest(similarity, 2 * count)):
            similarity[rows] = -np.inf
            rows = np.concatenate([np.array([each.row for each in found], np.intp), rows])
            summaries = from_bytes(self._summaries[rows])
            alike = (summaries @ summaries.T > _LOOKALIKE).tolist()
            leaders = dict(enumerate(found))  # by their places in `rows`
            for place, row in list(enumerate(rows.tolist()))[len(found) :]:
                if earlier := [leader for other, leader in leaders.items() if alike[place][other]]:
                    earlier[0].lookalikes.append(row)
                else:
                    leaders[place] = Candidate(row, bool(is_mirrored[row]), [])
            found = list(leaders.values())
        return found[:count]

    def nearest_embeddings(self, view: View, count: int, without: Rows) -> list[int]:
        """An embedding knows no places, so it outlasts the tilts and small crops that a layout does not."""
        (similarity,) = cosines(self._whitened, _whitened(view.embedding[None], self._whitening))
        similarity[without] = -np.inf
        return list(map(int, highest(similarity, count)))
