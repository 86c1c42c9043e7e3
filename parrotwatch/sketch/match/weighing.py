"""How much a coincidence says: that a design was copied, that it may have been, or nothing.

Unrelated designs share a few round numbers, and standard cut-outs or stray letters many more. So the count of shared
numbers is set against how much of a drawing, or of a part, they make up.
"""

import math
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.match.sheet.pieces import RIGHT, box_around, curve_boxes, pieces_of
from parrotwatch.sketch.record import KIND, LINE

CERTAIN_SCORE = 50.0  # and up to 49 more: above any log-odds, and below a whole copy
# Beyond chance: so many numbers, in such a share of both drawings, of either, or of a part of either.
_IN_BOTH = ((4, 0.8),)
_IN_EITHER = ((4, 0.97), (6, 0.6))
_IN_PART = ((8, 0.3), (15, 0.1))
_FEATURE, _DETAIL = 0.25, 0.04  # smaller than this share of its part, or of its drawing, it is no design of its own
_ALL, _DESIGN_CURVES = 0.97, 5
# Otherwise, log-odds like the ranker's:
_PER_NUMBER, _IF_COMPLETE, _OFFSET = 1.5, 3.0, -4.5


class Side(NamedTuple):
    """One drawing's design, and what the other covers of it."""

    marked: Array
    part_of: Array
    covered: Array

    @property
    def share(self) -> float:
        return float(self.covered.mean())

    @property
    def is_complete(self) -> bool:
        return self.share >= _ALL and len(self.covered) >= _DESIGN_CURVES

    def holds(self, other: Side) -> bool:
        """Whether the other is all here, curve for curve, and makes up whole parts but for stray lines."""
        if not other.is_complete or self.covered.sum() < _ALL * len(other.covered):
            return False
        others = np.isin(self.part_of, self.part_of[self.covered]) & ~self.covered
        if not others.any() or (self.marked[others, KIND] != LINE).any():
            return not others.any()
        pieces = pieces_of(self.marked)
        return bool(others.sum() == 1 or (pieces.sizes[pieces.of_curve[others]] == 1).all())

    def part_share(self) -> float:
        """Of the most covered part, unless what is covered is a mere feature of it."""
        part = self.part_of == np.bincount(self.part_of[self.covered]).argmax()
        boxes = curve_boxes(self.marked)
        shared, own, whole = (_size(boxes[chosen]) for chosen in (part & self.covered, part, slice(None)))
        return float(self.covered[part].mean()) if shared >= max(_FEATURE * own, _DETAIL * whole) else 0.0


class Weight(NamedTuple):
    score: float
    certain: bool
    is_copy: bool  # all of one design lies on the other, with nothing added to it


def _size(boxes: Array) -> float:
    box = box_around(boxes)
    return math.hypot(*(box[RIGHT:] - box[:RIGHT]))


def _share_needed(numbers: int, rules: tuple[tuple[int, float], ...]) -> float:
    return min((share for fewest, share in rules if numbers >= fewest), default=math.inf)


def _beyond_chance(numbers: int, query: Side, source: Side) -> bool:
    lesser, greater = sorted((query.share, source.share))
    if lesser >= _share_needed(numbers, _IN_BOTH) or greater >= _share_needed(numbers, _IN_EITHER):
        return True
    if _share_needed(numbers, _IN_PART) > 1:
        return False
    lesser, greater = sorted((query.part_share(), source.part_share()))
    return lesser > 0 and greater >= _share_needed(numbers, _IN_PART)


def weigh(numbers: int, query: Side, source: Side) -> Weight:
    pasted, lifted = numbers >= 1 and query.holds(source), numbers >= 2 and source.holds(query)
    if pasted or lifted or _beyond_chance(numbers, query, source):
        return Weight(CERTAIN_SCORE + 49 * math.sqrt(query.share * source.share), True, pasted or lifted)
    odds = _PER_NUMBER * numbers * max(query.share, source.share) + _IF_COMPLETE * source.is_complete
    return Weight(odds + _OFFSET, False, False)
