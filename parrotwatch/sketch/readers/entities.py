"""Onshape's entities and constraints, which SketchGraphs keeps under the same names."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from parrotwatch.sketch.record import ARC, LINE, Constraint, Row, arc

_DIRECTED = {"HORIZONTAL": Constraint.DISTANCE_X, "VERTICAL": Constraint.DISTANCE_Y}
_SUPPORTED = {each.name: each.value for each in Constraint}
_PADDING = [(-1,) * (4 - count) for count in range(5)]


def line_row(p: Mapping[str, Any], start: float, end: float, construction: bool) -> Row:
    x, y, dx, dy = p["pntX"], p["pntY"], p["dirX"], p["dirY"]
    return (LINE, construction, x + start * dx, y + start * dy, x + end * dx, y + end * dy, 0, 0, 0)


def arc_row(p: Mapping[str, Any], start: float, end: float, construction: bool) -> tuple[Row, bool]:
    """The arc, and whether its start and end changed places to make it anticlockwise."""
    turn = -1 if p["clockwise"] else 1
    sweep = turn * (end - start if end >= start else (end - start) % math.tau)
    row = arc(
        (p["xCenter"], p["yCenter"]), p["radius"], math.atan2(p["yDir"], p["xDir"]) + turn * start, sweep, construction
    )
    return row, row[0] == ARC and sweep < 0


def constraint_row(name: str, references: Sequence[int], direction: object) -> tuple[int, ...] | str:
    """A constraint's row, or the name to count it under where the record cannot hold it. -1 is an outside reference."""
    kind = _SUPPORTED.get(name)
    if kind is None or not 0 < len(references) <= 4:
        return name.lower()
    if -1 in references:
        return f"{name.lower()} (external)"
    if direction in _DIRECTED:
        kind = _DIRECTED[str(direction)]
    return (kind, *references, *_PADDING[len(references)])
