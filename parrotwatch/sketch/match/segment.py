"""Some of a corpus's distinct drawings, and after them their portions. Nothing here depends on the rest of it."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.runtime.jit import Array
from parrotwatch.runtime.nearest import Nearest
from parrotwatch.sketch.match.coincide.table import Table
from parrotwatch.sketch.match.copies import SIGNATURE_SLACK, signatures
from parrotwatch.sketch.match.descriptor import describe_all
from parrotwatch.sketch.match.marks import mark_all
from parrotwatch.sketch.match.portions import cut_all
from parrotwatch.sketch.ragged import Ragged

FLAT_UP_TO = 8192  # shapes whose descriptors are all compared with a query's
_PER_LIST = 256


@dataclass(frozen=True)
class Segment:
    vectors: Nearest
    table: Table  # of the drawings' designs
    # Per curve:
    rows: Array  # marked
    part_of: Array
    # Per entry:
    starts: Array
    numbers: Array  # its free numbers
    framed: Array
    signatures: Array  # sorted
    by_signature: Array
    # Per portion:
    holders: Array  # its drawing's entry; sorted
    outwards: Array  # (3, 3): the map to that drawing's shape

    @classmethod
    def build(cls, shapes: Ragged, poses: Array) -> Segment:
        cuts = cut_all(mark_all(shapes), poses)
        marked, values = cuts.shapes, signatures(*cuts.shapes)
        order = np.argsort(values, kind="stable")
        return cls(
            vectors=Nearest.build(describe_all(*marked), 1 if marked.n <= FLAT_UP_TO else marked.n // _PER_LIST),
            table=Table.build(cuts.designs),
            rows=marked.rows,
            part_of=cuts.part_of,
            starts=marked.starts,
            numbers=cuts.numbers,
            framed=cuts.framed,
            signatures=values[order],
            by_signature=order,
            holders=cuts.holders,
            outwards=cuts.outwards,
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.vectors.save(folder, "descriptors")
        save_arrays(folder, vars(self.table) | {name: getattr(self, name) for name in _ARRAYS})

    @classmethod
    def load(cls, folder: Path) -> Segment:
        table = Table(**load_arrays(folder, [field.name for field in fields(Table)]))
        return cls(Nearest.load(folder, "descriptors"), table, **load_arrays(folder, _ARRAYS))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def drawings(self) -> int:
        return len(self) - len(self.holders)

    def signed_like(self, value: float) -> list[tuple[float, int]]:
        """The entries that could be a shape with this signature, each after how far off its own is."""
        low, high = self.signatures.searchsorted((value - SIGNATURE_SLACK, value + SIGNATURE_SLACK))
        if low == high:
            return []
        return list(zip(np.abs(self.signatures[low:high] - value), self.by_signature[low:high].tolist(), strict=True))


_ARRAYS = [field.name for field in fields(Segment) if field.name not in ("vectors", "table")]
