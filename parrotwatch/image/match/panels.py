"""Pictures inside a picture: the tiles of a grid, a pasted photograph, what lies between bars or in a window."""

import math
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.frames import WHOLE, Box
from parrotwatch.runtime.jit import Array, jit

_SIDE, _NARROWEST = 256, 24
_SHORTEST = 1 / 7  # of the picture's side, for a panel's side
_SMALLEST, _LARGEST = 0.035, 0.96  # of its area
_LINES = 14  # candidates along each axis
_MOST_PANELS = 25
_SIDE_SUPPORT, _OUTLINE_SUPPORT = 0.5, 0.75  # the share of each side, and of all, along which an edge must run
_GRID_SUPPORT = 0.58
_FULL_SUPPORT = 0.95  # a panel this well outlined may lie on another
_FULL = 0.55  # a picture has more than this share that is not level, and print has less
_PLAIN = 0.6  # a region is plain when this share of it is level

_Mask = NDArray[np.bool_]


def find_panels(image: Image.Image) -> list[Box]:
    """Upright rectangles with a straight edge all round, the largest first. The picture's own border counts as one."""
    pixels = _small(image)
    height, width = pixels.shape[:2]
    if min(height, width) < _NARROWEST:
        return []
    xs, upright, ys, level = _edges(pixels)
    tiles = [(1.0, each) for each in _tiles(xs, ys, upright[:, -1] / height, level[:, -1] / width)]
    panels: list[Box] = []
    for support, (left, top, right, bottom) in tiles + _rectangles(xs, ys, upright[:, ys], level[:, xs]):
        box = Box(left / width, top / height, right / width, bottom / height)
        if not _SMALLEST < box.area < _LARGEST or _is_blank(pixels[top:bottom, left:right]):
            continue
        overlaps = [box.common(other).area for other in panels]
        is_new = all(area < 0.7 * max(box.area, other.area) for area, other in zip(overlaps, panels, strict=True))
        if is_new and (sum(overlaps) < 0.3 * box.area or support > _FULL_SUPPORT):
            panels.append(box)
    return sorted(panels, key=lambda box: -box.area)[:_MOST_PANELS]


def content_box(image: Image.Image) -> Box:
    """What lies within a plain surround, such as bars, a mount or a window. Without one, all of the picture."""
    pixels = _small(image)
    if min(pixels.shape[:2]) < _NARROWEST:
        return WHOLE
    is_busy, candidates = ~_level(pixels), []
    xs, upright, ys, level = _edges(pixels)
    above_left = cv2.integral(is_busy.view(np.uint8))
    for _, (x0, y0, x1, y1) in _outlined(xs, ys, upright[:, ys], level[:, xs]):
        left, top, right, bottom = int(xs[x0]), int(ys[y0]), int(xs[x1]), int(ys[y1])
        busy = above_left[bottom, right] - above_left[top, right] - above_left[bottom, left] + above_left[top, left]
        area = (right - left) * (bottom - top)
        if area < _LARGEST * is_busy.size and busy > (1 - _PLAIN) * max(area, above_left[-1, -1]):
            candidates.append((busy - _FULL * area, left, top, right, bottom))  # a picture beats the pane that holds it
    for _, left, top, right, bottom in sorted(candidates, reverse=True)[:3]:
        outside = np.ones_like(is_busy)
        outside[top:bottom, left:right] = False
        if is_busy[outside].mean() < 1 - _PLAIN or is_one_colour(pixels[outside]):
            height, width = is_busy.shape
            return Box(left / width, top / height, right / width, bottom / height)
    return WHOLE


def is_one_colour(pixels: NDArray[np.uint8]) -> bool:
    """Mostly, for (n, 3): a mount that JPEG has left unlevel is, and so is a window with writing on it."""
    sample = pixels[:: 1 + len(pixels) // 2000]
    return bool((np.abs(sample - np.median(sample, axis=0)).max(1) < 12).mean() > _PLAIN - 0.1)


def _small(image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.reduce(math.ceil(max(image.size) / _SIDE)))


def _strongest(differences: NDArray[np.uint8]) -> NDArray[np.uint8]:
    red, green, blue = cv2.split(differences)
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)


def _level(pixels: NDArray[np.uint8]) -> _Mask:
    spread = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return _strongest(np.asarray(spread, np.uint8)) <= 1


def _is_blank(pixels: NDArray[np.uint8]) -> bool:
    down, across = len(pixels) // 10, pixels.shape[1] // 10
    middle = pixels[down : len(pixels) - down, across : pixels.shape[1] - across]
    return bool(cv2.meanStdDev(middle)[1].max() < 6)


def _edges(
    pixels: NDArray[np.uint8],
) -> tuple[NDArray[np.intp], NDArray[np.int32], NDArray[np.intp], NDArray[np.int32]]:
    return *_lines(pixels), *_lines(np.asarray(cv2.transpose(pixels), np.uint8))


