"""How much design a shape holds, and which shapes are too simple to be anyone's."""

import math

import numpy as np

from parrotwatch.runtime.jit import Array, jit
from parrotwatch.sketch.geometry import norm
from parrotwatch.sketch.match.marks import LENGTH, distinct, levelled
from parrotwatch.sketch.record import ARC, CIRCLE, KIND, LINE, RADIUS, X0, X1, Y0, Y1
from parrotwatch.sketch.shape import XM, YM

STOCK = 0
UNRANKED = -1  # in place of the free numbers of a drawing that other entries stand for
_SAME_NUMBER = 0.0045  # just over one step of an 8-bit grid
_CENTRED = 0.009  # just over half a step of a 6-bit grid


@jit
def _numbers(marked: Array) -> int:
    n = len(marked)
    xs, ys, sizes = np.zeros(2 * n + 1), np.zeros(2 * n + 1), np.zeros(n + 1)
    for i, row in enumerate(marked):
        xs[2 * i], xs[2 * i + 1], ys[2 * i], ys[2 * i + 1] = abs(row[X0]), abs(row[X1]), abs(row[Y0]), abs(row[Y1])
        sizes[i] = row[RADIUS]
        if row[KIND] == ARC:
            half = norm(row[X1] - row[X0], row[Y1] - row[Y0]) / 2
            bulge = norm(row[XM] - (row[X0] + row[X1]) / 2, row[YM] - (row[Y0] + row[Y1]) / 2)
            # The ends of a quarter or half circle already give its size.
            implied = min(abs(bulge - half), abs(bulge - half * (math.sqrt(2) - 1))) < _SAME_NUMBER
            sizes[i] = 0.0 if implied else bulge
    return distinct(xs, _SAME_NUMBER) + distinct(ys, _SAME_NUMBER) + distinct(sizes, _SAME_NUMBER) - 4


@jit
def _is_frame(marked: Array) -> bool:
    """A rectangle with rounded corners, or around one centred rectangle or hole."""
    sides = corners = holes = 0
    for row in marked:
        off_x, off_y = abs(row[XM]) > _CENTRED, abs(row[YM]) > _CENTRED
        flat, upright = abs(row[Y1] - row[Y0]) < 1e-3, abs(row[X1] - row[X0]) < 1e-3
        sides += row[KIND] == LINE and ((flat and not off_x) or (upright and not off_y))
        holes += row[KIND] == CIRCLE and not (off_x or off_y)
        # A fillet bulges outwards, between two sides, and is about as wide as it is high.
        outwards = abs(row[XM]) + abs(row[YM]) > (abs(row[X0] + row[X1]) + abs(row[Y0] + row[Y1])) / 2
        corners += row[KIND] == ARC and outwards and abs(abs(row[X1] - row[X0]) - abs(row[Y1] - row[Y0])) < 2 * _CENTRED
    return sides + corners + holes == len(marked) and (sides, corners, holes) in ((8, 0, 0), (4, 4, 0), (4, 0, 1))


@jit
def _is_regular(marked: Array) -> bool:
    """A regular polygon, or an ellipse, which is held as a ring of arcs."""
    x = y = width = height = 0.0
    for row in marked:
        x, y = x + row[XM] / len(marked), y + row[YM] / len(marked)
        width, height = max(width, abs(row[X0]), abs(row[X1])), max(height, abs(row[Y0]), abs(row[Y1]))
    polygon = ellipse = True
    half, reach = marked[0, LENGTH] / 2, norm(marked[0, X0] - x, marked[0, Y0] - y)
    for row in marked:
        polygon = polygon and row[KIND] == LINE and abs(row[LENGTH] / 2 - half) < _CENTRED
        for column in (X0, X1):
            polygon = polygon and abs(norm(row[column] - x, row[column + 1] - y) - reach) < _CENTRED
        ellipse = ellipse and row[KIND] == ARC and abs(norm(row[XM] / width, row[YM] / height) - 1) < 2 * _CENTRED
    return polygon or ellipse


@jit
def _count(marked: Array) -> int:
    n, numbers = len(marked), _numbers(marked)
    few = n <= 2 or (n == 3 and numbers <= 3) or (n == 4 and numbers <= 2)
    return STOCK if few or _is_frame(marked) or _is_regular(marked) else max(numbers, 1)


@jit
def free_numbers(marked: Array) -> int:
    """About how many numbers specify the shape, or STOCK for a circle, a rectangle, a plain frame and their like."""
    if len(marked) == 0:
        return STOCK
    level = levelled(marked)
    return min(_count(marked), _count(level)) if len(level) else _count(marked)


@jit
def all_free_numbers(rows: Array, starts: Array) -> Array:
    numbers = np.empty(len(starts) - 1, np.int64)
    for number in range(len(numbers)):
        numbers[number] = free_numbers(rows[starts[number] : starts[number + 1]])
    return numbers
