"""SketchGraphs' `.npy` files: LZ4 frames of pickled construction sequences in one flat array."""

import io
import operator
import pickle
from collections.abc import Iterator
from typing import Any

import lz4.frame
import numpy as np
from numpy.typing import NDArray

from parrotwatch.errors import InputError
from parrotwatch.sketch.readers.entities import arc_row, constraint_row, line_row
from parrotwatch.sketch.record import CENTRE, END, START, Reject, Row, Sketch, circle, make_sketch, point

_FILE_MAGIC, _LIST_MAGIC = 87374267, -2356038617
_MAX_FRAME_BYTES = 2**22

# Stand-ins that are built in C and can do nothing: an op becomes a slice, and an enum member its number.
# NodeOp(label, parameters) is (start, stop); EdgeOp(label, references, parameters) is (start, stop, step).
_GLOBALS: dict[tuple[str, str], object] = {
    ("sketchgraphs.data.sequence", "NodeOp"): slice,
    ("sketchgraphs.data.sequence", "EdgeOp"): slice,
    ("sketchgraphs.data._entity", "EntityType"): operator.index,
    ("sketchgraphs.data._entity", "SubnodeType"): operator.index,
    ("sketchgraphs.data._constraint", "ConstraintType"): operator.index,
}
_POINT, _LINE, _CIRCLE, _ARC, _EXTERNAL, _STOP, _SUBNODE = 0, 1, 2, 6, 7, 8, 101
_ENTITIES = {3: "ellipse", 4: "spline", 5: "conic"}
_PARTS = ({101: START, 102: END, 103: CENTRE}, {101: END, 102: START, 103: CENTRE})
_CONSTRAINT_NAMES = (
    "COINCIDENT PROJECTED MIRROR DISTANCE HORIZONTAL PARALLEL VERTICAL TANGENT LENGTH PERPENDICULAR MIDPOINT EQUAL "
    "DIAMETER OFFSET RADIUS CONCENTRIC FIX ANGLE CIRCULAR_PATTERN PIERCE LINEAR_PATTERN CENTERLINE_DIMENSION "
    "INTERSECTED SILHOUETTED QUADRANT NORMAL MINOR_DIAMETER MAJOR_DIAMETER RHO"
)
_CONSTRAINTS = dict(enumerate(_CONSTRAINT_NAMES.split()))


class _Restricted(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        try:
            return _GLOBALS[module, name]
        except KeyError:
            raise InputError(f"its pickle names {module}.{name}, which no SketchGraphs file uses") from None


class SequenceFile:
    """Reads nothing but the header and offsets until asked for sketches, so `array` may be memory-mapped."""

    def __init__(self, array: NDArray[Any]) -> None:
        if array.ndim != 1 or array.itemsize != 1:
            raise InputError("not a SketchGraphs file: expected a flat array of bytes")
        data = np.asarray(array).view(np.uint8)
        magic, version, size = _integers(data, 0, 3)
        if (magic, version) != (_FILE_MAGIC, 1):
            raise InputError("not a SketchGraphs file: wrong magic number or version")
        header = _Restricted(io.BytesIO(data[24 : 24 + size].data)).load()
        parts = {name: data[24 + size + start :][:length] for name, (start, length, _) in header.items()}
        magic, version, self.count = _integers(parts["sequences"], 0, 3)
        if (magic, version) != (_LIST_MAGIC, 2):
            raise InputError("not a SketchGraphs file: its sequences are not a flat list")
        self._offsets = parts["sequences"][24:]
        self._frames = self._offsets[8 * (self.count + 1) :]
        if _integers(self._offsets, self.count, 1)[0] > len(self._frames):
            raise InputError("truncated")
        self._ids = _embedded(parts["sketch_ids"]) if "sketch_ids" in parts else None

    def content(self, first: int, last: int) -> tuple[bytes, bytes]:
        """The bytes that sketches `first` up to `last` come from."""
        offsets = _integers(self._offsets, first, last - first + 1)
        return self._frames[offsets[0] : offsets[-1]].tobytes(), b"" if self._ids is None else self._ids[
            first:last
        ].tobytes()

    def read(self, first: int, last: int) -> Iterator[Sketch | Reject]:
        offsets, frames = _integers(self._offsets, first, last - first + 1), self._frames.data
        for number in range(last - first):
            id = group = None
            if self._ids is not None:
                document, part, sketch = self._ids[first + number].item()
                group = document.decode("ascii", "replace")
                id = f"{group}/{part}/{sketch}"
            try:
                if offsets[number + 1] - offsets[number] > _MAX_FRAME_BYTES:
                    raise InputError(f"a frame of over {_MAX_FRAME_BYTES:,} bytes")
                frame = lz4.frame.decompress(frames[offsets[number] : offsets[number + 1]])
                yield _sketch(id, group, _Restricted(io.BytesIO(frame)).load())
            except Exception as error:  # a damaged pickle can raise nearly anything
                yield Reject(id, f"damaged sequence: {error}")


def _integers(data: NDArray[np.uint8], first: int, count: int) -> list[int]:
    if first < 0 or len(data) < 8 * (first + count):
        raise InputError("truncated")
    return list(np.frombuffer(data[8 * first : 8 * (first + count)], "<i8").tolist())


def _embedded(data: NDArray[np.uint8]) -> NDArray[Any]:
    stream = io.BytesIO(data[:4096].data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, shape[0], stream.tell())


def _sketch(id: str | None, group: str | None, sequence: list[slice]) -> Sketch:
    rows: list[Row] = []
    nodes: list[int] = []
    constraints, unsupported = [], []
    owner, parts = -1, _PARTS[0]
    for op in sequence:
        label, p = op.start, op.stop
        if op.step is not None:
            if label != _SUBNODE:
                row = constraint_row(
                    _CONSTRAINTS.get(label, "UNKNOWN"), [nodes[i] for i in p], op.step.get("direction")
                )
                if isinstance(row, str):
                    unsupported.append(row)
                else:
                    constraints.append(row)
            continue
        if label >= _SUBNODE:
            nodes.append(owner + parts[label] if owner >= 0 else -1)
            continue
        owner, swapped = 4 * len(rows), False
        if label == _LINE:
            rows.append(line_row(p, p["startParam"], p["endParam"], p["isConstruction"]))
        elif label == _CIRCLE:
            rows.append(circle((p["xCenter"], p["yCenter"]), p["radius"], p["isConstruction"]))
        elif label == _ARC:
            curve, swapped = arc_row(p, p["startParam"], p["endParam"], p["isConstruction"])
            rows.append(curve)
        elif label == _POINT:
            rows.append(point((p["x"], p["y"]), p["isConstruction"]))
        else:
            owner = -1
            if label not in (_EXTERNAL, _STOP):
                unsupported.append(f"{_ENTITIES.get(label, 'unknown')} entity")
        nodes.append(owner)
        parts = _PARTS[swapped]
    return make_sketch(id, group, rows, constraints, unsupported)
