"""Features that need no weights: colour, texture and coarse layout."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.settings.images import GRID
from parrotwatch.vision.pixels import model_input

_Floats = NDArray[np.float32]


def statistics(image: Image.Image) -> _Floats:
    """An embedding that a mirror does not change."""
    rgb = model_input(image, 128)
    grey = np.asarray(rgb.mean(0, dtype=np.float32) / 255, np.float32)
    parts = [_colours(rgb), _layout(grey)]
    for _ in range(3):
        parts.append(_texture(grey))
        grey = _halved(grey)
    return np.concatenate([part / (np.linalg.norm(part) + 1e-6) for part in parts], dtype=np.float32)


def cell_statistics(image: Image.Image) -> _Floats:
    """(GRID * GRID, features): each quarter of a cell's colour, and its edges in four directions."""
    red, green, blue = model_input(image, 8 * GRID).astype(np.float32) / 255
    grey = (red + green + blue) / 3
    down, across = np.gradient(grey)
    edges = np.abs([down, across, (down + across) / 2**0.5, (down - across) / 2**0.5])
    edges /= edges.mean(0) + 0.01
    planes = np.stack([grey, red - green, blue - grey, *edges]).reshape(-1, GRID, 2, 4, GRID, 2, 4).mean((3, 6))
    return np.asarray(planes.transpose(1, 3, 0, 2, 4).reshape(GRID * GRID, -1), dtype=np.float32)


def _halved(grey: _Floats) -> _Floats:
    return np.asarray((grey[::2, ::2] + grey[1::2, ::2] + grey[::2, 1::2] + grey[1::2, 1::2]) / 4)


def _colours(rgb: NDArray[np.uint8]) -> _Floats:
    red, green, blue = rgb.reshape(3, -1) >> 6
    return np.sqrt(np.bincount(red * 16 + green * 4 + blue, minlength=64), dtype=np.float32)


def _layout(grey: _Floats) -> _Floats:
    """An 8 x 8 thumbnail, folded about its middle."""
    cells = grey.reshape(8, 16, 8, 16).mean((1, 3)) - grey.mean()
    left, right = cells[:, :4], cells[:, :3:-1]
    return np.concatenate([(left + right).ravel(), np.abs(left - right).ravel()])


def _texture(grey: _Floats) -> _Floats:
    """How often gradients of 5 strengths run in each of 6 directions, from level to upright."""
    down, across = np.abs(np.gradient(grey))
    direction = np.minimum(np.arctan2(across, down) * (12 / np.pi), 5).astype(np.intp)
    strength = np.digitize(np.hypot(down, across), (0.004, 0.015, 0.04, 0.1))
    return np.sqrt(np.bincount((strength * 6 + direction).ravel(), minlength=30), dtype=np.float32)
