"""Procedural painters: a palette and a brush, applied to a random scene."""

import colorsys
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

BRUSHES = ("dots", "swirls", "blocks", "hatching")
SUBJECTS = ("trees", "houses", "boats", "flowers", "peaks")
_WIDTH, _HEIGHT = 192, 160


@dataclass(frozen=True)
class Painter:
    palette: NDArray[np.float64]  # (6, 3): sky, two grounds, two things, light
    brush: str
    width: float  # of a stroke, in pixels
    slant: float

    @classmethod
    def invent(cls, rng: Generator, brush: str | None = None, hue: float | None = None) -> Painter:
        hues = (rng.random() if hue is None else hue) + rng.normal(0, 0.07, 6) + [0, 0.1, 0.15, 0.5, 0.4, 0.5]
        values = np.array([0.85, 0.6, 0.4, 0.75, 0.3, 0.95]) + rng.normal(0, 0.05, 6)
        colours = [colorsys.hsv_to_rgb(h % 1, rng.uniform(0.15, 0.75), v) for h, v in zip(hues, values, strict=True)]
        return cls(255 * np.array(colours), brush or str(rng.choice(BRUSHES)), rng.uniform(2, 4), rng.uniform(0, np.pi))

    def paint(self, subject: str, rng: Generator) -> Image.Image:
        scene = _scene(subject, rng)
        colours = (self.palette + rng.normal(0, 10, (6, 3))).clip(0, 255)
        canvas = Image.fromarray(colours.astype(np.uint8)[scene]).resize((2 * _WIDTH, 2 * _HEIGHT))  # to antialias
        draw, count, phase = ImageDraw.Draw(canvas), round(9000 / self.width**2), rng.uniform(0, 7, 2)
        x, y = rng.integers(_WIDTH, size=count), rng.integers(_HEIGHT, size=count)
        fills = (colours[scene[y, x]] + rng.normal(0, 18, (count, 1)) + rng.normal(0, 7, (count, 3))).clip(0, 255)
        angles = self.slant + (np.sin(x / 17 + phase[0]) + np.cos(y / 13 + phase[1])) * (self.brush == "swirls")
        sizes = self.width * rng.uniform(0.7, 1.4, count)
        for place, fill, angle, size in zip(2 * (x + 1j * y), fills.astype(int).tolist(), angles, sizes, strict=True):
            self._stroke(draw, place, tuple(fill), angle, size)
        return canvas.reduce(2)

    def imitate(self, subject: str, rng: Generator) -> Image.Image:
        """As a generator would: roughly the style, smoother and more vivid."""
        rough = replace(self, palette=self.palette + rng.normal(0, 8, (6, 3)), width=self.width * rng.uniform(0.9, 1.2))
        return ImageEnhance.Color(rough.paint(subject, rng).filter(ImageFilter.GaussianBlur(0.5))).enhance(1.2)

    def _stroke(self, draw: ImageDraw.ImageDraw, at: complex, fill: tuple[int, ...], angle: float, size: float) -> None:
        if self.brush == "dots":
            draw.circle((at.real, at.imag), 1.2 * size, fill)
            return
        length, width = {"swirls": (3.5, 1.4), "blocks": (1.8, 3.6), "hatching": (5.0, 0.6)}[self.brush]
        reach = length * size * np.exp(1j * angle)
        draw.line([(end.real, end.imag) for end in (at - reach, at + reach)], fill, round(width * size))


def _scene(subject: str, rng: Generator) -> NDArray[np.uint8]:
    """A palette index for each pixel."""
    scene = Image.new("L", (_WIDTH, _HEIGHT))
    draw, across = ImageDraw.Draw(scene), np.arange(0, _WIDTH + 8, 8)
    draw.circle((rng.uniform(0, _WIDTH), rng.uniform(10, 50)), rng.uniform(8, 18), 5)
    for colour, level in ((1, rng.uniform(55, 95)), (2, rng.uniform(105, 140))):
        ridge = level + rng.uniform(3, 16) * np.sin(across / rng.uniform(18, 60) + rng.uniform(0, 7))
        draw.polygon([(0, _HEIGHT), *zip(across.tolist(), ridge.tolist(), strict=True), (_WIDTH, _HEIGHT)], colour)
    for foot in np.sort(rng.uniform(85, _HEIGHT, rng.integers(3, 7))):
        origin, size = complex(rng.uniform(0, _WIDTH), foot), rng.uniform(0.13, 0.26) * foot
        for colour, outline in _SHAPES[subject]:
            draw.polygon([(point.real, point.imag) for point in origin + size * np.conj(outline)], colour)
    return np.asarray(scene)


_TURN = np.exp(1j * np.linspace(0, 2 * np.pi, 40))
_STEM = np.array([-0.1, 0.1, 0.1 + 1.2j, -0.1 + 1.2j])
# Outlines as x + iy with y upwards, each with its colour.
_SHAPES: dict[str, list[tuple[int, NDArray[np.complex128]]]] = {
    "trees": [(4, _STEM), (3, 1.5j + 0.65 * _TURN)],
    "houses": [(3, np.array([-0.7, 0.7, 0.7 + 1j, -0.7 + 1j])), (4, np.array([-0.9 + 1j, 0.9 + 1j, 1.7j]))],
    "boats": [(4, np.array([-0.6, 0.6, 1 + 0.4j, -1 + 0.4j])), (5, np.array([-0.6 + 0.5j, 0.5 + 0.5j, 0.4 + 2j]))],
    "flowers": [(4, _STEM), (3, 1.4j + _TURN * (0.5 + 0.2 * (_TURN**6).real)), (5, 1.4j + 0.2 * _TURN)],
    "peaks": [(4, np.array([-1.2, 1.2, 1.8j])), (5, np.array([-0.4 + 1.2j, 0.4 + 1.2j, 1.8j]))],
}
