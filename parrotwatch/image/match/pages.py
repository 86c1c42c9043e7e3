"""Printed pages and forms. All pages of one style share a layout, so only their words can make one a copy."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.frames import Affine
from parrotwatch.image.match.overlay import Overlay, Plane, blurred

READABLE_SIDE = 384  # words keep their shapes at this size
_LINE = 0.05  # of the longer side: the tallest line of print
_NONE_OF_IT, _ALL_OF_IT = 0.75, 0.95  # shares of the print that agree; the labels of a form reach the first


def paper_share(grey: NDArray[np.uint8]) -> tuple[int, float]:
    """The commonest grey, and how much of the picture has it."""
    counts = np.bincount(grey[::2, ::2].ravel(), minlength=256)
    near = np.convolve(counts, np.ones(21), "same")
    paper = int(np.argmax(near + counts))
    return paper, float(near[paper] / counts.sum())


def is_page(image: Image.Image, fewest_words: int = 25, side: int | None = None) -> bool:
    """Mostly paper; and apart from its rules, its ink is many marks no taller than a line.

    For a part of a picture, `side` is the whole picture's longer side.
    """
    grey = np.asarray(image.convert("L"))
    paper, share = paper_share(grey)
    if share < 0.4:
        return False
    side, contrast = side or max(grey.shape), _contrast(grey, paper)
    ink = (contrast > max(24, 0.35 * np.quantile(contrast[::2, ::2], 0.99))).astype(np.uint8)
    solid = _opened(ink, round(_LINE * side / 2), round(_LINE * side / 2))
    rules = _opened(ink, 1, round(0.2 * side)) | _opened(ink, round(1.5 * _LINE * side), 1)
    _, _, marks, _ = cv2.connectedComponentsWithStats(ink & ~rules)
    areas, heights = marks[1:, cv2.CC_STAT_AREA], marks[1:, cv2.CC_STAT_HEIGHT]
    words = areas[(heights <= _LINE * side) & (areas >= 3)]
    return bool(len(words) >= fewest_words and words.sum() > 0.7 * (areas.sum() + solid.sum()))


def print_agreement(query: Image.Image, source: Image.Image, affine: Affine) -> float:
    """From 0 to 1, by the share of the print on which the two agree."""
    overlay = Overlay.of(query, source, affine, READABLE_SIDE)
    ours, theirs = (_letters(grey) * overlay.inside for grey in overlay.greys)
    product, energy = blurred(ours * theirs, 3), blurred(ours * ours + theirs * theirs, 3)
    printed = overlay.inside & (energy > 0.3 * energy.mean())
    share = (2 * product > 0.5 * energy)[printed].sum() / max(int(printed.sum()), 1)
    return float(np.clip((share - _NONE_OF_IT) / (_ALL_OF_IT - _NONE_OF_IT), 0, 1))


def _contrast(grey: NDArray[np.uint8], paper: int) -> NDArray[np.int16]:
    """Against the paper, or against a band of one shade across it, such as a form's heading."""
    values = grey.astype(np.int16)
    shades = np.median(values[:, ::4], axis=1, keepdims=True).astype(np.int16)
    to_paper, to_shade = np.abs(values - paper), np.abs(values - shades)
    is_band = (to_shade < 5).mean(1, keepdims=True) > 0.5
    return np.asarray(np.where(is_band, np.minimum(to_paper, to_shade), to_paper))


def _opened(ink: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]:
    block = np.ones((height | 1, width | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_OPEN, block), np.uint8)


def _letters(grey: Plane) -> Plane:
    """What changes along a line of print and does not run down the page: rules and line spacing cancel."""
    along = blurred(grey, 1.0)
    along = along - cv2.blur(along, (13, 1))
    letters = along - cv2.blur(along, (1, 25))
    return np.asarray(letters / (letters.std() + 1e-6), np.float32)
