"""Many sketches' rows in one array: the form that kernels loop over and that Arrow stores as a list column."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def runs(firsts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    """The ranges that start at `firsts` and have these sizes, end to end."""
    return np.asarray(np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum()))


class Ragged(NamedTuple):
    rows: NDArray[Any]  # (total, width)
    starts: NDArray[np.int64]  # (n + 1,)

    @property
    def n(self) -> int:
        return len(self.starts) - 1

    def item(self, number: int) -> NDArray[Any]:
        return self.rows[self.starts[number] : self.starts[number + 1]]

    def take(self, numbers: NDArray[Any]) -> Ragged:
        sizes = self.starts[numbers + 1] - self.starts[numbers]
        return Ragged(self.rows.take(runs(self.starts[numbers], sizes), axis=0), np.append(0, np.cumsum(sizes)))

    def to_arrow(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(self.starts * self.rows.shape[1], self.rows.ravel())

    @classmethod
    def of(cls, items: Sequence[NDArray[Any]], width: int, dtype: type = np.float64) -> Ragged:
        starts = np.cumsum([0, *map(len, items)], dtype=np.int64)
        return cls(np.concatenate([np.empty((0, width), dtype), *items]), starts)

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray, width: int) -> Ragged:
        array = column.combine_chunks()
        offsets = array.offsets.to_numpy()
        # A writable copy: Numba would compile every kernel again for read-only arrays.
        return cls(np.array(array.flatten().to_numpy()).reshape(-1, width), (offsets - offsets[0]) // width)


class Stack:
    """Several Raggeds, numbered through as one. They stay where they lie, which may be on disk."""

    def __init__(self, layers: Sequence[Ragged]) -> None:
        self._layers = layers
        self.firsts: list[int] = np.cumsum([0, *(each.n for each in layers)]).tolist()

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.concatenate([np.diff(each.starts) for each in self._layers])

    def item(self, number: int) -> NDArray[Any]:
        layer = bisect_right(self.firsts, number) - 1
        return self._layers[layer].item(number - self.firsts[layer])

    def gather(self, numbers: NDArray[Any]) -> tuple[Ragged, NDArray[np.int64]]:
        """One Ragged, for a kernel, and the place of each of these items in it."""
        if len(self._layers) == 1:
            return self._layers[0], numbers
        distinct, places = np.unique(numbers, return_inverse=True)
        runs = np.split(distinct, np.searchsorted(distinct, self.firsts[1:-1]))
        layers = [each for each in zip(self._layers, runs, self.firsts, strict=False) if len(each[1])]
        taken = [layer.take(run - first) for layer, run, first in layers] or [self._layers[0].take(distinct)]
        sizes = np.concatenate([each.starts[1:] - each.starts[:-1] for each in taken])
        return Ragged(np.concatenate([each.rows for each in taken]), np.append(0, np.cumsum(sizes))), places
