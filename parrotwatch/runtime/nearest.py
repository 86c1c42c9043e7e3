"""Nearest vectors by Euclidean distance, from an inverted file that is mapped from disk.

It stands in for FAISS, whose OpenMP runtime crashes beside torch's on macOS.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.runtime.jit import Array, jit, vectorised

_TRAINING_PER_LIST, _ROUNDS = 40, 8
_PRODUCTS_AT_ONCE = 2**22


@vectorised
def _distances(vectors: Array, query: Array, out: Array) -> None:
    for i in range(len(vectors)):
        total = np.float32(0)
        for j in range(len(query)):
            step = np.float32(vectors[i, j]) - query[j]
            total += step * step
        out[i] = total


@vectorised
def _distances_by_column(columns: Array, query: Array, out: Array) -> None:
    """Of vectors stored as (d, n), which fills the registers however short they are."""
    for i in range(len(out)):
        out[i] = 0
    for j in range(len(query)):
        value = query[j]
        for i in range(len(out)):
            out[i] += (columns[j, i] - value) * (columns[j, i] - value)


@jit
def _offer(heap: Array, places: Array, distances: Array, labels: Array, first: int) -> None:
    """Keeps the least distances in a max-heap, and in `places` their labels, counted from `first`."""
    for i in range(len(distances)):
        if distances[i] >= heap[0]:
            continue
        parent, child = 0, 1
        while child < len(heap):
            if child + 1 < len(heap) and heap[child + 1] > heap[child]:
                child += 1
            if heap[child] <= distances[i]:
                break
            heap[parent], places[parent] = heap[child], places[child]
            parent, child = child, 2 * child + 1
        heap[parent], places[parent] = distances[i], first + labels[i]


@jit
def _search(
    file: tuple[Array, Array, Array, Array], first: int, queries: Array, probes: int, heaps: Array, found: Array
) -> None:
    columns, starts, vectors, labels = file
    to_centres, numbers = np.empty(len(starts) - 1, np.float32), np.empty(len(starts) - 1, np.int64)
    nearest, lists = np.empty(probes, np.float32), np.empty(probes, np.int64)
    for i in range(len(numbers)):
        numbers[i] = i
    for number in range(len(queries)):
        for i in range(probes):
            nearest[i], lists[i] = np.inf, 0
        _distances_by_column(columns, queries[number], to_centres)
        _offer(nearest, lists, to_centres, numbers, 0)
        for i in range(probes - 1, -1, -1):  # roughly the nearest first, so that fewer vectors enter the heap
            low, high = starts[lists[i]], starts[lists[i] + 1]
            distances = np.empty(high - low, np.float32)
            _distances(vectors[low:high], queries[number], distances)
            _offer(heaps[number], found[number], distances, labels[low:high], first)


def _assign(vectors: Array, centres: Array) -> Array:
    halves, step = np.square(centres).sum(1) / 2, max(_PRODUCTS_AT_ONCE // len(centres), 1)
    lists = np.zeros(len(vectors), np.int64)
    for start in range(0, len(vectors), step):
        products = vectors[start : start + step].astype(np.float32) @ centres.T
        products -= halves
        lists[start : start + step] = products.argmax(1)
    return lists


def _k_means(vectors: Array, count: int) -> Array:
    chosen = np.random.default_rng(0).permutation(len(vectors))[: count * _TRAINING_PER_LIST]
    sample = vectors[chosen].astype(np.float32)
    centres = sample[:count].copy()
    for _ in range(_ROUNDS):
        lists = _assign(sample, centres)
        sizes = np.bincount(lists, minlength=count)
        sums = np.stack([np.bincount(lists, column, count) for column in sample.T], axis=1)
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres


@dataclass(frozen=True)
class Nearest:
    centres: Array  # float32 (d, lists)
    starts: Array  # (lists + 1,)
    vectors: Array  # float32 or int8 (n, d), list by list
    labels: Array  # (n,)

    @classmethod
    def build(cls, vectors: Array, lists: int, labels: Array | None = None) -> Nearest:
        """One list makes the search exact. A vector's label is its row, unless `labels` says otherwise."""
        centres = _k_means(vectors, lists) if lists > 1 else np.zeros((1, vectors.shape[1]), np.float32)
        assigned = _assign(vectors, centres)
        order = np.argsort(assigned, kind="stable")
        starts = np.searchsorted(assigned[order], np.arange(len(centres) + 1))
        return cls(centres.T.copy(), starts, vectors[order], order if labels is None else labels[order])

    def save(self, folder: Path, name: str) -> None:
        save_arrays(folder, vars(self), f"{name}.")

    @classmethod
    def load(cls, folder: Path, name: str) -> Nearest:
        return cls(**load_arrays(folder, [field.name for field in fields(cls)], f"{name}."))


class Probed(NamedTuple):
    """One of the files that a search covers."""

    file: Nearest
    probes: int  # of its lists, this many are searched
    first: int = 0  # added to its labels


def search(files: Sequence[Probed], queries: Array, count: int, within: float = np.inf) -> tuple[Array, Array]:
    """Squared distances below `within`, and labels: (queries, count), nearest first, padded with inf and -1."""
    asked = np.ascontiguousarray(queries, np.float32)
    distances, found = np.full((len(asked), count), within, np.float32), np.full((len(asked), count), -1)
    for file, probes, first in files if count else ():
        arrays = file.centres, file.starts, file.vectors, file.labels
        _search(arrays, first, asked, min(probes, len(file.starts) - 1), distances, found)
    distances[found < 0] = np.inf
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)
