"""The corpus's graph hashes: the paper's detector, and the exact hash behind Novel and Unique."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from parrotwatch.judging.items import ExactHash, Finding, Item
from parrotwatch.rows import make_match
from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.graph_hash import graph_hashes
from parrotwatch.sketch.items import Query, curves_of

SIX_BITS = 63  # bins


def write_hashes(folder: Path, hashes: Array, twins: Array) -> None:
    """`hashes` is (sketches, 2): at the detector's bins, and at six bits."""
    order = np.argsort(hashes[:, 0], kind="stable")
    arrays = {"hashes": hashes[order, 0], "by_hash": order, "twins": twins, "six_bit_hashes": np.unique(hashes[:, 1])}
    save_arrays(folder, arrays)


class Hashes:
    def __init__(self, folder: Path, bins: int, names: pa.Table) -> None:
        self._bins, self._names = bins, names
        arrays = load_arrays(folder, ("hashes", "by_hash", "twins", "six_bit_hashes"))
        self._sorted, self._by_hash, self._twins, self._six_bits = arrays.values()

    def exact(self, items: Sequence[Item[Query]]) -> list[ExactHash]:
        values = graph_hashes(curves_of(items), [SIX_BITS])[:, 0]
        places = np.minimum(np.searchsorted(self._six_bits, values), len(self._six_bits) - 1)
        return list(map(ExactHash, values.tolist(), (self._six_bits[places] == values).tolist(), strict=True))

    def find(self, items: Sequence[Item[Query]], top: int) -> list[Finding]:
        values = graph_hashes(curves_of(items), [self._bins])[:, 0]
        return [self._finding(value, item.value.twin, top) for item, value in zip(items, values, strict=True)]

    def _finding(self, value: int, twin: int, top: int) -> Finding:
        same = self._by_hash[np.searchsorted(self._sorted, value) : np.searchsorted(self._sorted, value, "right")]
        if not len(same):
            return Finding("weak", f"no corpus sketch has its {self._bins}-bin hash", 0.0)
        unlike = self._twins[same] != twin
        rows = self._names.take(same[np.argsort(unlike, kind="stable")[:top]]).to_pylist()
        matches = [make_match(row["id"], row["path"], 1.0) for row in rows]
        evidence = f"corpus sketches with its {self._bins}-bin hash: {len(same):,}"
        return Finding("certain", evidence, 1.0, matches, relation="edit" if unlike.all() else "copy")
