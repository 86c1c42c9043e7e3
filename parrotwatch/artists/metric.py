"""The Siamese metric of `attribute`: one linear map for query and works, fitted in closed form.

It shrinks the directions in which one artist's works differ, which are mostly subject, and leaves style.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

Floats = NDArray[np.float32]

_GENERATED_SHARE = 0.75  # of a prototype, once an artist has many generated images
_CROWD = 0.07  # the share of the negatives nearest to a prototype that measures its hubness


@dataclass(frozen=True)
class Examples:
    features: Floats  # (n, d)
    artists: NDArray[np.int64]  # -1 for a negative
    generated: NDArray[np.bool_]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Examples":
        return Examples(self.features[chosen], self.artists[chosen], self.generated[chosen])


@dataclass(frozen=True)
class Metric:
    centres: Floats  # (2, d): of originals, and of generated images
    scale: Floats  # (d,)
    factor: Floats  # (d, d): the Cholesky factor of the scatter within artists
    prototypes: Floats  # (artists, d), of unit length
    hubness: Floats  # (artists,); infinite for an artist without examples

    def embed(self, features: Floats, generated: bool = True) -> Floats:
        """Unit vectors. A query counts as generated."""
        return _whiten(self.factor, (features - self.centres[int(generated)]) / self.scale)

    def similarities(self, features: Floats, generated: bool = True) -> Floats:
        """(n, artists)."""
        return self.embed(features, generated) @ self.prototypes.T - self.hubness


def conviction(similarities: Floats) -> Floats:
    """How much a query is like one artist and unlike the runner-up: the score behind "none of these"."""
    ranked = np.sort(similarities, axis=1)
    runner_up = np.nan_to_num(ranked[:, -2], neginf=0) if ranked.shape[1] > 1 else 0
    return np.asarray(ranked[:, -1] - runner_up / 2, dtype=np.float32)


def fit_metric(examples: Examples, count: int, shrinkage: float) -> Metric:
    """`count` is the number of artists."""
    spread = examples.features.std(0)
    scale = spread + 0.1 * spread.mean() + 1e-6
    centres = _centres(examples)
    x = (examples.features - centres[examples.generated.astype(int)]) / scale

    named = examples.artists >= 0
    kinds = named & ~examples.generated, named & examples.generated
    (real, real_counts, real_rest), (made, made_counts, made_rest) = (
        _means(x[kind], examples.artists[kind], count) for kind in kinds
    )
    share = np.where(real_counts, _GENERATED_SHARE * made_counts / (made_counts + 1), 1)[:, None].astype(np.float32)
    # The two kinds count about equally, however many more originals there are.
    rest = np.concatenate([each / (2 * len(each) + 40) ** 0.5 for each in (real_rest, made_rest)])
    scatter = rest.T @ rest + np.float32(shrinkage) * np.eye(x.shape[1], dtype=np.float32)
    factor = np.ascontiguousarray(cholesky(scatter, lower=True, check_finite=False))
    prototypes = _whiten(factor, share * made + (1 - share) * real)

    hubness = np.zeros(count, np.float32)
    if (~named).sum() * _CROWD >= 1:  # some styles are near to much that names someone else
        crowd = np.sort(_whiten(factor, x[~named]) @ prototypes.T, axis=0)
        hubness += crowd[-round(len(crowd) * _CROWD) :].mean(0) / 2
    hubness[real_counts + made_counts == 0] = np.inf
    return Metric(centres, scale, factor, prototypes, hubness)


def _centres(examples: Examples) -> Floats:
    """Each kind about its own mean, which takes out the look that a generator gives to everything."""
    original = ~examples.generated
    real, made = (examples.features[kind if kind.any() else ~kind].mean(0) for kind in (original, ~original))
    if (examples.artists < 0).any():
        # The mean of a few artists holds their own style. Negatives stand for everyone else.
        artists = len(np.unique(examples.artists[original]))
        real = (artists * real + made) / (artists + 1)
    return np.stack([real, made])


def _means(x: Floats, artists: NDArray[np.int64], count: int) -> tuple[Floats, NDArray[np.int64], Floats]:
    """Each artist's mean and number of rows, and what the means leave over."""
    counts = np.bincount(artists, minlength=count)
    means = np.zeros((count, x.shape[1]), np.float32)
    for artist in np.flatnonzero(counts):
        means[artist] = x[artists == artist].mean(0)
    return means, counts, x - means[artists]


def _whiten(factor: Floats, x: Floats) -> Floats:
    white = solve_triangular(factor, x.T, lower=True, check_finite=False).T
    return np.ascontiguousarray(white / np.linalg.norm(white, axis=1, keepdims=True).clip(1e-6), dtype=np.float32)
