"""Retrieval by keypoints, which unlike an embedding are not moved by new colours, a tilt or a crop."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parrotwatch.image.match.keypoints import Keypoints
from parrotwatch.image.match.segment import Segment
from parrotwatch.runtime.nearest import Nearest, Probed, search

_STORED, _ASKED = 224, 64  # keypoints per picture
_TRAINING_IMAGES, _FEWEST_POINTS = 400, 10_000
_DIMENSIONS, _LEVELS = 32, 180  # a descriptor's main directions, stored as this many levels per unit
_PROBES, _NEIGHBOURS = 3, 4
_AT_ONCE, _FLAT_UP_TO = 32, 1000  # pictures; keypoints
_BASIS = "votes.basis.npy"


def _reduced(descriptors: NDArray[np.float32], basis: NDArray[np.float32]) -> NDArray[np.int8]:
    """`basis` is the mean descriptor, then the main directions."""
    return np.asarray(np.rint((descriptors - basis[0]) @ basis[1:].T * _LEVELS).clip(-127, 127), np.int8)


def _descriptors(segment: Segment, rows: Sequence[int]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    found = [Keypoints.unpack(segment.keypoints[row]).largest(_STORED).descriptors for row in rows]
    return np.concatenate(found), np.repeat(np.asarray(rows, np.int64), [len(each) for each in found])


def _fit_basis(segment: Segment) -> NDArray[np.float32] | None:
    training = _descriptors(segment, range(0, len(segment), math.ceil(len(segment) / _TRAINING_IMAGES)))[0]
    if len(training) < _FEWEST_POINTS:
        return None
    directions = np.linalg.eigh(np.cov(training.T))[1].T[-_DIMENSIONS:]
    return np.vstack([training.mean(0), directions]).astype(np.float32)


def _shared_basis(folders: Sequence[Path]) -> NDArray[np.float32] | None:
    """All segments of an index have the same, so that their distances compare."""
    return next((np.load(each / _BASIS) for each in folders if (each / _BASIS).exists()), None)


def write_votes(folder: Path, others: Sequence[Path]) -> None:
    """For a segment. A corpus too small to train on gets none: there the embedding's shortlist is enough."""
    segment = Segment(folder)
    if (basis := _shared_basis(others)) is None and (basis := _fit_basis(segment)) is None:
        return
    vectors, owners = [], []
    for start in range(0, len(segment), _AT_ONCE):
        found, rows = _descriptors(segment, range(start, min(start + _AT_ONCE, len(segment))))
        vectors.append(_reduced(found, basis))
        owners.append(rows)
    count = sum(map(len, owners))
    lists = round(2 * math.sqrt(count)) if count >= _FLAT_UP_TO else 1
    Nearest.build(np.concatenate(vectors), lists, np.concatenate(owners, dtype=np.int32)).save(folder, "votes")
    np.save(folder / _BASIS, basis)


class Votes:
    def __init__(self, folders: Sequence[Path], firsts: Sequence[int]) -> None:
        self._basis = _shared_basis(folders)
        segments = [(each, first) for each, first in zip(folders, firsts, strict=False) if (each / _BASIS).exists()]
        self._files = [Probed(Nearest.load(each, "votes"), _PROBES, first) for each, first in segments]

    def leaders(self, query: Keypoints, count: int, without: NDArray[np.intp] | None = None) -> dict[int, float]:
        """A keypoint votes for its neighbours' pictures, by how much nearer they are than the last neighbour."""
        if self._basis is None or not len(query.places):
            return {}
        largest = query.largest(_ASKED)
        asked = np.concatenate([largest.descriptors, largest.mirrored.descriptors])
        distances, rows = search(self._files, _reduced(asked, self._basis), _NEIGHBOURS)
        distances = np.where(rows >= 0, distances, 0)
        weights = 1 - distances / distances.max(1, keepdims=True).clip(1e-6)
        counted = (rows >= 0) & ~np.isin(rows, [] if without is None else without)
        candidates, places = np.unique(rows[counted], return_inverse=True)
        totals = np.bincount(places, weights[counted], len(candidates))
        return {int(candidates[each]): float(totals[each]) for each in np.argsort(-totals, kind="stable")[:count]}
