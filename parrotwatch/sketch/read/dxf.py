"""What a viewer draws of a DXF file's model space. Text and dimensions are not geometry."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from ezdxf.math import OCS, Matrix44, Vec3
from ezdxf.xclip import XClip

from parrotwatch.errors import InputError
from parrotwatch.sketch.read.dxf_entities import FILLS, Chain, Curve, curves_of
from parrotwatch.sketch.read.dxf_file import open_drawing
from parrotwatch.sketch.read.painting import with_design
from parrotwatch.sketch.read.regions import Region, area_of, not_drawn_twice
from parrotwatch.sketch.record import MAX_ROWS, STEPS_PER_SPAN, Row, Sketch, make_sketch, require_room

MAX_DEPTH = 32
_FLAT = 1e-4  # of the drawing's size
_ANNOTATION = re.compile(r"M?TEXT|ATTDEF|ATTRIB|.*DIMENSION|.*LEADER|TOLERANCE|ACAD_TABLE|POINT|VIEWPORT|SEQEND|LIGHT")
_DASHED = re.compile(r"cent(er|re)|hidden|dash|dot|phantom|divide")  # for line types that the file does not define
_DASH_LENGTH = 49  # a group code; a negative length is a gap


class _Clip(NamedTuple):
    corners: tuple[Vec3, ...]
    inverted: bool


class _Pen(NamedTuple):
    """What the entities of a block take from the INSERT that places it."""

    layer: str = "0"
    dashed: bool = False
    clips: tuple[_Clip, ...] = ()


class _Drawn(NamedTuple):
    curve: Curve
    pen: _Pen
    filled: bool


def read_dxf(id: str, data: bytes) -> Sketch:
    skipped = Counter[str]()
    drawing = open_drawing(data, skipped)
    walk = _Walk(drawing, skipped)
    drawn = walk.layout(drawing.modelspace())
    for name in drawing.layouts.names_in_taborder()[1:]:
        if not drawn:
            drawn = walk.layout(drawing.layout(name))
        else:
            skipped["entities in paper space"] += sum(map(_is_geometry, drawing.layout(name)))
    view = _view(drawn, skipped)
    lines = _rows([each for each in drawn if not each.filled], view, skipped)
    fills = _rows(_without_seams([each for each in drawn if each.filled]), view, skipped)
    return make_sketch(id, None, with_design(lines + not_drawn_twice(fills, lines)), skipped=+skipped)


def _is_geometry(entity: Any) -> bool:
    return not _ANNOTATION.fullmatch(entity.dxftype())


class _Walk:
    def __init__(self, drawing: Any, skipped: Counter[str]) -> None:
        self.skipped = skipped
        self._layers = {each.dxf.name.lower(): each for each in drawing.layers}
        self._gaps = {
            each.dxf.name.lower(): any(tag.code == _DASH_LENGTH and tag.value < 0 for tag in each.pattern_tags.tags)
            for each in drawing.linetypes
        }
        self._sizes: dict[str, int] = {}

    def layout(self, entities: Any) -> list[_Drawn]:
        if self._expanded(entities, 0) > MAX_ROWS:
            raise InputError(f"its entities and blocks expand to more than {MAX_ROWS:,} curves")
        drawn, rows = [], 0
        for each in self._drawn(entities, Matrix44(), _Pen()):
            drawn.append(each)
            require_room(rows := rows + (len(each.curve.points) - 1 if isinstance(each.curve, Chain) else 1))
        return drawn

    def _expanded(self, entities: Iterable[Any], depth: int) -> int:
        """Counts without expanding, so that a small file of nested blocks is refused at once."""
        if depth > MAX_DEPTH:
            raise InputError(f"blocks nest more than {MAX_DEPTH} deep, or contain themselves")
        total = 0
        for entity in entities:
            if (kind := entity.dxftype()) == "INSERT":
                if entity.dxf.name not in self._sizes:
                    self._sizes[entity.dxf.name] = self._expanded(entity.block() or (), depth + 1)
                total += (1 + self._sizes[entity.dxf.name]) * entity.mcount
            elif kind == "SPLINE":
                total += STEPS_PER_SPAN * max(len(set(entity.knots)), len(entity.fit_points)) - STEPS_PER_SPAN + 1
            else:
                total += len(entity) if kind in ("LWPOLYLINE", "POLYLINE") else 1
        return total

    def _drawn(self, entities: Iterable[Any], matrix: Matrix44, outer: _Pen) -> Iterator[_Drawn]:
        for entity in filter(_is_geometry, entities):
            kind = entity.dxftype()
            if not entity.dxf.is_supported("layer"):
                self.skipped[kind] += 1
            elif not (pen := self._pen(entity, outer)):
                self.skipped["hidden entities"] += 1
            elif kind == "INSERT":
                yield from self._inserted(entity, matrix, pen)
            else:
                for curve in self._curves(entity):
                    filled = kind in FILLS
                    yield _Drawn(curve.moved(matrix), pen._replace(dashed=False) if filled else pen, filled)

    def _curves(self, entity: Any) -> list[Curve]:
        try:
            curves = curves_of(entity)
        except ValueError, ArithmeticError, LookupError:
            self.skipped[f"malformed {entity.dxftype()}"] += 1
            return []
        if curves is None:
            self.skipped[entity.dxftype()] += 1
        return curves or []

    def _pen(self, entity: Any, outer: _Pen) -> _Pen | None:
        """None for a hidden entity. Layer 0 stands for the INSERT's layer, and only freezing that hides the rest."""
        name = outer.layer if entity.dxf.layer == "0" else entity.dxf.layer.lower()
        layer = self._layers.get(name)
        off = name == "defpoints" or (layer is not None and layer.is_off())
        if entity.dxf.invisible or (layer is not None and layer.is_frozen()) or (off and entity.dxftype() != "INSERT"):
            return None
        linetype = entity.dxf.linetype.lower()
        if linetype == "bylayer":
            linetype = "continuous" if layer is None else layer.dxf.linetype.lower()
        dashed = outer.dashed if linetype == "byblock" else self._gaps.get(linetype) or bool(_DASHED.search(linetype))
        return _Pen(name, dashed, outer.clips)

    def _inserted(self, insert: Any, matrix: Matrix44, pen: _Pen) -> Iterator[_Drawn]:
        block, xclip = insert.block(), XClip(insert)
        if block is None or block.block.is_xref:
            self.skipped["missing or external blocks"] += 1
            return
        if xclip.is_clipping_enabled:
            path = xclip.get_block_clipping_path()
            corners = (insert.matrix44() * matrix).transform_vertices(path.inner_polygon())
            pen = pen._replace(clips=(*pen.clips, _Clip(tuple(corners), path.is_inverted_clip)))
        for each in insert.multi_insert() if insert.mcount > 1 else [insert]:
            yield from self._drawn(block, each.matrix44() * matrix, pen)


