"""`attribute`: a stored model's answers, for one output or for a pool of them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from parrotwatch.artists.examples import Floats
from parrotwatch.artists.folder import TRACES, read_judge
from parrotwatch.artists.judge import Level
from parrotwatch.artists.traces import how_often_named
from parrotwatch.errors import InputError, ParrotwatchError
from parrotwatch.rows import AttributeRow, Attribution, Candidate, Document, Match, attribute_error, make_match
from parrotwatch.runtime.threads import one_blas_thread
from parrotwatch.storage.files import read_json, read_table
from parrotwatch.vision.backbone import Backbone
from parrotwatch.vision.blobs import Blobs
from parrotwatch.vision.corpus import FLAT
from parrotwatch.vision.pixels import is_flat
from parrotwatch.vision.reader import WORKING_SIDE, read_image

if TYPE_CHECKING:
    from parrotwatch.artists.paper.resnet import ArtistNet


class Attributor:
    def __init__(self, folder: Path, root: Path) -> None:
        values = read_json(folder / "model.json")
        self.synthetic: bool = values["synthetic"]
        self.calibrated_on: str = values["calibrated_on"]
        self.artists: list[str] = values["artists"]
        self._folder, self._judge = folder, read_judge(folder, values)
        self._network = _network(folder, values["backbone"], root)
        originals = read_table(folder / "originals.parquet")
        self._paths: list[str] = originals["path"].to_pylist()
        self._owners = originals["artist"].to_numpy()
        self._vectors = np.load(folder / "originals.npy", mmap_mode="r")
        self._thumbnails = Blobs(folder, "thumbnails")

    def look(self, documents: Sequence[Document]) -> list[Floats | AttributeRow]:
        """Each picture's features, or the row of one that has none."""
        if isinstance(self._network, Backbone):
            return self._network.in_batches(self._look, documents)
        return [self._look([document])[0] for document in documents]

    def _look(self, documents: Sequence[Document]) -> list[Floats | AttributeRow]:
        read = list(map(_read, documents))
        images = [each for each in read if isinstance(each, Image.Image)]
        features = iter(self._network.embed(images).astype(np.float32) if images else ())
        return [next(features) if isinstance(each, Image.Image) else each for each in read]

    def answer(self, path: str, pool: Sequence[Floats], top: int, rate: float) -> AttributeRow:
        """One row for the features of outputs that share a prompt or an account. A repeated picture counts once."""
        distinct = {features.tobytes(): features for features in pool}
        features = np.stack([distinct[key] for key in sorted(distinct)])  # their order must not reach the rounding
        level = self._judge.level(len(features), rate)
        with one_blas_thread():
            probabilities, p_value = self._judge.weigh(features, level)
            ranked = np.argsort(-probabilities, kind="stable")
            leader = self.artists[ranked[0]]
            matches = self._nearest(features, leader, top)
        verdict, reason = self._decide(leader, p_value, level, rate)
        return AttributeRow(
            path=path,
            verdict=verdict,
            artist=leader if verdict == "named" else None,
            p_value=p_value if len(level.calibration) else None,
            candidates=[
                Candidate(artist=self.artists[each], probability=round(float(probabilities[each]), 4))
                for each in ranked[:top]
            ],
            matches=matches,
            reason=f"{len(features):,} outputs pooled: {reason}" if len(features) > 1 else reason,
        )

    def pools_calibrated_on(self, size: int, rate: float) -> int:
        """How many innocent pools a pool of `size` outputs is held against."""
        return len(self._judge.level(size, rate).calibration)

    def thumbnail(self, id: str) -> bytes:
        if id not in self._paths:
            raise ParrotwatchError(f"the model holds no original {id!r}")
        return self._thumbnails[self._paths.index(id)]

    @cached_property
    def _traces(self) -> dict[str, dict[str, Any]]:
        file = self._folder / TRACES  # a model of format 2 has none
        return {row["artist"]: row for row in read_table(file).to_pylist()} if file.exists() else {}

    def _decide(self, leader: str, p_value: float, level: Level, rate: float) -> tuple[Attribution, str]:
        if shortfall := level.calibration.shortfall(rate):
            return "unknown", f"nearest in style to {leader}, but {shortfall}; add negatives"
        innocents = "images" if level.size == 1 else f"pools of {level.size}"
        chance = (
            f"{p_value:.1%} of {innocents} that name none of the artists do as well"
            f" (calibrated on {self.calibrated_on})"
        )
        if p_value <= rate:
            return "named", f"resembles {leader}, and only about {chance}"
        power = f"; {how_often_named(self._traces[leader], rate)}" if self._traces else ""
        return "none", f"nearest in style to {leader}, but about {chance}{power}"

    def _nearest(self, features: Floats, artist: str, top: int) -> list[Match]:
        rows = np.flatnonzero(self._owners == artist)
        cosines = self._vectors[rows].astype(np.float32) @ self._judge.metric.embed(features).mean(0)
        paths = [(self._paths[rows[each]], cosines[each]) for each in np.argsort(-cosines, kind="stable")[:top]]
        return [make_match(id=path, path=path, score=round(float(cosine), 4)) for path, cosine in paths]


def _read(document: Document) -> Image.Image | AttributeRow:
    try:
        image = read_image(document.data, WORKING_SIDE)
    except InputError as error:
        return attribute_error(document.path, str(error))
    if is_flat(image):
        row = attribute_error(document.path, FLAT)
        row["verdict"] = "none"
        return row
    return image


def _network(folder: Path, backbone: dict[str, Any] | None, root: Path) -> Backbone | ArtistNet:
    """A model without a frozen backbone holds the paper's Siamese network."""
    if backbone is None:
        from parrotwatch.artists.paper.resnet import ArtistNet

        return ArtistNet.load(folder)
    return Backbone.from_json(backbone, root)
