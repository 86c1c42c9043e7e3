"""Embedded images with their labels: what the metric is fitted on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from parrotwatch.artists.works import is_generated, names, numbers, other_names
from parrotwatch.vision.corpus import Row

Floats = NDArray[np.float32]
Labels = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    features: Floats  # (n, d)
    artists: Labels  # -1 for a negative
    generated: Mask
    other_names: Labels  # the name in a negative's prompt; -1 where it is unknown, and for the artists' images
    prompts: Labels  # equal for outputs of one name and one group; -1 where either is unknown

    @classmethod
    def of(cls, works: pa.Table, features: Floats) -> Examples:
        others = other_names(works)
        rows = works.select(["artist", "generated", "group"]).to_pylist()
        prompts = [_prompt(row, other) for row, other in zip(rows, others, strict=True)]
        return cls(features, numbers(works, names(works)), is_generated(works), _numbered(others), _numbered(prompts))

    def __getitem__(self, chosen: Mask) -> Examples:
        return Examples(*(column[chosen] for column in vars(self).values()))

    @property
    def negative(self) -> Mask:
        return self.artists < 0

    def without_other_names(self) -> Examples:
        """As if the negatives were in no subfolders."""
        return replace(self, other_names=np.full_like(self.other_names, -1))


def _prompt(row: Row, other_name: str | None) -> Hashable | None:
    """A group alone will not do, since it may be a subject that many names share."""
    known = row["generated"] and row["group"] and (row["artist"] or other_name)
    return (row["artist"], other_name, row["group"]) if known else None


def _numbered(values: Sequence[Hashable | None]) -> Labels:
    seen: dict[Hashable, int] = {}
    return np.array([-1 if value is None else seen.setdefault(value, len(seen)) for value in values], np.int64)


def means_by(x: Floats, labels: Labels, count: int) -> tuple[Floats, Labels]:
    """For each of `count` labels, the mean of its rows (zero where it has none) and their number."""
    sizes = np.bincount(labels, minlength=count)
    shares = (1 / sizes[labels]).astype(np.float32)
    return csr_array((shares, (labels, np.arange(len(labels)))), shape=(count, len(labels))) @ x, sizes
