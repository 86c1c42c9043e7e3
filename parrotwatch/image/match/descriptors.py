"""SIFT's descriptor, from a grid of samples. OpenCV's visits every pixel near a point, which takes thrice as long."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from parrotwatch.runtime.jit import Array, vectorised

_FINEST, _GIVEN, _LEVELS = (
    0.9,
    0.5,
    8,
)  # blurs, in pixels: of the first level and of any picture; each √2 times the last
_CELLS, _DIRECTIONS = 4, 8
_PER_CELL, _SAMPLES = 4, 18  # along a side; the outer samples lie beyond the cells, and count for less
_CELL = 3.0  # its side, in the point's own blur
_STRONGEST = 0.2  # of a unit descriptor, so that one hard edge does not make all of it


def _pooling() -> NDArray[np.float32]:
    """(cells, samples): how much each sample counts in each cell, along one side."""
    places = (np.arange(_SAMPLES) - (_SAMPLES - 1) / 2) / _PER_CELL
    nearness = 1 - np.abs(places - (np.arange(_CELLS) - (_CELLS - 1) / 2)[:, None])
    return np.asarray(nearness.clip(0) * np.exp(-2 * (places / _CELLS) ** 2), np.float32)


_POOLING = np.kron(_pooling(), _pooling())


@vectorised
def _sample(level: Array, centre: complex, step: complex, patch: Array, inside: Array) -> None:
    height, width = level.shape
    corner = centre - step * (1 + 1j) * (len(patch) - 1) / 2
    for row in range(len(patch)):
        for column in range(len(patch)):
            place = corner + step * complex(column, row)
            inside[row, column] = 0 <= place.real < width - 1 and 0 <= place.imag < height - 1
            if inside[row, column]:
                x, y = np.uint64(place.real), np.uint64(place.imag)
                right, below = x + np.uint64(1), y + np.uint64(1)
                upper = level[y, x] + (place.real - x) * (level[y, right] - level[y, x])
                lower = level[below, x] + (place.real - x) * (level[below, right] - level[below, x])
                patch[row, column] = upper + (place.imag - y) * (lower - upper)


@vectorised
def _gradients(levels: Array, chosen: Array, centres: Array, steps: Array) -> Array:
    """(points, samples, directions): each gradient, split between the two nearest directions."""
    out = np.zeros((len(centres), _SAMPLES * _SAMPLES, _DIRECTIONS), np.float32)
    patch, inside = np.zeros((_SAMPLES + 2, _SAMPLES + 2), np.float32), np.zeros((_SAMPLES + 2, _SAMPLES + 2), np.bool_)
    for point in range(len(centres)):
        _sample(levels[chosen[point]], centres[point], steps[point], patch, inside)
        for i in range(_SAMPLES):
            for j in range(_SAMPLES):
                if inside[i + 1, j] & inside[i + 1, j + 2] & inside[i, j + 1] & inside[i + 2, j + 1]:
                    along, across = patch[i + 1, j + 2] - patch[i + 1, j], patch[i + 2, j + 1] - patch[i, j + 1]
                    back, up, steep = int(along < 0), int(across < 0), int(abs(across) > abs(along))
                    axis, diagonal = steep * (2 + 4 * up) + (1 - steep) * 4 * back, 1 + 2 * (back ^ up) + 4 * up
                    out[point, i * _SAMPLES + j, axis] = abs(abs(along) - abs(across))
                    out[point, i * _SAMPLES + j, diagonal] = math.sqrt(2) * min(abs(along), abs(across))
    return out


def _blurred_levels(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    levels, last, blur = np.empty((_LEVELS, *grey.shape), np.float32), grey.astype(np.float32), _GIVEN
    for level, wanted in zip(levels, _FINEST * 2 ** (np.arange(_LEVELS) / 2), strict=True):
        cv2.GaussianBlur(last, (0, 0), math.sqrt(wanted**2 - blur**2), level)
        last, blur = level, wanted
    return levels


def describe(grey: NDArray[np.uint8], places: Array, frames: Array) -> NDArray[np.float32]:
    """(points, 128) RootSIFT. Places are x + iy between pixels' centres, and frames are size * exp(i angle)."""
    chosen = np.rint(2 * np.log2(np.abs(frames) / 2 / _FINEST)).clip(0, _LEVELS - 1).astype(np.int64)
    gradients = _gradients(_blurred_levels(grey), chosen, places, frames / 2 * _CELL / _PER_CELL)
    counts = (_POOLING @ gradients).reshape(len(places), -1)
    counts = np.minimum(counts, _STRONGEST * np.linalg.norm(counts, axis=1, keepdims=True))
    return np.asarray(np.sqrt(counts / counts.sum(1, keepdims=True).clip(1e-9)), np.float32)
