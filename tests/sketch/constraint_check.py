"""How far a sketch is from meeting a constraint, by complex numbers and with no code of the solver's."""

import cmath
import math
from itertools import permutations
from typing import NamedTuple

from parrotwatch.sketch.record import ARC, CENTRE, CIRCLE, LINE, POINT, START, WHOLE, Constraint


class Line(NamedTuple):
    a: complex
    b: complex

    @property
    def direction(self):
        return (self.b - self.a) / abs(self.b - self.a)

    def gap(self, p):
        return abs(((p - self.a) / self.direction).imag)

    def reflect(self, p):
        return self.a + ((p - self.a) / self.direction).conjugate() * self.direction


class Round(NamedTuple):
    centre: complex
    radius: float
    ends: tuple


def thing(curves, reference):
    kind, _, x0, y0, x1, y1, cx, cy, radius = curves[reference // 4].tolist()
    a, b, centre, part = complex(x0, y0), complex(x1, y1), complex(cx, cy), reference % 4
    if kind == POINT or part != WHOLE:
        return a if kind == POINT or part == START else centre if part == CENTRE else b
    return Line(a, b) if kind == LINE else Round(centre, radius, () if kind == CIRCLE else (a, b))


def _at(each):
    return each.centre if isinstance(each, Round) else each


def clearance(p, q, like=None):
    """Between circles, `like` are the originals: the same two edges are measured even after they have crossed."""
    if isinstance(p, Line) and not isinstance(q, Line):
        p, q = q, p
    if isinstance(q, Line):
        return q.gap(p.a) if isinstance(p, Line) else abs(q.gap(_at(p)) - getattr(p, "radius", 0))
    apart, r, s = abs(_at(p) - _at(q)), getattr(p, "radius", 0), getattr(q, "radius", 0)
    a, b = like or (p, q)
    was_r, was_s = getattr(a, "radius", 0), getattr(b, "radius", 0)
    inside = abs(_at(a) - _at(b)) < max(was_r, was_s)
    return abs(apart - (r + s if not inside else r - s if was_r >= was_s else s - r))


def dimension(kind, things, like=None):
    if len(things) == 1 and isinstance(things[0], Round):
        return things[0].radius * (2 if kind == Constraint.DIAMETER else 1)
    p, q = things if len(things) == 2 else things[0]
    if kind == Constraint.ANGLE:
        return abs(cmath.phase(p.direction / q.direction))
    if kind in (Constraint.DISTANCE_X, Constraint.DISTANCE_Y):
        return abs((_at(p) - _at(q)).real if kind == Constraint.DISTANCE_X else (_at(p) - _at(q)).imag)
    return clearance(p, q, like if len(things) == 2 else None)


def _skew(p, q):
    return abs((p.direction / q.direction).imag) if isinstance(p, Line) else abs(p.centre - q.centre)


def _mirror(p, q, axis):
    if not isinstance(axis, Line) or type(p) is not type(q):
        return math.inf
    if isinstance(p, Line):
        return max(q.gap(axis.reflect(p.a)), q.gap(axis.reflect(p.b)))
    return abs(axis.reflect(_at(p)) - _at(q)) + abs(getattr(p, "radius", 0) - getattr(q, "radius", 0))


def _offset(p, q, r=None, s=None):
    if type(p) is not type(q) or type(r) is not type(s):
        return math.inf
    return _skew(p, q) if r is None else max(_skew(p, q), _skew(r, s), abs(clearance(p, q) - clearance(r, s)))


def _midpoint(p, q, r=None):
    if not isinstance(p, complex) or (r is None and isinstance(q, complex)):
        return math.inf
    if isinstance(q, Round):
        return max(clearance(p, q), abs(abs(p - q.ends[0]) - abs(p - q.ends[1])))
    return abs(p - (sum(q) if r is None else q + r) / 2)


def violation(kind, things, before):
    """For curves with a longer side of 1. `before` are the same things in the original."""
    any_order = {Constraint.MIRROR: _mirror, Constraint.OFFSET: _offset, Constraint.MIDPOINT: _midpoint}
    if kind in any_order:
        return min(any_order[kind](*order) for order in permutations(things))
    if kind == Constraint.FIX:
        pairs = (
            [(things[0], before[0])]
            if isinstance(things[0], complex)
            else zip(things[0][:2], before[0][:2], strict=True)
        )
        return max(abs(now - was) for now, was in pairs)
    p, q = things if len(things) == 2 else things[0]
    if kind in (Constraint.HORIZONTAL, Constraint.VERTICAL, Constraint.CONCENTRIC):
        step = _at(p) - _at(q)
        return abs({Constraint.HORIZONTAL: step.imag, Constraint.VERTICAL: step.real}.get(kind, step))
    if kind in (Constraint.PARALLEL, Constraint.PERPENDICULAR):
        turn = p.direction / q.direction
        return abs(turn.imag if kind == Constraint.PARALLEL else turn.real)
    if kind == Constraint.EQUAL:
        return abs(dimension(None, [p]) - dimension(None, [q]))
    if kind == Constraint.COINCIDENT and type(p) is type(q) is not complex:
        return clearance(p, q) + _skew(p, q)
    return clearance(p, q)


def worst_error(original, varied, constraints, moved, size):
    """The largest miss among the constraints, the arcs' own ends, and the dimensions, moved or held."""
    original, varied = original.copy(), varied.copy()
    original[:, 2:] /= size
    varied[:, 2:] /= size
    arcs = [thing(varied, 4 * row) for row in range(len(varied)) if varied[row, 0] == ARC]
    errors = [abs(abs(end - arc.centre) - arc.radius) for arc in arcs for end in arc.ends]
    targets = {}
    for kind, *references in constraints.tolist():
        things, before = ([thing(curves, r) for r in references if r >= 0] for curves in (varied, original))
        if kind >= Constraint.DISTANCE:
            targets[kind, *references[:2]] = dimension(kind, before)
        else:
            errors.append(violation(kind, things, before))
    for kind, a, b, _, _, target in moved.tolist():
        angle = abs(cmath.phase(cmath.rect(1, target)))
        targets[int(kind), int(a), int(b)] = angle if kind == Constraint.ANGLE else target / size
    for (kind, *references), target in targets.items():
        things, before = ([thing(curves, r) for r in references if r >= 0] for curves in (varied, original))
        errors.append(abs(dimension(kind, things, before) - target))
    return max(errors)
