"""The corpus's shapes as an Arrow table: in the shard cache, and memory-mapped in an index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from parrotwatch.runtime.jit import Array
from parrotwatch.solid.match import descriptor
from parrotwatch.solid.match.align import Ruler
from parrotwatch.solid.match.commonplace import commonplace
from parrotwatch.solid.match.hashes import six_bit_hash, twin_hash
from parrotwatch.solid.match.proportions import Proportions, codes_of
from parrotwatch.solid.match.shape import MAX_LEVELS, Shape, features_of, shapes_of
from parrotwatch.solid.mesh import Mesh

# Each array of a Shape: how it is stored, and its shape.
_ARRAYS: dict[str, tuple[Any, tuple[int, ...]]] = {
    "vertices": (np.float32, (-1, 3)),
    "faces": (np.int32, (-1, 3)),
    "edges": (np.int32, (-1, 3)),
    "points": (np.float32, (-1, 3)),
    "radii": (np.float32, (-1,)),
    "levels": (np.float32, (4, MAX_LEVELS)),
    "extents": (np.float32, (3,)),
    "descriptor": (np.float32, (descriptor.WIDTH,)),
    "placement": (np.float64, (4, 4)),
}
SHAPES = pa.schema(
    {name: pa.large_binary() for name in (*_ARRAYS, "codes")}
    | {"sag": pa.float64(), "commonplace": pa.string(), "hash": pa.int64(), "twin": pa.int64()}
)


def shape_row(mesh: Mesh) -> dict[str, object]:
    """A row of SHAPES."""
    features = features_of(mesh)
    (shape,) = shapes_of(features, 1)
    arrays = {name: getattr(shape, name).astype(dtype).tobytes() for name, (dtype, _) in _ARRAYS.items()}
    hashes = {"hash": six_bit_hash(features), "twin": twin_hash(features)}
    arrays["codes"] = codes_of(shape.points, shape.radii).tobytes()
    return {**arrays, "sag": shape.sag, "commonplace": commonplace(shape), **hashes}


class Gallery:
    """Shapes by their row. Commonplace ones are kept for their pictures, and are nobody's source."""

    def __init__(self, table: pa.Table) -> None:
        self._columns = dict(zip(table.column_names, table.columns, strict=True))
        self.commonplace = table["commonplace"].is_valid().to_numpy()
        self.searched = np.flatnonzero(~self.commonplace)
        self.descriptors, self._levels, self._extents = map(self._stacked, ("descriptor", "levels", "extents"))
        self._unsigned = descriptor.unsigned(self.descriptors[self.searched])
        self._squares = np.einsum("ij,ij->i", self._unsigned, self._unsigned)
        codes = table["codes"].take(self.searched).to_pylist()
        self.proportions = Proportions([np.frombuffer(each, np.int32) for each in codes])

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> Gallery:
        return cls(pa.Table.from_pylist([shape_row(mesh) for mesh in meshes], SHAPES))

    def _stacked(self, name: str) -> Array:
        dtype, shape = _ARRAYS[name]
        return np.frombuffer(b"".join(self._columns[name].to_pylist()), dtype).reshape(-1, *shape)

    def shape(self, row: int) -> Shape:
        arrays = {}
        for name, (dtype, shape) in _ARRAYS.items():
            stored = np.frombuffer(self._columns[name][row].as_buffer(), dtype).reshape(shape)
            arrays[name] = stored.astype(np.int32 if dtype is np.int32 else np.float64)
        return Shape(**arrays, sag=self._columns["sag"][row].as_py())

    def placement(self, row: int) -> Array:
        return np.frombuffer(self._columns["placement"][row].as_buffer()).reshape(4, 4)

    def ruler(self, row: int) -> Ruler:
        return Ruler(self._levels[row].astype(np.float64), self._extents[row].astype(np.float64))

    def distances(self, shapes: Sequence[Shape]) -> Array:
        """For each searched row, a lower bound on the squared distance between descriptors in any pose."""
        own = descriptor.unsigned(np.concatenate([descriptor.reordered(shape.descriptor) for shape in shapes]))
        nearest = (np.square(own).sum(axis=1, keepdims=True) - 2 * own @ self._unsigned.T).min(axis=0)
        return np.asarray(nearest + self._squares)
