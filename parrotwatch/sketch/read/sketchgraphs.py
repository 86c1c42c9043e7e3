"""SketchGraphs' `.npy` files: LZ4 frames of pickled construction sequences in one flat array."""

import io
import pickle
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import lz4.frame
import numpy as np
from numpy.typing import NDArray

from parrotwatch.errors import InputError
from parrotwatch.sketch.read.sequence import read_sequences
from parrotwatch.sketch.record import Reject, Sketch

_FILE_MAGIC, _LIST_MAGIC = 87374267, -2356038617
_MAX_FRAME_BYTES = 2**20
_AT_ONCE = 64


class _PlainValues(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        raise InputError(f"its header names {module}.{name}, which no SketchGraphs file does")


class SequenceFile:
    """Reads nothing but the header and offsets until asked for sketches, so `array` may be memory-mapped."""

    def __init__(self, array: NDArray[Any]) -> None:
        if array.ndim != 1 or array.itemsize != 1:
            raise InputError("not a SketchGraphs file: expected a flat array of bytes")
        data = np.asarray(array).view(np.uint8)
        magic, version, size = _integers(data, 0, 3)
        if (magic, version) != (_FILE_MAGIC, 1):
            raise InputError("not a SketchGraphs file: wrong magic number or version")
        header = _PlainValues(io.BytesIO(data[24 : 24 + size].data)).load()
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
        for start in range(first, last, _AT_ONCE):
            count = min(_AT_ONCE, last - start)
            offsets, frames = _integers(self._offsets, start, count + 1), self._frames.data
            names: list[tuple[str | None, str | None]] = [(None, None)] * count
            if self._ids is not None:
                listed = [
                    (name.decode("ascii", "replace"), *rest) for name, *rest in self._ids[start:][:count].tolist()
                ]
                names = [("/".join(map(str, each)), each[0]) for each in listed]
            yield from read_sequences([_inflated(frames[a:b]) for a, b in pairwise(offsets)], names)


def _inflated(frame: memoryview) -> bytes:
    """Nothing for a frame that is damaged or past the limit, which then reads as a damaged pickle."""
    try:
        return bytes(lz4.frame.decompress(frame)) if len(frame) <= _MAX_FRAME_BYTES else b""
    except RuntimeError, MemoryError:
        return b""


def _integers(data: NDArray[np.uint8], first: int, count: int) -> list[int]:
    if first < 0 or len(data) < 8 * (first + count):
        raise InputError("truncated")
    return list(np.frombuffer(data[8 * first : 8 * (first + count)], "<i8").tolist())


def _embedded(data: NDArray[np.uint8]) -> NDArray[Any]:
    stream = io.BytesIO(data[:4096].data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(data, dtype, shape[0], stream.tell())
