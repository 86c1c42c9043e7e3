"""A drawing as it is matched: whole, as its design without what is no one's, and part by part."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.geometry import moved
from parrotwatch.sketch.match.coincide.ink import lying_on
from parrotwatch.sketch.match.coincide.landmarks import landmarks_of
from parrotwatch.sketch.match.marks import as_curves
from parrotwatch.sketch.match.sheet.cutting import Cut, cut
from parrotwatch.sketch.match.sheet.polygons import with_round_holes
from parrotwatch.sketch.match.simplicity import STOCK, free_numbers
from parrotwatch.sketch.match.views import View, as_map, mapped, scale_of, similarity, view_of
from parrotwatch.sketch.record import COMPLEX_CURVES, CONSTRUCTION, KIND, POLYLINE
from parrotwatch.sketch.shape import twin_key

_PARTS = 24  # the largest different ones are matched as shapes; coincidence covers them all
_DETAIL = 0.06  # of the design's size: a smaller part may be a symbol or a letter
_REFITTED = 0.002  # how far a shape's arcs may lie from the free-form curves that they stand for
_MOST_REFITTED = 20_000


class Portion(NamedTuple):
    """Some of a drawing's curves, as a shape of their own."""

    chosen: Array  # per curve of the drawing
    view: View  # outward to the drawing's marked shape


@dataclass(frozen=True)
class Drawing:
    marked: Array
    to_file: Array
    curves: Array | None = None  # as its file has them, where they are at hand

    @classmethod
    def of(cls, curves: Array) -> Drawing:
        return cls(*view_of(curves), curves)

    @classmethod
    def stored(cls, marked: Array, pose: Array) -> Drawing:
        to_file = as_map(pose)
        return cls(marked, np.eye(3) if to_file is None else to_file)

    @cached_property
    def cut(self) -> Cut:
        return cut(self.marked, self.to_file)

    @property
    def is_plain(self) -> bool:
        """Whether its design is matched just as it is drawn."""
        return self.design is self.whole

    @property
    def stratum(self) -> str:
        return "complex" if self.cut.design.sum() >= COMPLEX_CURVES else "simple"

    @cached_property
    def whole(self) -> Portion:
        return Portion(np.ones(len(self.marked), np.bool_), View(self.marked, np.eye(3)))

    @cached_property
    def design(self) -> Portion:
        chosen = self.cut.design
        if (rounded := with_round_holes(self.marked[chosen])) is not None:
            return Portion(chosen, view_of(rounded))
        return self.whole if chosen.all() else self._portion(chosen)

    @cached_property
    def landmarks(self) -> Array:
        """Of its design, in the whole drawing's coordinates."""
        return landmarks_of(self.marked[self.cut.design])

    @cached_property
    def part_sizes(self) -> Array:
        return np.bincount(self.cut.part[self.cut.design])

    @cached_property
    def parts(self) -> list[Portion]:
        """Those that could be someone's, the largest first, and none where the design is one part."""
        labels, sizes = self.cut.part, self.part_sizes
        largest = np.argsort(-sizes, kind="stable")[: 4 * _PARTS]
        masks = [labels == part for part in largest if COMPLEX_CURVES <= sizes[part] < sizes.sum()]
        if self.cut.outline.any():
            masks.append(self.cut.design & ~self.cut.outline)
        different: dict[int, Portion] = {}
        for chosen in masks:
            if len(different) < _PARTS and chosen.sum() >= COMPLEX_CURVES:
                portion = self._portion(chosen)
                is_detail = scale_of(portion.view.outward) < _DETAIL * scale_of(self.design.view.outward)
                if not is_detail and free_numbers(portion.view.marked) != STOCK:
                    different.setdefault(twin_key(portion.view.marked), portion)
        return list(different.values())

    def _portion(self, chosen: Array) -> Portion:
        curves = self.curves
        if curves is None or len(curves) > _MOST_REFITTED or not (curves[:, KIND] == POLYLINE).any():
            return Portion(chosen, view_of(as_curves(self.marked[chosen])))
        # Free-form curves were fitted to the sheet's size, which is too coarse for a part, so they are fitted again.
        (x, y), size = self.to_file[:2, 2], scale_of(self.to_file)
        centred = moved(curves[curves[:, CONSTRUCTION] == 0], -x, -y, 1 / size)
        turn = similarity(1 / size, -complex(x, y) / size) @ self.to_file
        view = view_of(centred[lying_on(centred, mapped(self.marked[chosen], turn), _REFITTED, np.inf)])
        return Portion(chosen, View(view.marked, np.linalg.inv(turn) @ view.outward))
