"""The published image index: all that `check` needs, without the corpus's files."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import cast

from PIL import Image

from parrotwatch.errors import ParrotwatchError
from parrotwatch.image.detector import MatchDetector
from parrotwatch.image.evidence import draw_agreement
from parrotwatch.image.hashes import HashDetector
from parrotwatch.image.match.hits import LEAST_SCORE, Hit
from parrotwatch.image.match.search import Searcher
from parrotwatch.image.neighbours import STRATUM, neighbourhood
from parrotwatch.judging.items import ExactHash, Finding, Item, Picture
from parrotwatch.judging.neighbours import Neighbourhood, read_calibration
from parrotwatch.judging.protocols import Detector
from parrotwatch.storage.files import read_json
from parrotwatch.vision.backbone import Backbone
from parrotwatch.vision.pixels import jpeg, thumbnail


class ImageIndex:
    def __init__(self, folder: Path, root: Path) -> None:
        values = read_json(folder / "index.json")
        self.synthetic: bool = values["synthetic"]
        self._searcher = Searcher.open(folder, Backbone.from_json(values["backbone"], root), values["shortlist"])
        self._by_match = MatchDetector(self._searcher, read_calibration(folder, STRATUM))

    def detector(self, name: str) -> Detector[Image.Image]:
        return self._by_hash if name == "hash" else self._by_match

    @cached_property
    def _by_hash(self) -> HashDetector:
        return HashDetector(self._searcher.gallery)

    @cached_property
    def _rows(self) -> dict[str, int]:
        paths = self._searcher.gallery.items["paths"].to_pylist()
        return {path: row for row, each in enumerate(paths) for path in each}

    def exact_hashes(self, items: Sequence[Item[Image.Image]]) -> list[ExactHash]:
        return []

    def neighbourhoods(self, ids: Sequence[str]) -> list[Neighbourhood]:
        rows = self._rows
        return self._searcher.viewer.backbone.each(lambda id: neighbourhood(self._searcher, rows.get(id), id), ids)

    def picture(self, id: str) -> bytes:
        if id not in self._rows:
            raise ParrotwatchError(f"the index holds no image {id!r}")
        return self._searcher.gallery.thumbnail(self._rows[id])

    def evidence(self, item: Item[Image.Image], finding: Finding) -> list[Picture]:
        shown = [Picture("output", "output", thumbnail(item.value, 400))]
        hits = cast(list[Hit], finding.detail or [])  # only `match` has any
        for number, match in enumerate(finding.matches[: max(finding.sources, 1)]):
            id = match["id"]
            shown.append(Picture("source", id, self.picture(id), id))
            if hits and hits[number].score >= LEAST_SCORE:
                what = "composition" if hits[number].is_redrawn else "detail"
                pair = jpeg(draw_agreement(self._searcher.viewer, hits[number]))
                caption = f"output and source: clear where the {what} agrees, blue elsewhere"
                shown.append(Picture("overlay", caption, pair, id))
        return shown
