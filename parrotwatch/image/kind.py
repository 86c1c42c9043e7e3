"""The kind `image`: photographs, paintings and generated pictures."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

from parrotwatch.errors import InputError
from parrotwatch.judging.items import Item, Unreadable
from parrotwatch.judging.protocols import Detector, Index
from parrotwatch.rows import Document
from parrotwatch.storage.layout import Layout
from parrotwatch.vision.suffixes import is_picture_file

if TYPE_CHECKING:
    from PIL import Image

    from parrotwatch.settings.params import Thresholds

_READ_AT_ONCE = 16


def _read(document: Document) -> Item[Image.Image] | Unreadable:
    from parrotwatch.vision.reader import WORKING_SIDE, read_image

    try:
        return Item(document.path, document, read_image(document.data, WORKING_SIDE))
    except InputError as error:
        return Unreadable(document.path, str(error))


class ImageKind:
    name, corpus = "image", "images"
    corpus_archives = False

    def claims(self, path: str, head: bytes) -> bool:
        return is_picture_file(path, head)

    def adopt(self, value: object, name: str) -> Iterator[Document] | None:
        from parrotwatch.vision.arrays import picture_files

        return picture_files(value, name)

    def read(self, documents: Sequence[Document]) -> Iterator[Item[Image.Image] | Unreadable]:
        from parrotwatch.runtime.executor import in_threads

        for batch in batched(documents, _READ_AT_ONCE, strict=False):
            yield from in_threads(_read, batch)

    def rate(self, thresholds: Thresholds) -> float:
        return thresholds.image_false_alarm_rate

    def open(self, folder: Path, layout: Layout) -> Index[Image.Image]:
        from parrotwatch.image.build import rebuild_index
        from parrotwatch.image.index import ImageIndex
        from parrotwatch.storage.migrations import current_index

        folder = current_index(folder, layout, partial(rebuild_index, layout))
        return ImageIndex(folder, layout.root)

    def open_mae(self, folder: Path) -> Detector[Image.Image]:
        from parrotwatch.image.autoencoder import ImageMae

        return ImageMae(folder)

    def example(self) -> Document:
        import numpy as np

        from parrotwatch.vision.arrays import array_file

        return array_file(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8), "example")