@jit
def _count_edges(steps: Array, run: int) -> tuple[Array, Array]:
    """How many rows above have an edge in each column, and the most that any `run` of rows has."""
    height, width = steps.shape[0], steps.shape[1] - 4
    above, longest = np.zeros((height + 1, width + 1), np.int32), np.zeros(width + 1, np.int32)
    for y in range(height):
        for x in range(width):
            before, step, after = steps[y, x], steps[y, x + 2], steps[y, x + 4]  # resizing smears an edge that far
            above[y + 1, x] = above[y, x] + ((step > 2 * min(before, after) + 4) & (step >= max(before, after)))
    for y in range(run, height + 1):
        for x in range(width):
            longest[x] = max(longest[x], above[y, x] - above[y - run, x])
    return above, longest


def _lines(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Where upright edges may be, from 0 to the width, and (lines, height + 1) how many rows above have each edge."""
    height, width = pixels.shape[:2]
    steps, run = (
        _strongest(np.asarray(cv2.absdiff(pixels[:, 1:], pixels[:, :-1]), np.uint8)),
        math.ceil(_SHORTEST * height),
    )
    above, longest = _count_edges(np.asarray(cv2.copyMakeBorder(steps, 0, 0, 3, 2, cv2.BORDER_REPLICATE)), run)
    strength = np.where(longest >= _OUTLINE_SUPPORT * run, above[-1], 0)
    chosen = [0, width]
    for x in np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)].tolist():
        if len(chosen) < _LINES and all(abs(x - other) > 2 for other in chosen):
            chosen.append(x)
    above[:, 0] = above[:, width] = np.arange(height + 1)
    places = np.sort(chosen)
    return places, above[:, places].T


def _tiles(
    xs: NDArray[np.intp], ys: NDArray[np.intp], upright: NDArray[np.float64], level: NDArray[np.float64]
) -> list[list[int]]:
    """Of a grid, by each line's support from end to end: the edge between two like tiles may be too faint alone."""
    columns, rows = (
        [
            (start, end)
            for start, end in pairwise(places[support > _GRID_SUPPORT])
            if end - start >= _SHORTEST * places[-1]
        ]
        for places, support in ((xs, upright), (ys, level))
    )
    if min(len(columns), len(rows)) < 2:
        return []
    return [[left, top, right, bottom] for (left, right), (top, bottom) in product(columns, rows)]


def _outlined(
    xs: NDArray[np.intp], ys: NDArray[np.intp], upright: NDArray[np.int32], level: NDArray[np.int32]
) -> list[tuple[float, list[int]]]:
    """The support and the lines of each rectangle, the best first. `upright` is (xs, ys), and `level` (ys, xs)."""
    left, right = (each[:, None] for each in np.nonzero(xs - xs[:, None] >= _SHORTEST * xs[-1]))
    top, bottom = (each[None] for each in np.nonzero(ys - ys[:, None] >= _SHORTEST * ys[-1]))
    width, height = xs[right] - xs[left], ys[bottom] - ys[top]
    sides = [(upright[x, bottom] - upright[x, top]) / height for x in (left, right)]
    sides += [(level[y, right] - level[y, left]) / width for y in (top, bottom)]
    borders = [left == 0, right == len(xs) - 1, top == 0, bottom == len(ys) - 1]
    inner = 4 - np.sum(np.broadcast_arrays(*borders), axis=0)
    support = (np.sum(sides, axis=0) - (4 - inner)) / inner.clip(1)
    outlined = (np.min(sides, axis=0) >= _SIDE_SUPPORT) & (support >= _OUTLINE_SUPPORT)
    across, down = np.nonzero(outlined & (np.maximum(width, height) < 3.2 * np.minimum(width, height)))
    order = np.argsort(-(support + inner / 8)[across, down], kind="stable")  # a real edge beats the border beyond it
    pairs = zip(across[order], down[order], strict=True)
    return [(float(support[i, j]), [left[i, 0], top[0, j], right[i, 0], bottom[0, j]]) for i, j in pairs]


def _rectangles(
    xs: NDArray[np.intp], ys: NDArray[np.intp], upright: NDArray[np.int32], level: NDArray[np.int32]
) -> list[tuple[float, list[int]]]:
    """The support and the pixels of those that no edge cuts in two."""
    kept = []
    for support, (x0, y0, x1, y1) in _outlined(xs, ys, upright, level):
        upright_cuts = (upright[:, y1] - upright[:, y0]) / (ys[y1] - ys[y0])
        level_cuts = (level[:, x1] - level[:, x0]) / (xs[x1] - xs[x0])
        if not _is_cut(xs, x0, x1, upright_cuts) and not _is_cut(ys, y0, y1, level_cuts):
            kept.append((support, [int(xs[x0]), int(ys[y0]), int(xs[x1]), int(ys[y1])]))
    return kept


def _is_cut(places: NDArray[np.intp], first: int, last: int, support: NDArray[np.float64]) -> bool:
    margin = _SHORTEST * places[-1]
    between = (places >= places[first] + margin) & (places <= places[last] - margin)
    return bool((support[between] >= _OUTLINE_SUPPORT).any())
