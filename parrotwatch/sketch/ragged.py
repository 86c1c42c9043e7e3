"""Many sketches' rows in one array: the form that kernels loop over and that Arrow stores as a list column."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


class Ragged(NamedTuple):
    rows: NDArray[Any]  # (total, width)
    starts: NDArray[np.int64]  # (n + 1,)

    @property
    def n(self) -> int:
        return len(self.starts) - 1

    def item(self, number: int) -> NDArray[Any]:
        return self.rows[self.starts[number] : self.starts[number + 1]]

    def take(self, numbers: NDArray[Any]) -> "Ragged":
        sizes = self.starts[numbers + 1] - self.starts[numbers]
        starts = np.append(0, np.cumsum(sizes))
        return Ragged(self.rows[np.repeat(self.starts[numbers] - starts[:-1], sizes) + np.arange(starts[-1])], starts)

    def to_arrow(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(self.starts * self.rows.shape[1], self.rows.ravel())

    @classmethod
    def of(cls, items: Sequence[NDArray[Any]], width: int, dtype: type = np.float64) -> "Ragged":
        starts = np.cumsum([0, *map(len, items)], dtype=np.int64)
        return cls(np.concatenate([np.empty((0, width), dtype), *items]), starts)

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray, width: int) -> "Ragged":
        array = column.combine_chunks()
        offsets = array.offsets.to_numpy()
        # A writable copy: Numba would compile every kernel again for read-only arrays.
        return cls(np.array(array.flatten().to_numpy()).reshape(-1, width), (offsets - offsets[0]) // width)