def _view(drawn: list[_Drawn], skipped: Counter[str]) -> Matrix44:
    """Faces a flat drawing, with the axes that DXF gives its plane. Any other is seen from above."""
    points = np.array([point.xyz for each in drawn for point in each.curve.points]).reshape(-1, 3)
    if not len(points) or not np.isfinite(points).all():
        return Matrix44()
    extents = np.ptp(points, axis=0)
    if extents[2] <= _FLAT * extents.max():
        return Matrix44()
    points -= points.mean(axis=0)
    normal = np.linalg.eigh(points.T @ points).eigenvectors[:, 0].round(12)
    if np.ptp(points @ normal) > _FLAT * extents.max():
        skipped["heights of a drawing that is not flat"] += 1
        return Matrix44()
    towards_viewer = (0.7, -0.9, 1.1)  # above, in front and to the right
    ocs = OCS(Vec3(normal if normal @ towards_viewer > 0 else -normal))
    view = Matrix44.ucs(ocs.ux, ocs.uy, ocs.uz)
    view.transpose()
    return view


def _without_seams(fills: list[_Drawn]) -> list[_Drawn]:
    """A part filled with several solids shows no edge where two of them meet, running opposite ways or not."""

    def ends(each: _Drawn) -> frozenset[Vec3] | None:
        is_line = isinstance(each.curve, Chain) and len(each.curve.points) == 2
        return frozenset(point.round(9) for point in each.curve.points) if is_line else None

    counts = Counter(map(ends, fills))
    kept = [each for each in fills if ends(each) is None or counts[ends(each)] != 2]
    return kept or fills


def _rows(drawn: list[_Drawn], view: Matrix44, skipped: Counter[str]) -> list[Row]:
    found: list[Row] = []
    for clips, run in groupby(drawn, lambda each: each.pen.clips):
        rows = [row for each in run for row in each.curve.moved(view).rows(each.pen.dashed)]
        for clip in clips:
            region = Region(area_of([[complex(p.x, p.y) for p in view.transform_vertices(clip.corners)]], True))
            shown = region.outside(rows) if clip.inverted else region.inside(rows)
            skipped["clipped curves"] += len(set(rows) - set(shown))
            rows = shown
        found += rows
        require_room(len(found))
    return found
