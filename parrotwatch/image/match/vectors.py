"""Unit vectors, a byte to a value, and their cosines with a query."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parrotwatch.runtime.jit import Array, vectorised

_SPREAD = 24  # levels for a value of typical size


def _levels(dimensions: int) -> float:
    return float(_SPREAD * dimensions**0.5)


def to_bytes(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.asarray(np.rint(vectors * _levels(vectors.shape[-1])).clip(-127, 127), dtype=np.int8)


def from_bytes(stored: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
    return stored.astype(np.float32) / np.float32(_levels(stored.shape[-1]))


@vectorised
def _products(stored: Array, queries: Array, out: Array) -> None:
    for i in range(len(stored)):
        for k in range(len(queries)):
            total = np.float32(0)
            for j in range(stored.shape[1]):
                total += np.float32(stored[i, j]) * queries[k, j]
            out[k, i] = total


def cosines(stored: NDArray[np.int8], queries: NDArray[np.float32]) -> NDArray[np.float32]:
    """(queries, stored). NumPy would first copy all of `stored` as floats."""
    out = np.empty((len(queries), len(stored)), np.float32)
    _products(stored, np.ascontiguousarray(queries / _levels(stored.shape[1]), np.float32), out)
    return out


def highest(values: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The places of the highest finite values, in order; of equals, the first."""
    count = min(count, len(values))
    places = np.flatnonzero((values >= np.partition(values, -count)[-count]) & np.isfinite(values))
    return places[np.argsort(-values[places], kind="stable")[:count]]
