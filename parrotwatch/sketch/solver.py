"""Damped minimum-norm Gauss-Newton: each step is the shortest move that meets the linearised equations."""

import math
from typing import NamedTuple

import numpy as np

from parrotwatch.sketch.equations import GAP, HEADING, SIDE, VALUE, System, measure, residual
from parrotwatch.sketch.geometry import norm, root, unite
from parrotwatch.sketch.jit import Array, jit

TOLERANCE = 1e-9  # of the sketch's size
_STEPS = 40
_LONGEST_STEP = 0.25
_DEPENDENT = 1e-7


class Problem(NamedTuple):
    """Cells that equations merely equate share one unknown, which removes about half of the equations."""

    system: System
    unknowns: Array  # per cell of x
    shares: Array  # per unknown: 1 / sqrt(its cells), so that the norm is over cells
    equations: Array  # those that are left, dimensions last
    jacobian: Array
    factor: Array


@jit
def _equates(s: System, equation: int) -> bool:
    t = s.ends[equation]
    plain = s.ends[equation + 1] == t + 2 and s.terms[t, 0] == VALUE and s.terms[t + 1, 0] == VALUE
    return bool(plain and s.targets[equation] == 0 and s.weights[t] == -s.weights[t + 1])


@jit
def reduce(s: System, dimensions: Array) -> Problem:
    """`dimensions` are the equations whose targets will change."""
    parents, is_dimension = np.arange(len(s.x)), np.zeros(s.used[1], np.bool_)
    equations, count = np.empty(s.used[1], np.int64), 0
    for equation in dimensions:
        is_dimension[equation] = True
    for equation in range(s.used[1]):
        if is_dimension[equation]:
            continue
        if _equates(s, equation):
            unite(parents, s.terms[s.ends[equation], 1], s.terms[s.ends[equation] + 1, 1])
        else:
            equations[count], count = equation, count + 1
    for equation in dimensions:
        equations[count], count = equation, count + 1
    unknowns, shares, n = np.empty(len(s.x), np.int64), np.zeros(len(s.x)), 0
    for cell in range(len(s.x)):
        first = root(parents, cell)
        if first == cell:
            unknowns[cell], n = n, n + 1
        unknowns[cell], s.x[cell] = unknowns[first], s.x[first]
        shares[unknowns[cell]] += 1
    for unknown in range(n):
        shares[unknown] = 1 / math.sqrt(shares[unknown])
    return Problem(s, unknowns, shares[:n], equations[:count], np.empty((count, n)), np.empty((count, count)))


@jit
def _add(p: Problem, row: int, point: int, dx: float, dy: float) -> None:
    for unknown, slope in ((p.unknowns[point], dx), (p.unknowns[point + 1], dy)):
        p.jacobian[row, unknown] += slope * p.shares[unknown]


@jit
def _differentiate(p: Problem, row: int, equation: int) -> None:
    s, x = p.system, p.system.x
    for t in range(s.ends[equation], s.ends[equation + 1]):
        kind, i, j, k, weight = s.terms[t, 0], s.terms[t, 1], s.terms[t, 2], s.terms[t, 3], s.weights[t]
        if kind == VALUE:
            p.jacobian[row, p.unknowns[i]] += weight * p.shares[p.unknowns[i]]
            continue
        dx, dy = x[i] - x[j], x[i + 1] - x[j + 1]
        if kind == GAP or kind == HEADING:
            length = max(norm(dx, dy), 1e-12)
            gx, gy = (dx / length, dy / length) if kind == GAP else (-dy / length**2, dx / length**2)
            hx = hy = 0.0
        else:
            ux, uy = x[k] - x[j], x[k + 1] - x[j + 1]
            length = max(norm(ux, uy), 1e-12)
            ux, uy = ux / length, uy / length
            # Moving k matters only across the line, which it turns.
            lever = (-(ux * dx + uy * dy) if kind == SIDE else measure(x, SIDE, i, j, k)) / length
            gx, gy = (-uy, ux) if kind == SIDE else (ux, uy)
            hx, hy = -uy * lever, ux * lever
            _add(p, row, k, weight * hx, weight * hy)
        _add(p, row, i, weight * gx, weight * gy)
        _add(p, row, j, -weight * (gx + hx), -weight * (gy + hy))


@jit
def _factorise(p: Problem, count: int, damping: float) -> None:
    """L D L' of J J' + damping, for the first `count` equations, in the upper triangle of `factor`.

    An equation that follows from earlier ones gets a zero pivot, and so no say in the step.
    """
    jacobian, a, columns = p.jacobian, p.factor, np.empty(p.jacobian.shape[1], np.int64)
    sizes = np.empty(count)
    for row in range(count):
        jacobian[row] = 0.0
        _differentiate(p, row, p.equations[row])
        used = 0
        for column in range(jacobian.shape[1]):
            if jacobian[row, column] != 0:
                columns[used], used = column, used + 1
        for other in range(row + 1):
            total = 0.0
            for column in columns[:used]:
                total += jacobian[row, column] * jacobian[other, column]
            a[other, row] = total
        sizes[row] = max(a[row, row], 1.0)
        a[row, row] += damping
    for row in range(count):
        if a[row, row] <= 1e-12 * sizes[row]:
            a[row, row] = 0.0
            continue
        for later in range(row + 1, count):
            if a[row, later] != 0:
                ratio = a[row, later] / a[row, row]
                for column in range(np.uint64(later), np.uint64(count)):  # unsigned, so that it vectorises
                    a[later, column] -= ratio * a[row, column]


@jit
def independent(p: Problem) -> Array:
    """Per equation: whether it can change while those before it hold."""
    _factorise(p, len(p.equations), 0.0)
    free = np.empty(len(p.equations), np.bool_)
    for row in range(len(free)):
        free[row] = p.factor[row, row] > _DEPENDENT
    return free


@jit
def solve(p: Problem, count: int) -> bool:
    """Moves `system.x` until the first `count` equations hold."""
    s, a, y, step = p.system, p.factor, np.empty(count), np.empty(len(p.shares))
    best, stalled = math.inf, 0
    for _ in range(_STEPS):
        worst = 0.0
        for row in range(count):
            y[row] = -residual(s, p.equations[row])
            worst = max(worst, abs(y[row])) if math.isfinite(y[row]) else math.inf
        best, stalled = (worst, 0) if worst < 0.9 * best else (best, stalled + 1)
        if worst < TOLERANCE or worst == math.inf or stalled > 5:
            return worst < 100 * TOLERANCE
        _factorise(p, count, min(1e-3 * worst * worst, 1e-5))
        for row in range(count):
            y[row] = y[row] / a[row, row] if a[row, row] else 0.0
            for later in range(row + 1, count):
                y[later] -= a[row, later] * y[row]
        step[:] = 0.0
        for row in range(count - 1, -1, -1):
            if a[row, row]:
                for later in range(row + 1, count):
                    y[row] -= a[row, later] / a[row, row] * y[later]
                for unknown in range(len(step)):
                    step[unknown] += p.jacobian[row, unknown] * y[row]
        longest = _LONGEST_STEP
        for unknown in range(len(step)):
            step[unknown] *= p.shares[unknown]
            longest = max(longest, abs(step[unknown]))
        for cell in range(len(s.x)):
            s.x[cell] += step[p.unknowns[cell]] * _LONGEST_STEP / longest
    return False
