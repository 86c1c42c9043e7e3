"""Our own format: a JSON object per sketch. See docs/formats.md."""

import math
from typing import Any

import orjson

from parrotwatch.errors import InputError
from parrotwatch.sketch import record
from parrotwatch.sketch.record import ARC, CIRCLE, END, LINE, POINT, POLYLINE, START, Constraint, Row, Sketch

_PARTS = ("", "start", "end", "center")
_NUMBERS = (float, int)


def _radius(value: Any) -> float:
    if type(value) not in _NUMBERS or value < 0:
        raise InputError(f"the radius {value!r} is negative or not a number")
    return float(value)


def _xy(value: Any) -> tuple[float, float]:
    if type(value) is not list or len(value) != 2 or type(value[0]) not in _NUMBERS or type(value[1]) not in _NUMBERS:
        raise InputError(f"{value!r} is not a point [x, y]")
    return value[0], value[1]


def _curve(curve: dict[str, Any]) -> list[Row]:
    kind, construction = str(curve["type"]).strip().lower(), curve.get("construction") or False
    if construction not in (False, True):
        raise InputError(f"construction is {construction!r}, not true or false")
    if kind == "line":
        return [record.line(_xy(curve["start"]), _xy(curve["end"]), construction)]
    if kind == "arc":
        return [record.through(*_xy(curve["start"]), *_xy(curve["mid"]), *_xy(curve["end"]), construction)]
    if kind == "circle":
        return [record.circle(_xy(curve["center"]), _radius(curve["radius"]), construction)]
    if kind == "point":
        return [record.point(_xy(curve["at"]), construction)]
    if kind == "polyline" and len(curve["points"]) > 1:
        return record.polyline([_xy(each) for each in curve["points"]], construction)
    raise InputError(f"type {kind!r} is not line, arc, circle, point, or polyline with two or more points")


def name_of(values: Any, key: str) -> str | None:
    value = values.get(key) if isinstance(values, dict) else None
    return None if value in (None, "") else str(value)


def read_object(values: Any) -> Sketch:
    if not isinstance(values, dict) or not isinstance(values.get("curves"), list):
        raise InputError('expected an object with a list of "curves"')
    record.require_room(len(values["curves"]))
    rows: list[Row] = []
    parts = []  # per curve: its reference for each of _PARTS
    for number, curve in enumerate(values["curves"], 1):
        try:
            new = _curve(curve)
        except (InputError, KeyError, TypeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"curve {number}: {cause}") from None
        first = 4 * len(rows)
        rows += new
        start, end = first + START, 4 * (len(rows) - 1) + END
        swapped = new[0][0] == ARC and list(new[0][2:4]) != curve["start"]
        parts.append((first, end, start, first + 3) if swapped else (first, start, end, first + 3))
    constraints = [_constraint(each, parts) for each in values.get("constraints") or ()]
    return record.make_sketch(name_of(values, "id"), name_of(values, "group"), rows, constraints)


def _constraint(text: Any, parts: list[tuple[int, int, int, int]]) -> tuple[int, ...]:
    try:
        name, *words = text.split()
        pairs = [word.partition(".") for word in words]
        if not 0 < len(pairs) <= 4 or not all(number.isdecimal() for number, _, _ in pairs):
            raise ValueError
        return record.constraint(Constraint[name.upper()], *(parts[int(n)][_PARTS.index(part)] for n, _, part in pairs))
    except AttributeError, LookupError, ValueError:
        raise InputError(f'constraint {text!r} is not like "coincident 0.end 1.start"') from None


def write_line(sketch: Sketch) -> bytes:
    curves: list[dict[str, Any]] = []
    numbers = []  # per row: its curve
    for row in sketch.curves:
        kind, construction, x0, y0, x1, y1, cx, cy, radius = row.tolist()
        if kind == LINE or (kind == ARC and (x0, y0) == (x1, y1)):  # real files hold arcs of no length
            curves.append({"type": "line", "start": [x0, y0], "end": [x1, y1]})
        elif kind == ARC:
            bulge = radius / math.hypot(x1 - x0, y1 - y0)  # an anticlockwise arc lies to the right of its chord
            mid = [cx + bulge * (y1 - y0), cy - bulge * (x1 - x0)]
            curves.append({"type": "arc", "start": [x0, y0], "mid": mid, "end": [x1, y1]})
        elif kind == CIRCLE:
            curves.append({"type": "circle", "center": [cx, cy], "radius": radius})
        elif kind == POINT:
            curves.append({"type": "point", "at": [x0, y0]})
        elif kind == POLYLINE:
            curves.append({"type": "polyline", "points": [[x0, y0], [x1, y1]]})
        else:
            curves[-1]["points"].append([x1, y1])
        if construction:
            curves[-1]["construction"] = True
        numbers.append(len(curves) - 1)
    constraints = [
        " ".join(
            [Constraint(kind).name.lower(), *(f"{numbers[r // 4]}.{_PARTS[r % 4]}".rstrip(".") for r in rest if r >= 0)]
        )
        for kind, *rest in sketch.constraints.tolist()
    ]
    values = {"id": sketch.id, "group": sketch.group, "curves": curves, "constraints": constraints}
    return orjson.dumps({key: value for key, value in values.items() if value}, option=orjson.OPT_APPEND_NEWLINE)
