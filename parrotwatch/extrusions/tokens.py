"""The 6-bit token strings of SkexGen's successors, such as CADFusion and FlexCAD."""

import math
from collections.abc import Callable
from typing import Any

from parrotwatch.errors import InputError
from parrotwatch.extrusions.record import (
    Arc,
    Circle,
    Extrusion,
    Line,
    Loop,
    Plane,
    Point,
    operation_named,
    point,
    vector,
)
from parrotwatch.extrusions.suffixes import TOKEN_MARK

_NUMBERS = {"line": 2, "arc": 4, "circle": 8}
_EXTRUDE_FIELDS = 18


def text_in(values: Any) -> str | None:
    """A token string itself, or the one in an object. Where there are several, a generator's `output` comes first."""
    candidates = [values.get("output"), *values.values()] if isinstance(values, dict) else [values]
    return next((each for each in candidates if isinstance(each, str) and TOKEN_MARK in each), None)


def read(text: str) -> list[Extrusion]:
    return [_extrusion(f"part_{number}", each) for number, each in enumerate(_pieces(text, "<extrude_end>"), 1)]


def _pieces(text: str, end: str) -> list[str]:
    *pieces, rest = text.split(end)
    if rest.strip():
        raise InputError(f"{end} is missing after {rest.strip()[-40:]!r}")
    return pieces


def _level(text: str, low: float = -1.0, high: float = 1.0) -> float:
    return low + int(text) / 63 * (high - low)


def _extrusion(name: str, text: str) -> Extrusion:
    sketch, _, sweep = text.partition("<sketch_end>")
    fields = sweep.split(",")
    if len(fields) != _EXTRUDE_FIELDS:
        raise InputError(f"{name} needs {_EXTRUDE_FIELDS} fields after <sketch_end>, and has {len(fields)}")
    operation, start, end, *frame, size, left, bottom = fields
    origin, x, y, normal = (frame[first : first + 3] for first in range(0, len(frame), 3))
    scale, dx, dy = _level(size, 0, 1.4), _level(left, -0.9, 0.9), _level(bottom, -0.9, 0.9)

    def place(x: str, y: str) -> Point:
        return _level(x) * scale + dx, _level(y) * scale + dy

    faces = [[_loop(loop, place) for loop in _pieces(face, "<loop_end>")] for face in _pieces(sketch, "<face_end>")]
    plane = Plane(vector(map(_level, origin)), vector(x), vector(y), vector(normal))
    return Extrusion(name, faces, plane, point(map(_level, (start, end))), operation_named(operation))


def _loop(text: str, place: Callable[[str, str], Point]) -> Loop:
    curves = []
    for piece in _pieces(text, "<curve_end>"):
        kind, *numbers = piece.strip().split(",")
        if len(numbers) != _NUMBERS.get(kind):
            raise InputError(f"{piece.strip()[:40]!r} is not a line, arc or circle")
        curves.append((kind, list(map(place, numbers[::2], numbers[1::2], strict=True))))
    loop: Loop = []
    for (kind, points), (_, (end, *_)) in zip(curves, curves[1:] + curves[:1], strict=True):
        if kind == "line":
            loop.append(Line(points[0], end))
        elif kind == "arc":
            loop.append(Arc(points[0], points[1], end))
        else:
            top, bottom, right, left = points
            centre = (top[0] + bottom[0]) / 2, (right[1] + left[1]) / 2
            loop.append(Circle(centre, (math.dist(top, bottom) + math.dist(right, left)) / 4))
    return loop
