"""Pictures as arrays for a model, and as small files for people."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]

HALVED_SIDE = 224  # the least that halving leaves
_FLAT_BEND = 6  # in grey levels


def model_input(image: Image.Image, size: int, channels: int = 3) -> Pixels:
    """(channels, size, size). The picture is squeezed rather than cropped, so that no part of it is lost."""
    square = image.convert("L" if channels == 1 else "RGB").resize((size, size), Image.Resampling.BICUBIC)
    return np.array(np.atleast_3d(np.asarray(square)).transpose(2, 0, 1), order="C")


def fit(image: Image.Image, side: int) -> Image.Image:
    """Scaled up or down to a longer side of `side`."""
    scale = side / max(image.size)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BICUBIC)


def halved(image: Image.Image) -> Image.Image:
    """If it is large. Averaging squares is ten times as fast as `resize`, which then has a quarter of the work."""
    return image.reduce(2) if max(image.size) > 2 * HALVED_SIDE else image


def jpeg(image: Image.Image, quality: int = 80) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def thumbnail(image: Image.Image, side: int = 192) -> bytes:
    return jpeg(fit(image, min(side, max(image.size))))


def is_flat(image: Image.Image) -> bool:
    """Blank, one colour, a plain gradient or a few pixels: nothing that could have been copied."""
    if min(image.size) < 8:
        return True
    # Most pictures give themselves away in the middle sixth, seen at the same scale.
    width, height = image.size
    middle = image.resize((16, 16), box=(width * 5 / 12, height * 5 / 12, width * 7 / 12, height * 7 / 12))
    if _sharpest_bend(model_input(middle, 16)) >= 2 * _FLAT_BEND:
        return False
    return _sharpest_bend(model_input(halved(image), 96)) < _FLAT_BEND


def _sharpest_bend(pixels: Pixels) -> int:
    return max(int(np.abs(np.diff(pixels.astype(np.int16), 2, axis=axis)).max()) for axis in (1, 2))


def is_line_art(image: Image.Image) -> bool:
    """Mostly white paper, and hardly any colour."""
    small = model_input(image, 128)
    return bool((small.min(axis=0) >= 240).mean() > 0.6 and (np.ptp(small, axis=0) > 32).mean() < 0.02)
