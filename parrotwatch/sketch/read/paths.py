"""Paths as SVG and PDF draw them, and their rows. A point is a complex number."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from parrotwatch.sketch.record import STEPS_PER_SPAN, Row, circle, conic, line, polyline, through

_T = np.linspace(0, 1, STEPS_PER_SPAN + 1)[:, None]
_BERNSTEIN = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])
_SMOOTH = math.radians(3)  # curves that turn by less at a joint are one curve
_CIRCULAR = 0.02  # how far a control point may lie from a circular arc's, as a share of the arc's height
_SAME_CIRCLE = 0.01  # of the radius; the centre of one piece is only as exact as its printed digits


class Affine(NamedTuple):
    """Where the unit vectors and the origin go."""

    x: complex = 1
    y: complex = 1j
    origin: complex = 0

    @classmethod
    def of(cls, a: float, b: float, c: float, d: float, e: float, f: float) -> Affine:
        return cls(complex(a, b), complex(c, d), complex(e, f))

    def turn(self, vector: complex) -> complex:
        return self.x * vector.real + self.y * vector.imag

    def place(self, point: complex) -> complex:
        return self.turn(point) + self.origin

    def after(self, inner: Affine) -> Affine:
        return Affine(self.turn(inner.x), self.turn(inner.y), self.place(inner.origin))


class Straight(NamedTuple):
    start: complex
    end: complex


class Cubic(NamedTuple):
    start: complex
    first: complex
    second: complex
    end: complex


class Conic(NamedTuple):
    """centre + u cos t + v sin t, for t from `angle` through `sweep`."""

    centre: complex
    u: complex
    v: complex
    angle: float = 0
    sweep: float = math.tau


Segment = Straight | Cubic | Conic
Subpath = list[Segment]  # each segment starts where the one before ends


def xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def box(corner: complex, size: complex) -> Subpath:
    corners = [corner, corner + size.real, corner + size, corner + 1j * size.imag]
    return [Straight(a, b) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]


def placed(path: Sequence[Subpath], matrix: Affine) -> list[Subpath]:
    def move(each: Segment) -> Segment:
        if isinstance(each, Conic):
            return Conic(matrix.place(each.centre), matrix.turn(each.u), matrix.turn(each.v), each.angle, each.sweep)
        return type(each)(*map(matrix.place, each))

    return [[move(each) for each in subpath] for subpath in path]


def points_of(segment: Segment) -> list[complex]:
    """In drawing order, and close enough together to stand for it."""
    if isinstance(segment, Conic):
        t = segment.angle + np.linspace(0, segment.sweep, 2 + int(30 * abs(segment.sweep)))
        return list((segment.centre + segment.u * np.cos(t) + segment.v * np.sin(t)).tolist())
    return list(segment if isinstance(segment, Straight) else (_BERNSTEIN @ segment).tolist())


def closed(subpath: Subpath) -> Subpath:
    """As a fill sees it."""
    start, end = points_of(subpath[0])[0], points_of(subpath[-1])[-1]
    return subpath if _same(start, end) else [*subpath, Straight(end, start)]


def _same(a: complex, b: complex) -> bool:
    return abs(a - b) <= 1e-12 * abs(a)


def rows_of(subpath: Subpath, construction: bool = False) -> Iterator[Row]:
    run: list[Cubic] = []
    for each in subpath:
        if isinstance(each, Cubic) and _is_straight(each):
            each = Straight(each.start, each.end)
        if run and not (isinstance(each, Cubic) and _continues(run[-1], each)):
            yield from _run_rows(run, construction)
            run = []
        if isinstance(each, Cubic):
            run.append(each)
        elif isinstance(each, Conic):
            yield from conic(xy(each.centre), xy(each.u), xy(each.v), each.angle, each.sweep, construction)
        elif not _same(each.start, each.end):
            yield line(xy(each.start), xy(each.end), construction)
    if run:
        yield from _run_rows(run, construction)


def _is_straight(cubic: Cubic) -> bool:
    chord = cubic.end - cubic.start
    if not chord:
        return cubic.first == cubic.second == cubic.start
    controls = [(each - cubic.start) / chord for each in (cubic.first, cubic.second)]
    return all(abs(each.imag) < 1e-6 and -1e-6 < each.real < 1 + 1e-6 for each in controls)


def _continues(a: Cubic, b: Cubic) -> bool:
    return abs(cmath.phase((b.first - b.start) * (a.end - a.second).conjugate())) < _SMOOTH


class _Arc(NamedTuple):
    centre: complex
    sweep: float
    joints: list[complex]  # points on it, from end to end


def _as_arc(cubic: Cubic) -> _Arc | None:
    chord = cubic.end - cubic.start
    if not chord:
        return None
    first, second = (cubic.first - cubic.start) / chord, (cubic.end - cubic.second) / chord
    half = (cmath.phase(second) - cmath.phase(first)) / 2
    if not 1e-4 < abs(half) < 1.1:  # one Bezier curve cannot follow much more than a third of a circle
        return None
    handle = cmath.rect(2 / 3 * math.tan(half / 2) / math.sin(half), half)
    if max(abs(first - handle.conjugate()), abs(second - handle)) > _CIRCULAR * abs(math.tan(half / 2)) / 2:
        return None
    return _Arc(cubic.start + chord * complex(0.5, 0.5 / math.tan(half)), 2 * half, [cubic.start, cubic.end])


def _run_rows(run: list[Cubic], construction: bool) -> list[Row]:
    """Arcs, if the whole run is how a format without arcs draws them. Otherwise it is free-form."""
    arcs: list[_Arc] = []
    for cubic in run:
        if not (arc := _as_arc(cubic)):
            pieces = ([xy(point) for point in points_of(each)] for each in run)
            return [row for points in pieces for row in polyline(points, construction)]
        if arcs and _extends(arcs[-1], arc):
            arcs[-1] = _Arc(arcs[-1].centre, arcs[-1].sweep + arc.sweep, [*arcs[-1].joints, cubic.end])
        else:
            arcs.append(arc)
    return [_arc_row(arc, construction) for arc in arcs]


def _extends(arc: _Arc, piece: _Arc) -> bool:
    concentric = abs(arc.centre - piece.centre) < _SAME_CIRCLE * abs(arc.centre - arc.joints[0])
    return concentric and abs(arc.sweep + piece.sweep) < math.tau + _SMOOTH


def _arc_row(arc: _Arc, construction: bool) -> Row:
    """Through its joints, which lie on the circle itself where the curves between them only come close."""
    start, end, count = arc.joints[0], arc.joints[-1], len(arc.joints)
    if abs(arc.sweep) > math.pi and abs(end - start) < 1e-3 * abs(start - arc.centre):
        *_, x, y, radius = through(*xy(start), *xy(arc.joints[count // 3]), *xy(arc.joints[2 * (count - 1) // 3]), 0)
        return circle((x, y), radius, construction)
    middle = arc.joints[count // 2] if count > 2 else arc.centre + (start - arc.centre) * cmath.rect(1, arc.sweep / 2)
    return through(*xy(start), *xy(middle), *xy(end), construction)
