"""The curves that show when shapes are painted one after another, as in SVG and PDF.

Strokes and fills are ink, and ink hides no other ink. A fill in the paper's colour is an eraser: it takes away the
curves under it, and its own outline shows only where it cuts into ink.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry

from parrotwatch.errors import InputError
from parrotwatch.sketch.read.paths import Subpath, closed, points_of, rows_of
from parrotwatch.sketch.read.regions import Region, area_of, not_drawn_twice, size_of
from parrotwatch.sketch.record import CONSTRUCTION, Row, require_room

MAX_OVERLAPS = 50_000
_FAINT = 0.012  # of the range of a colour channel
_SHORT_OF_THE_EDGE = 0.005  # of a page's size; a backdrop's own size is often rounded


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1.0

    def shows_on(self, paper: Colour) -> bool:
        return self.alpha * max(abs(a - b) for a, b in zip(self[:3], paper[:3], strict=True)) > _FAINT

    def over(self, paper: Colour) -> Colour:
        return Colour(*(self.alpha * a + (1 - self.alpha) * b for a, b in zip(self[:3], paper[:3], strict=True)))


WHITE, BLACK, CLEAR = Colour(1, 1, 1), Colour(0, 0, 0), Colour(0, 0, 0, 0)
PATTERN = Colour(0.31, 0.47, 0.59)  # stands for a gradient or pattern, which no plain colour hides


class Clip(NamedTuple):
    region: Region
    outline: list[Row]


@dataclass(eq=False)
class Shape:
    path: list[Subpath]
    fill: Colour = BLACK
    stroke: Colour = CLEAR
    even_odd: bool = False
    dashed: bool = False
    clips: tuple[Clip, ...] = ()

    @cached_property
    def rings(self) -> list[list[complex]]:
        return [[point for segment in subpath for point in points_of(segment)] for subpath in self.path]

    @cached_property
    def bounds(self) -> Geometry:
        points = np.concatenate(self.rings)
        return shapely.box(points.real.min(), points.imag.min(), points.real.max(), points.imag.max())

    @cached_property
    def area(self) -> Geometry:
        areas = [area_of(self.rings, self.even_odd), *(clip.region.area for clip in self.clips)]
        return shapely.intersection_all(areas)

    def outline(self, stroked: bool) -> list[Row]:
        """A dashed stroke is a centre or hidden line. A fill closes each subpath, and ends at its clips."""
        path = self.path if stroked else [closed(each) for each in self.path if _encloses_area(each)]
        rows = [row for subpath in path for row in rows_of(subpath, stroked and self.dashed)]
        cutting = [clip for clip in self.clips if not clip.region.area.covers(self.bounds)]
        for clip in cutting:
            rows = clip.region.inside(rows)
        if cutting and not stroked:
            filled = Region(self.area)
            rows += not_drawn_twice([row for clip in cutting for row in filled.inside(clip.outline)], rows)
        return rows


def has_gaps(dashes: list[float]) -> bool:
    """Of lengths that are dashes and gaps by turns."""
    return any((dashes * 2)[1::2])


def _encloses_area(subpath: Subpath) -> bool:
    points = np.array([point for segment in subpath for point in points_of(segment)])
    points -= points[0]
    farthest = points[np.abs(points).argmax()]
    return bool(np.abs((points * farthest.conjugate()).imag).max() > 1e-9 * abs(farthest) ** 2)


def clip_to(shapes: Sequence[Shape]) -> Clip:
    """Light fills let the picture through and dark ones stop it, in their order."""
    area, outline = shapely.Polygon(), []
    for shape in shapes:
        if shape.fill.alpha > _FAINT:
            area = area.union(shape.area) if shape.fill.shows_on(BLACK) else area.difference(shape.area)
            outline += shape.outline(stroked=False)
    return Clip(Region(area), outline)


def visible(shapes: Sequence[Shape], page: Geometry, bounded: bool, skipped: Counter[str]) -> list[Row]:
    """`page` is what a backdrop covers. If it is `bounded`, a viewer shows nothing else."""
    drawn = [each for each in shapes if each.path and max(each.fill.alpha, each.stroke.alpha) > _FAINT]
    on_page = _on_page(drawn, page) if bounded else drawn
    # Where nothing shows on white, the drawing was made for a dark screen.
    outlines = _painted(on_page, page, WHITE) or _painted(on_page, page, BLACK)
    skipped["shapes off the page"] += len(drawn) - len(on_page)
    skipped["backdrops and shapes that do not show"] += len(shapes) - len(drawn) + len(on_page) - len(outlines)
    return with_design([row for outline in outlines for row in outline])


def with_design(rows: list[Row]) -> list[Row]:
    """A drawing of nothing but dashed lines is a design, not the construction lines of one."""
    if all(row[CONSTRUCTION] for row in rows):
        return [(*row[:CONSTRUCTION], False, *row[CONSTRUCTION + 1 :]) for row in rows]
    return rows


def _on_page(shapes: list[Shape], page: Geometry) -> list[Shape]:
    """A part that hangs over the edge is kept whole, and so is a drawing that misses its page altogether."""
    bounds = np.array([each.bounds for each in shapes], object)
    if not (touching := shapely.intersects(page, bounds)).any():
        return shapes
    reach = shapely.box(*shapely.total_bounds([page, *bounds[touching]]))
    return [each for each, kept in zip(shapes, shapely.intersects(reach, bounds), strict=True) if kept]


def _painted(shapes: list[Shape], page: Geometry, paper: Colour) -> list[list[Row]]:
    """The outline of each shape that shows."""
    middle = page.buffer(-_SHORT_OF_THE_EDGE * size_of(page))
    left: list[Shape] = []
    for number, shape in enumerate(shapes):
        covers = shape.fill.alpha > _FAINT and shape.bounds.covers(middle) and shape.area.covers(middle)
        if not covers or _is_plate(shape, shapes, number):
            left.append(shape)
            continue
        paper = shape.fill.over(paper)
        left = [] if shape.fill.alpha > 1 - _FAINT else left
        if shape.stroke.shows_on(paper):
            left.append(Shape(shape.path, CLEAR, shape.stroke, dashed=shape.dashed, clips=shape.clips))
    outlines, count = [], 0
    for shape in left:
        inked = shape.stroke.shows_on(paper) or shape.fill.shows_on(paper)
        outlines.append(shape.outline(stroked=shape.stroke.shows_on(paper)) if inked else [])
        require_room(count := count + len(outlines[-1]))
    _erase(left, outlines, paper)
    return [each for each in outlines if each]


def _is_plate(shape: Shape, shapes: list[Shape], number: int) -> bool:
    """A dark rectangle with only white holes in it is the part itself, on a page cut to its size."""
    if number or len(shapes) < 3 or not shape.fill.shows_on(WHITE):
        return False
    return all(_is_eraser(each, WHITE) and len(each.path) == 1 for each in shapes[1:])


def _is_eraser(shape: Shape, paper: Colour) -> bool:
    return shape.fill.alpha > _FAINT and not shape.fill.shows_on(paper) and not shape.stroke.shows_on(paper)


def _erase(shapes: list[Shape], outlines: list[list[Row]], paper: Colour) -> None:
    tree, overlaps = shapely.STRtree([each.bounds for each in shapes]), 0
    for number, shape in enumerate(shapes):
        # A stroke in the paper's colour is not an eraser, but it too shows where it crosses ink.
        erases = _is_eraser(shape, paper)
        if not erases and (shape.stroke.shows_on(paper) or shape.fill.shows_on(paper)):
            continue
        under = [each for each in tree.query(shape.bounds).tolist() if each < number and outlines[each]]
        if (overlaps := overlaps + len(under)) > MAX_OVERLAPS:
            raise InputError(f"shapes in the paper's colour overlap others more than {MAX_OVERLAPS:,} times")
        ink = [shapes[each].area for each in under if shapes[each].fill.shows_on(paper)]
        holes = [shapes[each].area for each in under if erases and _is_eraser(shapes[each], paper)]
        if ink:
            outlines[number] = _cut_into(shape.outline(stroked=not erases), shape.bounds, ink, holes)
        if erases and under and shape.fill.alpha > 1 - _FAINT:
            region = Region(shape.area)
            for each in under:
                outlines[each] = _erased(outlines[each], shapes[each], region, paper)


def _cut_into(rows: list[Row], bounds: Geometry, ink: list[Geometry], holes: list[Geometry]) -> list[Row]:
    if not holes and any(shapely.covers(ink, bounds)):
        return rows
    return Region(shapely.union_all(ink).difference(shapely.union_all(holes))).inside(rows)


def _erased(rows: list[Row], shape: Shape, region: Region, paper: Colour) -> list[Row]:
    """Half of a stroke along an eraser's edge still shows."""
    if shape.stroke.shows_on(paper):
        region = Region(region.area.buffer(-2e-3 * size_of(region.area))) if not region.area.is_empty else region
    return region.outside(rows)
