"""SIFT features, and the affine map on which those of two pictures agree."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from parrotwatch.image.match.descriptors import describe
from parrotwatch.image.match.frames import Affine, stretch
from parrotwatch.image.match.layout import unit
from parrotwatch.runtime.jit import Array, jit, vectorised
from parrotwatch.vision.pixels import fit

SIDE = 160  # SIFT doubles it before looking
_OFF_CENTRE = 0.25 + 0.25j  # which moves its points by this much
_POINTS = 256
_PAIRS = 64
_POINTS_FOR_A_SQUEEZE = 7  # fewer would bend an affine map to fit their noise
_TOLERANCE = 0.02  # of the source's longer side
_STORED = np.dtype([("frame", "<f2", 4), ("levels", "u1", 32)])
# A descriptor's value is stored in two bits: one of these levels, by the steps between them.
_LEVELS, _STEPS = np.array([0.015, 0.055, 0.105, 0.18], np.float32), (0.035, 0.08, 0.14)
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
_UNPACKED = _LEVELS[np.arange(256)[:, None] >> _SHIFTS & 3]  # (bytes, 4)

# Mirroring a patch reverses the rows of its 4 x 4 cells and the sense of its 8 gradient directions.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8) % 8].ravel()
_ONE_SIDE = np.flatnonzero(np.arange(128) < _MIRRORED)


class Alignment(NamedTuple):
    points: int  # that agree on it
    affine: Affine  # from the query to the source


@dataclass(frozen=True)
class Keypoints:
    places: NDArray[np.complex64]  # x + iy
    frames: NDArray[np.complex64]  # size * exp(i angle)
    descriptors: NDArray[np.float32]  # (n, 128) RootSIFT

    @classmethod
    def unpack(cls, data: bytes) -> Keypoints:
        stored = np.frombuffer(data, _STORED)
        pairs = stored["frame"].astype(np.float32).view(np.complex64)
        places, frames = pairs[:, 0].copy(), pairs[:, 1].copy()
        return cls(places, frames, unit(_UNPACKED.take(stored["levels"], axis=0).reshape(-1, 128)))

    def largest(self, count: int) -> Keypoints:
        """They survive resizing and compression best, and are those that a small crop shares with its source."""
        chosen = np.argsort(-np.abs(self.frames), kind="stable")[:count]
        return Keypoints(self.places[chosen], self.frames[chosen], self.descriptors[chosen])

    @cached_property
    def halves(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The parts of each descriptor that a mirror keeps and negates. One product each then serves both poses."""
        one, other = (self.descriptors.take(side, axis=1) for side in (_ONE_SIDE, _MIRRORED[_ONE_SIDE]))
        return (one + other) * np.float32(0.5**0.5), (one - other) * np.float32(0.5**0.5)

    @cached_property
    def mirrored(self) -> Keypoints:
        """Those of the picture with x negated."""
        return Keypoints(-self.places.conj(), -self.frames.conj(), self.descriptors[:, _MIRRORED])


def detect(image: Image.Image) -> bytes:
    """Packed keypoints, 40 bytes each."""
    grey = np.asarray(fit(image.convert("L"), SIDE))
    # Hardly any contrast is asked for, so that a hazy picture gets its points too.
    points = cv2.SIFT.create(_POINTS, contrastThreshold=0.004).detect(grey)
    stored = np.zeros(len(points), _STORED)
    if points:
        x, y, size, degrees = np.array([(*point.pt, point.size, point.angle) for point in points]).T
        places, frames = x + 1j * y - _OFF_CENTRE, size * np.exp(1j * np.radians(degrees))
        stored["frame"] = np.stack([places + (0.5 + 0.5j), frames], 1).view(np.float64) / SIDE
        root = describe(grey, places, frames)
        levels = sum((root > step).astype(np.uint8) for step in _STEPS)
        stored["levels"] = (np.reshape(levels, (-1, 32, 4)) << _SHIFTS).sum(2)
    return np.sort(stored.view(f"V{_STORED.itemsize}")).tobytes()  # OpenCV's order depends on its threads


def align(query: Keypoints, source: Keypoints) -> Alignment | None:
    """Straight or mirrored, whichever more points agree on."""
    if min(len(query.places), len(source.places)) < 4:
        return None
    kept, negated = (ours @ theirs.T for ours, theirs in zip(query.halves, source.halves, strict=True))
    straight, mirrored = (
        _align(each, source, kept, negated, sign) for each, sign in ((query, 1), (query.mirrored, -1))
    )
    if mirrored and (not straight or mirrored.points > straight.points):
        return Alignment(mirrored.points, mirrored.affine @ stretch(-1, 1))
    return straight


