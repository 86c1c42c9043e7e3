"""The ways in which a picture is asked about, and what an index keeps of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from parrotwatch.image.match.frames import WHOLE, Affine, Box, cut_out
from parrotwatch.image.match.keypoints import Keypoints, detect
from parrotwatch.image.match.layout import Cells
from parrotwatch.image.match.pages import READABLE_SIDE, is_page, paper_share
from parrotwatch.image.match.panels import content_box, find_panels, is_one_colour
from parrotwatch.image.match.projection import Projection
from parrotwatch.image.match.vectors import to_bytes
from parrotwatch.settings.images import WEIGHT_FREE
from parrotwatch.vision.backbone import Backbone, Embeddings
from parrotwatch.vision.pixels import HALVED_SIDE, fit, halved, jpeg
from parrotwatch.vision.reader import WORKING_SIDE

_CONTENT_SIDE = 240  # in a thumbnail


class Framing(NamedTuple):
    box: Box = WHOLE
    inverted: bool = False


@dataclass(frozen=True)
class View:
    """A picture, or a panel of it."""

    whole: Image.Image
    framing: Framing
    image: Image.Image
    from_whole: Affine
    embedding: Embeddings
    cells: Cells
    stored_keypoints: bytes | None = None
    stored_is_page: bool | None = None

    @cached_property
    def is_page(self) -> bool:
        return is_page(self.image) if self.stored_is_page is None else self.stored_is_page

    @cached_property
    def keypoints(self) -> Keypoints:
        return Keypoints.unpack(detect(halved(self.image)) if self.stored_keypoints is None else self.stored_keypoints)


def framings(image: Image.Image) -> list[Framing]:
    """The picture's content first; then each other panel, and the negative of a drawing or a page."""
    if is_page(image):
        return [Framing(), Framing(inverted=True)]
    panels = find_panels(image)
    content = content_box(image) if panels else WHOLE
    others = [box for box in panels if box != content and not _is_furniture(image, box, content)]
    return [Framing(box) for box in (content, *others)] + [Framing(content, inverted=True)] * _is_drawing(image)


def _is_furniture(image: Image.Image, panel: Box, content: Box) -> bool:
    """A window's menu, toolbar or pane, or a caption."""
    if content != WHOLE and panel.common(content).area > 0.7 * content.area:
        return True
    part, _ = cut_out(image, panel)
    in_surround = panel.common(content).area < panel.area / 2
    is_print = is_page(part, fewest_words=8, side=max(image.size))
    return is_print or (in_surround and is_one_colour(np.asarray(part).reshape(-1, 3)))


def _is_drawing(image: Image.Image) -> bool:
    """Strokes or flat shapes on paper: after shrinking, a photograph on a plain ground has far more tones."""
    grey = np.asarray(image.convert("L"))
    paper, share = paper_share(grey)
    if share < 0.5:
        return False
    is_ink = np.abs(grey.astype(np.int16) - paper) > 24
    beside_paper = np.asarray(Image.fromarray(~is_ink).convert("L").filter(ImageFilter.BoxBlur(2))) > 0
    body = grey[is_ink & ~beside_paper]
    return bool(len(body) < 0.35 * is_ink.sum() or body.std() < 16) if len(body) else True


@dataclass(frozen=True)
class Viewer:
    backbone: Backbone
    projection: Projection

    @property
    def trust(self) -> float:
        """Scales agreement in layout: without weights, unrelated pictures agree about twice as well."""
        return 0.6 if self.backbone.name == WEIGHT_FREE else 1.0

    @property
    def _is_coarse(self) -> bool:
        return self.backbone.reading.size <= HALVED_SIDE

    def layouts(self, images: Sequence[Image.Image]) -> Cells:
        return self.projection(self.backbone.features(images).cells)

    def views(self, wanted: Sequence[tuple[Image.Image, Sequence[Framing]]]) -> list[list[View]]:
        """Of several pictures at once, as the model is then twice as fast."""
        parts = [(image, framing, *_framed(image, framing)) for image, framings in wanted for framing in framings]
        shown = [halved(part) if self._is_coarse else part for _, _, part, _ in parts]
        features = zip(*self.backbone.features(shown), strict=True) if shown else ()
        views = (
            View(*part, embedding, self.projection(cells))
            for part, (embedding, cells) in zip(parts, features, strict=True)
        )
        return [list(islice(views, len(framings))) for _, framings in wanted]

    def records(self, images: Sequence[Image.Image]) -> list[dict[str, Any]]:
        """All that searching needs of each corpus picture, so that the index works without the corpus."""
        return [_record(view) for (view,) in self.views([(image, framings(image)[:1]) for image in images])]


def _framed(image: Image.Image, framing: Framing) -> tuple[Image.Image, Affine]:
    part, from_whole = cut_out(image, framing.box)
    return ImageOps.invert(part) if framing.inverted else part, from_whole


def _record(view: View) -> dict[str, Any]:
    side, quality = (READABLE_SIDE, 45) if view.is_page else (_CONTENT_SIDE, 72)
    side = min(round(side * max(view.whole.size) / max(view.image.size)), max(view.whole.size), WORKING_SIDE)
    return {
        "box": list(view.framing.box),
        "is_page": view.is_page,
        "embedding": view.embedding.tobytes(),
        "cells": to_bytes(view.cells).tobytes(),
        "keypoints": detect(halved(view.image)),
        "thumbnail": jpeg(fit(view.whole, side), quality),
    }
