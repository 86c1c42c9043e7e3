"""The Siamese metric of `attribute`: one linear map for query and works, fitted in closed form.

It shrinks the directions in which one artist's works differ, which are mostly subject, and leaves style. Given
negatives of many other names, it also keeps to the directions in which names differ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular, svd

from parrotwatch.artists.examples import Examples, Floats, Labels, Mask, means_by
from parrotwatch.artists.works import FEW_NAMES

_GENERATED_SHARE = 0.75  # of a prototype, once an artist has many generated images
_CROWD = 0.07  # the share of the negatives nearest to a prototype that measures its hubness
# Against the artists' own scatter, which weighs 1: the scatter of other names' images, and of their prompts' means.
_IMAGE_WEIGHT, _PROMPT_WEIGHT = 2.5, 6.0
_HALF_GAIN = 0.15  # a direction keeps half its variance when the names' means have this much along it


@dataclass(frozen=True)
class Space:
    centres: Floats  # (2, d): of originals, and of generated images
    scale: Floats  # (d,)
    factor: Floats  # (d, d): the Cholesky factor of the scatter within names
    # (k, d): after whitening, the part of a vector along these is added to it, which stretches where names differ.
    axes: Floats

    def embed(self, features: Floats, generated: bool = True) -> Floats:
        """Unit vectors. A query counts as generated."""
        return self.project((features - self.centres[int(generated)]) / self.scale)

    def project(self, standardised: Floats) -> Floats:
        white = _whiten(self.factor, standardised)
        white = white + (white @ self.axes.T) @ self.axes
        return np.ascontiguousarray(white / np.linalg.norm(white, axis=1, keepdims=True).clip(1e-6), dtype=np.float32)


@dataclass(frozen=True)
class Metric(Space):
    prototypes: Floats  # (artists, d), of unit length
    hubness: Floats  # (artists,); infinite for an artist without examples

    def similarities(self, features: Floats, generated: bool = True) -> Floats:
        """(n, artists)."""
        return self.embed(features, generated) @ self.prototypes.T - self.hubness


def fit_metric(examples: Examples, count: int, shrinkage: float) -> Metric:
    """`count` is the number of artists."""
    spread = examples.features.std(0)
    scale = spread + 0.1 * spread.mean() + 1e-6
    centres = _centres(examples)
    x = (examples.features - centres[examples.generated.astype(int)]) / scale

    styles, known, deviations = _styles(x, examples, count)
    lesson = _Lesson.of(x, examples)
    deviations = np.concatenate([deviations, lesson.deviations])
    scatter = deviations.T @ deviations + np.float32(shrinkage) * np.eye(x.shape[1], dtype=np.float32)
    factor = np.ascontiguousarray(cholesky(scatter, lower=True, check_finite=False))
    space = Space(centres, scale, factor, lesson.axes(factor))
    prototypes = space.project(styles)

    hubness = np.zeros(count, np.float32)
    if examples.negative.sum() * _CROWD >= 1:  # some styles are near to much that names someone else
        crowd = np.sort(space.project(x[examples.negative]) @ prototypes.T, axis=0)
        hubness += crowd[-round(len(crowd) * _CROWD) :].mean(0) / 2
    hubness[~known] = np.inf
    return Metric(**vars(space), prototypes=prototypes, hubness=hubness)


def _centres(examples: Examples) -> Floats:
    """Each kind about its own mean, which takes out the look that a generator gives to everything."""
    original = ~examples.generated
    real, made = (examples.features[kind if kind.any() else ~kind].mean(0) for kind in (original, ~original))
    if examples.negative.any():
        # The mean of a few artists holds their own style. Negatives stand for everyone else.
        artists = len(np.unique(examples.artists[original]))
        real = (artists * real + made) / (artists + 1)
    return np.stack([real, made])


def _styles(x: Floats, examples: Examples, count: int) -> tuple[Floats, Mask, Floats]:
    """Each artist's mean, whether they have examples, and the images' weighted deviations from the means."""
    means, sizes, deviations = [], [], []
    for kind in (~examples.generated, examples.generated):
        rows = kind & ~examples.negative
        mean, size = means_by(x[rows], examples.artists[rows], count)
        means.append(mean)
        sizes.append(size)
        # The two kinds count about equally, however many more originals there are.
        deviations.append((x[rows] - mean[examples.artists[rows]]) / np.float32(2 * rows.sum() + 40) ** 0.5)
    (real, made), (real_sizes, made_sizes) = means, sizes
    share = np.where(real_sizes, _GENERATED_SHARE * made_sizes / (made_sizes + 1), 1)[:, None].astype(np.float32)
    return share * made + (1 - share) * real, real_sizes + made_sizes > 0, np.concatenate(deviations)


@dataclass(frozen=True)
class _Lesson:
    """What the outputs of many other names teach: how one name's images differ, and how the names do."""

    trust: float  # 0 for few names, and towards 1 for many
    deviations: Floats  # (rows, d), weighted
    means: Floats  # (names, d), centred

    @classmethod
    def of(cls, x: Floats, examples: Examples) -> _Lesson:
        rows = _repeated(examples.other_names)
        distinct, names = np.unique(examples.other_names[rows], return_inverse=True)
        if len(distinct) <= FEW_NAMES:
            return cls(0.0, x[:0], x[:0])
        trust = 1 - FEW_NAMES / len(distinct)
        means, _ = means_by(x[rows], names, len(distinct))
        images = x[rows] - means[names]
        # The mean of one prompt's images departs from its name's by subject alone, without the generator's noise.
        grouped = examples.prompts[rows] >= 0
        distinct, prompts = np.unique(examples.prompts[rows][grouped], return_inverse=True)
        subjects, sizes = means_by(images[grouped], prompts, len(distinct))
        weighted = [images * _IMAGE_WEIGHT**0.5, subjects * np.sqrt(_PROMPT_WEIGHT * sizes[:, None], dtype=np.float32)]
        return cls(trust, np.concatenate(weighted) * (trust / len(images)) ** 0.5, means - means.mean(0))

    def axes(self, factor: Floats) -> Floats:
        if not self.trust:
            return self.means
        _, spreads, directions = svd(_whiten(factor, self.means) / len(self.means) ** 0.5, full_matrices=False)
        gains = spreads / np.sqrt(spreads**2 + _HALF_GAIN)
        return np.asarray(directions * np.sqrt(gains * self.trust / (1 - self.trust))[:, None], np.float32)


def _repeated(labels: Labels) -> Mask:
    """The rows whose label is known, and is another row's too."""
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray((labels >= 0) & (sizes[places] > 1))


def _whiten(factor: Floats, x: Floats) -> Floats:
    return np.asarray(solve_triangular(factor, x.T, lower=True, check_finite=False).T)
