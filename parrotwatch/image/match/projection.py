"""From a backbone's patches to a layout: the few directions that survive redrawing, mirroring and zooming.

They are learnt from random pictures, so they suit any backbone, and a picture's layout does not depend on its corpus.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps
from safetensors.numpy import load_file, save_file

from parrotwatch.image.match.layout import Cells, flipped, interpolation, surroundings, unit
from parrotwatch.image.match.leaves import SIDE, draw_leaves, redraw
from parrotwatch.settings.images import GRID, WEIGHT_FREE
from parrotwatch.vision.backbone import Backbone

_DIMENSIONS = 64
_PICTURES, _PICTURES_WITHOUT_WEIGHTS = 160, 24  # the features that need no weights are few
_SHRINKAGE = 3  # times the mean variance, added to each before whitening
_ZOOM = 0.75
_BROAD_SHAPES = 0.5  # this much of them is taken out, since many pictures have sky above, or a thing in the middle


@dataclass(frozen=True)
class Projection:
    mean: NDArray[np.float32]  # (cells, features): what a place alone says
    axes: NDArray[np.float32]  # (features, dimensions)
    signs: NDArray[np.float32]  # (dimensions,): what a mirror does to each, so that none is ever embedded

    def __call__(self, features: NDArray[np.float32]) -> Cells:
        """Each cell less the picture's mean: its style and subject then count for little, and their places for much."""
        cells = _centred((features - self.mean) @ self.axes)
        return unit(cells - _BROAD_SHAPES * surroundings(cells))

    def mirror(self, cells: Cells) -> Cells:
        return flipped(cells) * self.signs

    def save(self, file: Path) -> None:
        save_file({name: np.ascontiguousarray(array) for name, array in vars(self).items()}, file)

    @classmethod
    def load(cls, file: Path) -> Projection:
        return cls(**load_file(file))


@lru_cache(maxsize=1)
def fit_projection(backbone: Backbone) -> Projection:
    """Canonical correlations between pictures and their redrawings, apart for what a mirror keeps and negates."""
    rng = np.random.default_rng(0)
    pictures = [
        draw_leaves(rng) for _ in range(_PICTURES_WITHOUT_WEIGHTS if backbone.name == WEIGHT_FREE else _PICTURES)
    ]
    samples, zooms = [], []
    for picture, other in zip(pictures, pictures[1:] + pictures[:1], strict=True):
        left, top = rng.uniform(0, 1 - _ZOOM, 2)
        zoomed = picture.resize(picture.size, box=tuple(SIDE * np.array([left, top, left + _ZOOM, top + _ZOOM])))
        redrawn = [redraw(each, other, rng) for each in (picture, ImageOps.mirror(picture), zoomed)]
        zooms.append(np.kron(interpolation(top, _ZOOM), interpolation(left, _ZOOM)))
        samples.append([picture, *redrawn])
    features = np.stack([each.cells for each in backbone.each(backbone.features, samples)])  # (pictures, 4, cells, _)
    mean = features.mean((0, 1))
    plain, same, mirrored, closer = _centred(features - mean).transpose(1, 0, 2, 3)

    total = (_covariance(plain, plain) + _covariance(same, same)) / 2
    kept = (_covariance(plain, same) + _covariance(np.stack(zooms) @ plain, closer)) / 2
    in_mirror = _covariance(plain, flipped(mirrored))
    variances, directions = np.linalg.eigh(total)
    whitening = directions / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-12)
    even, odd = (np.linalg.eigh(whitening.T @ (kept + sign * in_mirror) @ whitening) for sign in (1, -1))
    count = len(total)
    best = np.argsort(-np.concatenate([even.eigenvalues, odd.eigenvalues]))[: min(_DIMENSIONS, count * 2 // 3)]
    axes = whitening @ np.hstack([even.eigenvectors, odd.eigenvectors])[:, best]
    axes /= np.sqrt((total @ axes * axes).sum(0) + 1e-12)
    return Projection(mean, axes.astype(np.float32), np.where(best < count, 1, -1).astype(np.float32))


def _centred(cells: Cells) -> Cells:
    return np.asarray(cells - cells.mean(-2, keepdims=True))


def _covariance(first: Cells, second: Cells) -> NDArray[np.float64]:
    products = first.reshape(-1, first.shape[-1]).T @ second.reshape(-1, first.shape[-1]) / (len(first) * GRID**2)
    return np.asarray(products + products.T, np.float64) / 2
