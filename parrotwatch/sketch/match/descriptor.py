"""A short vector per shape, for retrieval: where each sort of curve lies, and which surroundings occur."""

import math

import numpy as np

from parrotwatch.sketch.geometry import mix
from parrotwatch.sketch.jit import Array, jit
from parrotwatch.sketch.match.marks import LABEL, LENGTH, is_slanted
from parrotwatch.sketch.record import ARC, CIRCLE, KIND, X0, X1, Y0, Y1
from parrotwatch.sketch.shape import POSES, XM, posed

_GRID, _SORTS, _LABELS = 4, 5, 42
_SPATIAL = _SORTS * _GRID * _GRID
DIMENSIONS = _SPATIAL + _LABELS + _SORTS + 1


@jit
def _describe(marked: Array, pose: int, vector: Array) -> None:
    counts = vector[_SPATIAL + _LABELS :]
    for row in marked:
        dx, dy = posed(row[X1] - row[X0], row[Y1] - row[Y0], pose)
        sort = 4 if row[KIND] == CIRCLE else 3 if row[KIND] == ARC else 2 if is_slanted(row) else int(abs(dy) > abs(dx))
        counts[sort] += 1
        vector[_SPATIAL + mix(int(row[LABEL]) % 256, 0) % _LABELS] += 0.5
        for column in (X0, X1, XM):
            x, y = posed(row[column], row[column + 1], pose)
            x, y = min(max(x + 0.5, 0.0), 0.9999) * (_GRID - 1), min(max(y + 0.5, 0.0), 0.9999) * (_GRID - 1)
            cell, u, v = (sort * _GRID + int(y)) * _GRID + int(x), x - int(x), y - int(y)
            weight = (0.5 + row[LENGTH]) / 3
            vector[cell] += weight * (1 - u) * (1 - v)
            vector[cell + 1] += weight * u * (1 - v)
            vector[cell + _GRID] += weight * (1 - u) * v
            vector[cell + _GRID + 1] += weight * u * v
    for i in range(DIMENSIONS):
        vector[i] = math.sqrt(vector[i] / len(marked))
    vector[-1] = math.log(len(marked))


@jit
def describe_all(rows: Array, starts: Array) -> Array:
    vectors = np.zeros((len(starts) - 1, DIMENSIONS), np.float32)
    for number in range(len(vectors)):
        _describe(rows[starts[number] : starts[number + 1]], 0, vectors[number])
    return vectors


@jit
def describe_poses(marked: Array) -> Array:
    """An edit can change which pose is the standard one, so a query asks in all eight."""
    vectors = np.zeros((POSES, DIMENSIONS), np.float32)
    for pose in range(POSES):
        _describe(marked, pose, vectors[pose])
    return vectors
