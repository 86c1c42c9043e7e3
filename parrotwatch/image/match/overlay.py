"""Laying one picture over another, and measuring how much of their fine detail agrees."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.frames import Affine, corners, extent, stretch
from parrotwatch.vision.pixels import model_input

Mask = NDArray[np.bool_]
Plane = NDArray[np.float32]

_SIDE = 128
_ENOUGH_PIXELS = 4500  # fewer can agree by chance, so they count for less


@dataclass(frozen=True)
class Overlay:
    """Two pictures on one canvas, which spans what they have in common."""

    query: NDArray[np.uint8]  # (height, width, 3)
    source: NDArray[np.uint8]
    inside: Mask  # where both are, less a rim: any two framed pictures agree there
    canvas: Affine  # from the source's coordinates to the canvas's pixels

    @classmethod
    def of(cls, query: Image.Image, source: Image.Image, affine: Affine, side: int = _SIDE) -> Overlay:
        """The canvas has a longer side of `side`, or less where either picture lacks the pixels."""
        outline = corners(query, affine)
        low, high = outline.min(0).clip(0, extent(source)), outline.max(0).clip(0, extent(source))
        held = min(max(source.size), max(query.size) / _scale(affine))
        scale = min(side / max(*(high - low), 1e-3), 1.15 * held)
        width, height = np.rint((high - low) * scale).clip(1).astype(int).tolist()
        canvas = stretch(scale, scale, *(-scale * low))
        ours, covered = _warp(query, canvas @ affine, (width, height))
        theirs, _ = _warp(source, canvas, (width, height))
        return cls(ours, theirs, shrunk(covered, 3), canvas)

    @cached_property
    def greys(self) -> list[Plane]:
        return [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) for each in (self.query, self.source)]

    @cached_property
    def details(self) -> list[Plane]:
        """Band-passed and evened out, so that a shared horizon or logo weighs no more than any other region."""
        bands = [blurred(grey, 0.8) - blurred(grey, 2.0) for grey in self.greys]
        return [band / np.sqrt(blurred(band * band, 3.0) + 0.5) for band in bands]

    @cached_property
    def agreement(self) -> float:
        return self.agreement_in(self.inside)

    def agreement_in(self, region: Mask) -> float:
        """From 0 to 1."""
        ours, theirs = self.details
        return max(0.0, correlation(ours[region], theirs[region])) * math.sqrt(min(1, region.sum() / _ENOUGH_PIXELS))


def _scale(affine: Affine) -> float:
    return float(np.sqrt(abs(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0])))


def _warp(image: Image.Image, to_canvas: Affine, size: tuple[int, int]) -> tuple[NDArray[np.uint8], Mask]:
    # The picture is brought near the canvas's scale first, since a warp alone would alias.
    width, height = np.rint(extent(image) * np.hypot(*to_canvas[:2, :2])).clip(1, image.size).astype(int).tolist()
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    from_pixels = stretch(*extent(image) / (width, height))
    matrix = (stretch(1, 1, -0.5, -0.5) @ to_canvas @ from_pixels @ stretch(1, 1, 0.5, 0.5))[:2]  # between centres
    warped = cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones((height, width), np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    return np.asarray(warped, np.uint8), covered > 0


def blurred(plane: Plane | Mask, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane.astype(np.float32, copy=False), (0, 0), sigma), np.float32)


def shrunk(mask: Mask, pixels: int) -> Mask:
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    return cv2.erode(mask.view(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=[0]) > 0


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def correlation(first: Plane, second: Plane) -> float:
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-6))


def looks_identical(query: Image.Image, source: Image.Image) -> bool:
    """Equal in shape and colour, up to the noise of resizing and saving again."""
    difference = np.abs(model_input(query, 32).astype(np.int16) - model_input(source, 32))
    same_shape = np.allclose(extent(query), extent(source), atol=0.01)
    return bool(same_shape and difference.mean() <= 2 and difference.max() <= 24)
