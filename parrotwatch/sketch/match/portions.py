"""Cuts every drawing of a corpus, and gives the portions that are indexed beside the drawings."""

from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.match.drawing import Drawing
from parrotwatch.sketch.match.marks import MARKED_WIDTH
from parrotwatch.sketch.match.sheet.cutting import FEWEST_CURVES, NO_ONES
from parrotwatch.sketch.match.simplicity import STOCK, UNRANKED, all_free_numbers, free_numbers
from parrotwatch.sketch.match.views import View
from parrotwatch.sketch.ragged import Ragged

_SHEET_CURVES, _PART_NUMBERS = 24, 4  # the least that a drawing and a part of it have, for the part to be an entry


class Cuts(NamedTuple):
    shapes: Ragged  # the drawings, and then the portions
    numbers: Array  # free numbers per shape
    designs: Ragged  # per shape: a drawing's curves that are someone's, and none for a portion
    # As in Segment:
    holders: Array
    outwards: Array
    framed: Array
    part_of: Array


def _portions_of(drawing: Drawing) -> list[View]:
    """Its design first, unless that is the drawing itself."""
    views = [] if drawing.is_plain else [drawing.design.view]
    if len(drawing.marked) >= _SHEET_CURVES:
        views += [part.view for part in drawing.parts if free_numbers(part.view.marked) >= _PART_NUMBERS]
    return [view for view in views if len(view.marked)]


def cut_all(marked: Ragged, poses: Array) -> Cuts:
    numbers, sizes = all_free_numbers(*marked), np.diff(marked.starts)
    framed, part_of = np.zeros(marked.n, np.bool_), np.zeros(len(marked.rows), np.int32)
    holders: list[int] = []
    views: list[View] = []
    for entry in np.flatnonzero((sizes >= FEWEST_CURVES) & (numbers != STOCK)).tolist():
        drawing = Drawing.stored(marked.item(entry), poses[entry])
        part_of[marked.starts[entry] : marked.starts[entry + 1]], framed[entry] = drawing.cut.part, drawing.cut.framed
        views += _portions_of(drawing)
        holders += [entry] * (len(views) - len(holders))
        if not drawing.is_plain:
            numbers[entry] = UNRANKED
    designed = np.repeat(numbers != STOCK, sizes) & (part_of != NO_ONES)
    extra = Ragged.of([view.marked for view in views], MARKED_WIDTH, np.float32)
    starts = np.append(marked.starts, marked.starts[-1] + extra.starts[1:])
    return Cuts(
        shapes=Ragged(np.vstack([marked.rows, extra.rows]), starts),
        numbers=np.append(numbers, all_free_numbers(*extra)),
        designs=Ragged(marked.rows[designed], np.append(0, np.cumsum(designed))[starts.clip(max=len(designed))]),
        holders=np.array(holders, np.int64),
        outwards=np.array([view.outward for view in views]).reshape(-1, 3, 3),
        framed=np.pad(framed, (0, extra.n)),
        part_of=np.pad(part_of, (0, len(extra.rows))),
    )