def _align(query: Keypoints, source: Keypoints, kept: Array, negated: Array, sign: int) -> Alignment | None:
    start, end, inliers = _pairs(query.places, query.frames, source.places, source.frames, kept, negated, sign)
    if np.count_nonzero(inliers) < 4:
        return None
    x = np.stack([start.real, start.imag, np.ones(len(start))], 1)
    y = np.stack([end.real, end.imag], 1)
    for tolerance in (3 * _TOLERANCE, 1.5 * _TOLERANCE, _TOLERANCE, _TOLERANCE / 2):
        if inliers.sum() < 4:
            return None
        few = inliers.sum() < _POINTS_FOR_A_SQUEEZE
        affine = _similarity(start[inliers], end[inliers]) if few else np.linalg.lstsq(x[inliers], y[inliers])[0]
        inliers = np.linalg.norm(x @ affine - y, axis=1) < tolerance
    most, least = np.linalg.svd(affine[:2], compute_uv=False)
    plausible = least > 0.2 and most < 5 and most < 2 * least
    return Alignment(len(np.unique(end[inliers])), np.vstack([affine.T, [0, 0, 1]])) if plausible else None


def _similarity(start: NDArray[np.complex64], end: NDArray[np.complex64]) -> NDArray[np.float64]:
    """(3, 2): the best turn, scale and shift."""
    ours, theirs = start - start.mean(), end - end.mean()
    turn = np.vdot(ours, theirs) / (np.vdot(ours, ours) + 1e-12)
    return np.array([turn, 1j * turn, end.mean() - turn * start.mean()], np.complex128).view(np.float64).reshape(3, 2)


@jit
def _pairs(
    places: Array, frames: Array, source_places: Array, source_frames: Array, kept: Array, negated: Array, sign: int
) -> tuple[Array, Array, Array]:
    """The places of the most alike pairs in the query and in the source, and which of them agree on one map."""
    likeness, nearest = _mutual(kept, negated, np.float32(sign))
    start, end, turns = np.empty(_PAIRS, np.complex64), np.empty(_PAIRS, np.complex64), np.empty(_PAIRS, np.complex64)
    count = 0
    while count < _PAIRS:
        ours, most = 0, np.float32(0)
        for point in range(len(likeness)):
            if likeness[point] > most:
                ours, most = point, likeness[point]
        if most == 0:
            break
        theirs, likeness[ours] = nearest[ours], 0
        start[count], end[count] = places[ours], source_places[theirs]
        turns[count] = source_frames[theirs] / frames[ours]
        count += 1
    return start[:count], end[:count], _agreeing(start[:count], end[:count], turns[:count])


@vectorised
def _mutual(kept: Array, negated: Array, sign: np.float32) -> tuple[Array, Array]:
    """Per query point: how like its nearest source point it is, or 0 unless it is that one's nearest too; and which."""
    count, width = kept.shape
    row, of_sources = np.empty(width, np.float32), np.zeros(width, np.int32)
    likeness, nearest = np.empty(count, np.float32), np.empty(count, np.int64)
    bits, best_bits = row.view(np.int32), likeness.view(np.int32)  # positive floats sort as their bits, but faster
    for i in range(count):
        for j in range(width):
            row[j] = kept[i, j] + sign * negated[i, j]
        best, place = np.int32(0), np.int32(width)
        for j in range(width):
            best, of_sources[j] = max(best, bits[j]), max(of_sources[j], bits[j])
        for j in range(width):
            place = min(place, np.int32(j) if bits[j] == best else np.int32(width - 1))
        best_bits[i], nearest[i] = best, place
    for i in range(count):
        if best_bits[i] < of_sources[nearest[i]]:
            likeness[i] = 0
    return likeness, nearest


@jit
def _length(z: complex) -> float:
    return math.sqrt(z.real * z.real + z.imag * z.imag)


@jit
def _agreeing(start: Array, end: Array, turns: Array) -> Array:
    """One pair fixes a turn, a scale and a shift. Trying every pair's needs no random sampling."""
    best, agrees, most = np.zeros(len(start), np.bool_), np.zeros(len(start), np.bool_), 0
    for i in range(len(start)):
        count = 0
        for j in range(len(start)):
            expected = turns[i] * (start[j] - start[i])
            is_near = _length(expected - (end[j] - end[i])) < _TOLERANCE + 0.2 * _length(expected)
            agrees[j] = is_near and _length(turns[j] - turns[i]) < 0.4 * _length(turns[i])
            count += agrees[j]
        if count > most:
            best, agrees, most = agrees, best, count
    return best
