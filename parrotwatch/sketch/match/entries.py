"""A corpus's sketches as index entries: one per distinct drawing, however many times it was saved.

Beside the drawings are further entries for their portions: a design without its frame, and the parts of a sheet.
"""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from parrotwatch.runtime.arrays import load_arrays, save_arrays
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.batch import curves_in
from parrotwatch.sketch.match.coincide.table import Tables
from parrotwatch.sketch.match.drawing import Drawing
from parrotwatch.sketch.match.ranker import WEIGHTS, Ranker
from parrotwatch.sketch.match.search import Shapes
from parrotwatch.sketch.match.segment import Segment
from parrotwatch.sketch.match.sheet.cutting import NO_ONES
from parrotwatch.sketch.match.simplicity import UNRANKED
from parrotwatch.sketch.match.views import as_map
from parrotwatch.sketch.ragged import Ragged, Stack
from parrotwatch.storage.segments import segments_in

COLUMNS = ["id", "path", "group", "twin", "shape"]


class Members(NamedTuple):
    """What ties a corpus's sketches to the entries of its segments."""

    # Per sketch:
    entry_of: Array
    group_of: Array  # a code, of its own where the group is unknown
    by_entry: Array  # the sketches, sorted by entry
    poses: Array  # (2, 3): the map from its entry's shape to its file; NaN in an index of an earlier format
    # Per entry, as in Shapes:
    groups: Array
    owners: Array

    @classmethod
    def of(cls, sketches: pa.Table, poses: Array, segments: Sequence[Segment], rows: Sequence[Array]) -> Members:
        """`rows` has, for each segment, the sketch that each of its drawings was taken from."""
        twins = np.unique(sketches["twin"].to_numpy(), return_inverse=True)[1]
        entry_of_twin, drawings, first = np.empty(twins.max() + 1, np.int64), [], 0
        for segment, taken in zip(segments, rows, strict=True):
            entry_of_twin[twins[taken]] = first + np.arange(segment.drawings)
            drawings += [first + np.arange(segment.drawings), first + segment.holders]
            first += len(segment)
        entry_of, drawing_of = entry_of_twin[twins], np.concatenate(drawings)
        known = pc.index_in(sketches["group"], pc.unique(sketches["group"].drop_null())).fill_null(-1).to_numpy()
        group_of = np.where(known >= 0, known, len(sketches) + np.arange(len(sketches)))
        in_groups = np.unique(entry_of[known >= 0] * len(sketches) + known[known >= 0]) // len(sketches)
        by_entry = np.argsort(entry_of, kind="stable")
        first_members = by_entry[np.searchsorted(entry_of[by_entry], drawing_of)]
        owners = np.bincount(in_groups, minlength=first)[drawing_of]
        return cls(entry_of, group_of, by_entry, poses, group_of[first_members], owners)

    def save(self, folder: Path) -> None:
        save_arrays(folder, self._asdict())
        shutil.copyfile(WEIGHTS, folder / WEIGHTS.name)


def index_in_memory(sketches: pa.Table, poses: Array | None = None) -> tuple[Segment, Members]:
    firsts = np.unique(sketches["twin"].to_numpy(), return_index=True)[1]
    poses = np.full((len(sketches), 2, 3), np.nan) if poses is None else poses
    segment = Segment.build(curves_in(sketches.select(["shape"]).take(firsts), "shape"), poses[firsts])
    return segment, Members.of(sketches, poses, [segment], [firsts])


class Entries:
    def __init__(self, segments: Sequence[Segment], members: Members, ranker: Ranker) -> None:
        self.entry_of, self.group_of, self.by_entry, self.poses, groups, owners = members
        self.shapes, self.tables = Shapes(segments, groups, owners, ranker), Tables([each.table for each in segments])
        self.drawings = sum(each.drawings for each in segments)
        self.framed = np.concatenate([each.framed for each in segments])
        self._parts = Stack([Ragged(each.part_of, each.starts) for each in segments])
        # Per portion: its entry, its drawing's entry, both sorted, and the map between them.
        placed = list(zip(segments, self._parts.firsts, strict=False))
        self._portions = np.concatenate([first + np.arange(each.drawings, len(each)) for each, first in placed])
        self._holders = np.concatenate([first + each.holders for each, first in placed])
        self._outwards = np.concatenate([each.outwards for each in segments])

    @classmethod
    def of(cls, sketches: pa.Table) -> Entries:
        segment, members = index_in_memory(sketches)
        return cls([segment], members, Ranker.load(WEIGHTS))

    @classmethod
    def load(cls, folder: Path) -> Entries:
        segments, members = list(map(Segment.load, segments_in(folder))), load_arrays(folder, Members._fields)
        return cls(segments, Members(**members), Ranker.load(folder / WEIGHTS.name))

    def members(self, drawing: int) -> Array:
        """The sketches that have this shape, in the corpus's order."""
        low, high = np.searchsorted(self.entry_of, [drawing, drawing + 1], sorter=self.by_entry)
        return self.by_entry[low:high]

    def to_file(self, sketch: int) -> Array | None:
        return as_map(self.poses[sketch])

    def _as_portion(self, entry: int) -> int | None:
        place = int(self._portions.searchsorted(entry))
        return place if place < len(self._portions) and self._portions[place] == entry else None

    def drawing_of(self, entry: int) -> int:
        return entry if (portion := self._as_portion(entry)) is None else int(self._holders[portion])

    def outward(self, entry: int) -> Array:
        """The map from an entry's shape to its drawing's."""
        return np.eye(3) if (portion := self._as_portion(entry)) is None else np.asarray(self._outwards[portion])

    def with_portions(self, drawings: set[int]) -> set[int]:
        if not drawings:
            return set()
        chosen = np.fromiter(drawings, np.int64)
        lows, highs = np.searchsorted(self._holders, chosen), np.searchsorted(self._holders, chosen, "right")
        runs = zip(lows[highs > lows].tolist(), highs[highs > lows].tolist(), strict=True)
        return drawings | {portion for low, high in runs for portion in self._portions[low:high].tolist()}

    def parts_in(self, drawing: int) -> Array:
        """Per curve: the number of its part, or NO_ONES."""
        return self._parts.item(drawing)

    def design_entry(self, drawing: int) -> int | None:
        """None for a drawing that is all frame or lettering."""
        if self.shapes.numbers[drawing] != UNRANKED:
            return drawing
        is_empty = (self.parts_in(drawing) == NO_ONES).all()
        return None if is_empty else int(self._portions[np.searchsorted(self._holders, drawing)])

    def is_commonplace(self, drawing: int) -> bool:
        entry = self.design_entry(drawing)
        return entry is None or self.shapes.is_commonplace(entry)

    def drawing(self, entry: int) -> Drawing:
        return Drawing.stored(self.shapes.shape(entry), self.poses[self.members(entry)[0]])

    @cached_property
    def _by_group(self) -> tuple[Array, Array]:
        order = np.argsort(self.group_of, kind="stable")
        return self.group_of[order], self.entry_of[order]

    def in_group_of(self, sketch: int) -> set[int]:
        """The drawings of a sketch's own group, its own among them."""
        groups, entries = self._by_group
        low, high = np.searchsorted(groups, [self.group_of[sketch], self.group_of[sketch] + 1])
        return set(entries[low:high].tolist())
