"""Boxes in a picture and maps between pictures, in coordinates where a picture's longer side is 1."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Affine = NDArray[np.floating[Any]]  # (3, 3), acting on (x, y, 1)


class Box(NamedTuple):
    """Its edges, as shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def common(self, other: Box) -> Box:
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        left, top = min(round(self.left * width), width - 1), min(round(self.top * height), height - 1)
        return left, top, max(round(self.right * width), left + 1), max(round(self.bottom * height), top + 1)


WHOLE = Box(0.0, 0.0, 1.0, 1.0)


def extent(image: Image.Image) -> NDArray[np.float64]:
    return np.array([side / max(image.size) for side in image.size])


def stretch(across: float, down: float, right: float = 0.0, lower: float = 0.0) -> Affine:
    """Scales each axis, then shifts."""
    return np.array([[across, 0, right], [0, down, lower], [0, 0, 1]], dtype=np.float64)


def cut_out(image: Image.Image, box: Box) -> tuple[Image.Image, Affine]:
    """That part of the picture, and the map from the picture to it."""
    left, top, right, bottom = box.pixels(*image.size)
    part = image if box == WHOLE else image.crop((left, top, right, bottom))
    scale = max(image.size) / max(part.size)
    return part, stretch(scale, scale, -left / max(part.size), -top / max(part.size))


def _outline(image: Image.Image) -> NDArray[np.float64]:
    width, height = image.width / max(image.size), image.height / max(image.size)
    return np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])


def corners(image: Image.Image, affine: Affine) -> NDArray[np.float64]:
    """(4, 2): where the map takes the picture's outline."""
    return np.asarray(_outline(image) @ affine[:2].T, np.float64)


def covered_shares(moved: Image.Image, fixed: Image.Image, affine: Affine) -> tuple[float, float]:
    """How much of each picture the other covers: of `moved`, and of `fixed`."""
    over, under = (100 * corners(moved, affine)).astype(np.float32), (100 * _outline(fixed)[:, :2]).astype(np.float32)
    common, _ = cv2.intersectConvexConvex(over, under)
    of_moved, of_fixed = (min(max(common / max(cv2.contourArea(each), 1e-9), 0.0), 1.0) for each in (over, under))
    return of_moved, of_fixed


def frame_to_frame(query: Image.Image, source: Image.Image, shares: Affine | None = None) -> Affine:
    """The whole query stretched over the whole source; or a map between shares of their widths and heights."""
    return stretch(*extent(source)) @ (np.eye(3) if shares is None else shares) @ stretch(*1 / extent(query))
