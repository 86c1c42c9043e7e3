"""Random pictures of overlapping shapes ("dead leaves"), and a stand-in for a generator that redraws them."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

SIDE = 160


def draw_leaves(rng: Generator) -> Image.Image:
    """Their sizes follow a power law, as those of things in photographs do."""
    count = int(rng.choice([20, 100, 400]))
    palette = rng.uniform(0, 128, (4, 3)) + rng.uniform(0, 128, (4, 1))
    colours = (palette[rng.integers(4, size=count)] + rng.normal(0, 30, (count, 1))).clip(0, 255).astype(int).tolist()
    sizes = 0.43 * SIDE / np.arange(1, count + 1) ** 0.6
    points = rng.uniform(0, SIDE, (count, 1, 2)) + sizes[:, None, None] * rng.normal(size=(count, 3, 2))
    image = Image.new("RGB", (SIDE, SIDE), tuple(rng.integers(256, size=3).tolist()))
    draw = ImageDraw.Draw(image)
    for shape, colour, (a, b, c) in zip(rng.integers(4, size=count), colours, points.tolist(), strict=True):
        if shape == 0:
            draw.ellipse([*map(min, a, b, strict=True), *map(max, a, b, strict=True)], tuple(colour))
        elif shape == 1:
            draw.line(a + b, tuple(colour), int(rng.integers(1, 4)))
        else:
            draw.polygon(a + b + c, tuple(colour))
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.3)))


def redraw(image: Image.Image, other: Image.Image, rng: Generator) -> Image.Image:
    """The same composition, with its outlines bent, the texture of `other`, and new colours."""
    pixels, texture = (np.asarray(each.resize((SIDE, SIDE))) for each in (image, other))
    places = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))) + _smooth_noise(8, 2, rng.uniform(0, 3), rng)
    x, y = places.astype(np.float32).transpose(2, 0, 1)
    bent = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    values = bent.astype(np.float64)
    if rng.random() < 0.6:
        grain = texture.astype(np.float32) - cv2.GaussianBlur(texture, (0, 0), rng.uniform(1, 2.5))
        values = cv2.medianBlur(bent, int(rng.choice([3, 5]))).astype(np.float64) + rng.uniform(0, 1) * grain
    if rng.random() < 0.4:
        values = values + _smooth_noise(4, 3, 25, rng)
    if rng.random() < 0.7:
        mixing = np.eye(3) + rng.normal(0, rng.uniform(0, 0.7), (3, 3))
        values = values @ (mixing - mixing.mean(0) + 1 / 3)  # greys stay as they are
    if rng.random() < 0.1:
        values = 255 - values
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def _smooth_noise(cells: int, channels: int, spread: float, rng: Generator) -> NDArray[np.float32]:
    noise = rng.normal(0, spread, (cells, cells, channels)).astype(np.float32)
    return np.asarray(cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.float32)
