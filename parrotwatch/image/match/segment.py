"""Some of a corpus's pictures: what `Viewer.records` made of each, mapped from disk."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from parrotwatch.image.match.frames import Box
from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.settings.images import GRID
from parrotwatch.vision.backbone import stack
from parrotwatch.vision.blobs import Blobs, write_blobs

Record = dict[str, Any]


def write_segment(folder: Path, records: Iterable[Record], count: int, dimensions: int) -> None:
    embeddings, boxes, is_page = [], [], []
    cells = np.lib.format.open_memmap(folder / "cells.npy", "w+", np.int8, (count, GRID * GRID, dimensions))
    with write_blobs(folder, "thumbnails") as add_thumbnail, write_blobs(folder, "keypoints") as add_keypoints:
        for row, record in enumerate(records):
            cells[row] = np.frombuffer(record["cells"], np.int8).reshape(cells.shape[1:])
            embeddings.append(record["embedding"])
            boxes.append(record["box"])
            is_page.append(record["is_page"])
            add_thumbnail(record["thumbnail"])
            add_keypoints(record["keypoints"])
    cells.flush()
    save_arrays(folder, {"embeddings": stack(embeddings), "boxes": np.array(boxes), "is_page": np.array(is_page)})


class Segment:
    def __init__(self, folder: Path) -> None:
        arrays = load_arrays(folder, ("cells", "embeddings", "boxes", "is_page"))
        self.cells, self.embeddings, self._boxes, self._is_page = arrays.values()
        self.thumbnails, self.keypoints = Blobs(folder, "thumbnails"), Blobs(folder, "keypoints")

    def __len__(self) -> int:
        return len(self.cells)

    def box(self, row: int) -> Box:
        return Box(*self._boxes[row].tolist())

    def is_page(self, row: int) -> bool:
        return bool(self._is_page[row])

    def record(self, row: int) -> Record:
        return {
            "box": list(self.box(row)),
            "is_page": self.is_page(row),
            "embedding": self.embeddings[row].tobytes(),
            "cells": self.cells[row].tobytes(),
            "keypoints": self.keypoints[row],
            "thumbnail": self.thumbnails[row],
        }
