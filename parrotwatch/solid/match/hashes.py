"""Exact hashes of a solid, in the file's own axes. Its position and scale change neither."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from parrotwatch.judging.items import ExactHash, Finding, Item
from parrotwatch.rows import make_match
from parrotwatch.runtime.jit import Array
from parrotwatch.solid.match.shape import Features, features_of
from parrotwatch.solid.read.formats import Solid


def _hash(rows: Array, levels: int) -> int:
    """Of the set of rounded rows. The nudge keeps the middle of the box off the boundary between two levels."""
    rounded = np.floor(rows * (levels - 1) + levels / 2 + 0.01).astype("<i4")
    rounded = rounded[np.lexsort(rounded.T)]
    distinct = rounded[np.append(True, np.diff(rounded, axis=0).any(axis=1))]
    return int.from_bytes(hashlib.blake2b(distinct.tobytes(), digest_size=8).digest(), signed=True)


def six_bit_hash(features: Features) -> int:
    """CAD papers hash the 6-bit commands. A mesh has none, so this hashes the corners and circles that they place."""
    marks = features.landmarks
    points = marks.corners if len(marks.corners) or len(marks.radii) else features.mesh.vertices
    circles = np.column_stack([marks.centres, marks.radii])
    return _hash(np.concatenate([np.column_stack([points, np.zeros(len(points))]), circles]), 64)


def twin_hash(features: Features) -> int:
    """Equal for one mesh wherever it lies: its vertices at 14 bits, and its area, which tells how they are joined."""
    vertices = features.mesh.vertices
    return _hash(np.column_stack([vertices, np.full(len(vertices), features.creases.areas.sum() / 16)]), 2**14)


class Hashes:
    """The `hash` detector, and the hash behind a summary's Novel and Unique."""

    def __init__(self, members: pa.Table) -> None:
        self._members, self._hashes = members, members["hash"].to_numpy()

    def exact(self, items: Sequence[Item[Solid]]) -> list[ExactHash]:
        values = [six_bit_hash(features_of(item.value.mesh)) for item in items]
        return list(map(ExactHash, values, np.isin(values, self._hashes).tolist(), strict=True))

    def find(self, items: Sequence[Item[Solid]], top: int) -> list[Finding]:
        return [self._finding(features_of(item.value.mesh), top) for item in items]

    def _finding(self, features: Features, top: int) -> Finding:
        same = self._members.filter(self._hashes == six_bit_hash(features))
        if not len(same):
            return Finding("weak", "no corpus solid has its 6-bit hash", 0.0)
        unlike = same["twin"].to_numpy() != twin_hash(features)
        rows = same.take(np.argsort(unlike, kind="stable")[: max(top, 1)]).to_pylist()
        matches = [make_match(row["id"], row["path"], 1.0) for row in rows]
        evidence = f"corpus solids with its 6-bit hash: {len(same):,}"
        return Finding("certain", evidence, 1.0, matches, relation="edit" if unlike.all() else "copy")
