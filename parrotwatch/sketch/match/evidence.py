"""What an alignment says about two shapes, as the named features that the ranker weighs. Most are logs or shares."""

import math
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array, jit
from parrotwatch.sketch.geometry import norm, order_of
from parrotwatch.sketch.match.assign import (
    SAMPLED,
    UNMATCHED,
    align,
    best_pose,
    by_column,
    distance,
    end_gaps,
    placed,
    sample,
    turn,
)
from parrotwatch.sketch.match.kept import Kept, both_ends, disagreement, kept_between
from parrotwatch.sketch.match.marks import LABEL, LENGTH, NODE0, NODE1, distinct, is_slanted
from parrotwatch.sketch.record import ARC, CIRCLE, KIND, RADIUS, X0, X1, Y0, Y1
from parrotwatch.sketch.shape import POSES, XM, YM


class Fit(NamedTuple):
    cost: float
    missing: float  # of the source's curves
    extra: float  # of the query's
    unpaired: float
    curves: float
    ink_added: float
    ink_removed: float


class Moves(NamedTuple):
    """Over the paired curves."""

    distance: float
    relative_distance: float
    farthest: float
    in_place: float
    turned: float
    turn: float
    relabelled: float
    changed_kind: float
    circles: float
    arcs: float
    slanted: float
    angles_kept: float  # other than multiples of 15 degrees
    joints_broken: float


_RIVALS = (1, 2, 4, 8, 16)  # the other candidates whose costs are features, by rank
FEATURES = (*Fit._fields, *Moves._fields, *Kept._fields, *(f"rival_{rank}" for rank in _RIVALS))
_WIDTH = len(FEATURES)
WEIGHED = 12  # candidates whose evidence is weighed in full
_DENSE = 128  # curves


@jit
def _paired(query: Array, shape: Array, pairs: Array) -> tuple[Array, Array]:
    """The paired curves of both sides, row for row and the same way round."""
    chosen = np.flatnonzero(pairs >= 0)
    a, b = query[chosen], shape[pairs[chosen]]
    for i, row in enumerate(b):
        same, crossed = end_gaps(a[i], row)
        if crossed < same:
            row[X0], row[Y0], row[X1], row[Y1] = row[X1], row[Y1], row[X0], row[Y0]
            row[NODE0], row[NODE1] = row[NODE1], row[NODE0]
    return a, b


@jit
def _ink_gap(ours: Array, theirs: Array) -> float:
    """How far, on average, our curves' points lie from their ink, whichever curves that is made of."""
    total, step = 0.0, 1 + len(ours) // SAMPLED
    for i in range(0, len(ours), step):
        for column in (X0, X1, XM):
            x, y, nearest = ours[i, column], ours[i, column + 1], 0.3
            for j in range(len(theirs)):
                if (ours[i, KIND] == CIRCLE) != (theirs[j, KIND] == CIRCLE):
                    continue
                for end in (X0, X1):
                    px, py = x - theirs[j, XM], y - theirs[j, YM]
                    dx, dy = theirs[j, end] - theirs[j, XM], theirs[j, end + 1] - theirs[j, YM]
                    t = min(max((px * dx + py * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
                    nearest = min(nearest, norm(px - t * dx, py - t * dy) + abs(ours[i, RADIUS] - theirs[j, RADIUS]))
            total += nearest
    return math.log(total * step / (3 * len(ours)) + 0.002)


@jit
def _moves(a: Array, b: Array) -> Moves:
    n, angles, kept = len(a), np.empty(len(a)), 0
    total = relative = farthest = turning = 0.0
    in_place = turned = relabelled = changed = circles = arcs = slanted = 0
    for i in range(n):
        gap, angle = distance(a[i], b[i]), turn(a[i], b[i])
        total, relative = total + gap, relative + min(gap / (a[i, LENGTH] + 0.01), 2.0)
        farthest, turning = max(farthest, gap), turning + angle
        in_place += gap < 0.015
        turned += angle * a[i, LENGTH] > 1e-4
        relabelled += a[i, LABEL] % 256 != b[i, LABEL] % 256
        changed += a[i, KIND] != b[i, KIND]
        circles += a[i, KIND] == CIRCLE
        arcs += a[i, KIND] == ARC
        slanted += is_slanted(a[i])
        heading = math.atan2(abs(a[i, Y1] - a[i, Y0]), abs(a[i, X1] - a[i, X0])) / math.radians(15)
        if angle < 1e-4 and abs(heading - round(heading)) > 0.01:
            angles[kept], kept = min(heading, 6 - heading), kept + 1
    return Moves(
        distance=math.log(total / n + 0.002),
        relative_distance=math.log(relative / n + 0.01),
        farthest=farthest,
        in_place=in_place / n,
        turned=turned / n,
        turn=math.log(turning / n + 0.002),
        relabelled=relabelled / n,
        changed_kind=changed / n,
        circles=circles / n,
        arcs=arcs / n,
        slanted=slanted / n,
        angles_kept=math.log1p(min(distinct(angles[:kept], 0.01), 10)),
        joints_broken=disagreement(both_ends(a, NODE0, NODE1), both_ends(b, NODE0, NODE1), 0.5) / n,
    )


@jit
def _weigh(query: Array, size: int, shape: Array, features: Array) -> None:
    """Fills all of FEATURES but the rivals. The query is a sample of `size` curves, and some of them pair."""
    cost, query, pairs = align(query, size, shape)
    a, b = _paired(query, shape, pairs)
    paired, whole = len(a) * size / len(query), len(query) == size
    fit = Fit(
        cost=math.log(cost + 0.005),
        missing=max(1 - paired / len(shape), 0.0),
        extra=1 - paired / size,
        unpaired=math.log1p(min(max(len(shape) + size - 2 * paired, 0.0), 20.0)),
        curves=math.log(min(size, 64)),
        ink_added=_ink_gap(query, shape),
        ink_removed=_ink_gap(shape if whole else b, query),  # a sample of the query leaves gaps in its ink
    )
    column = 0
    for value in fit:
        features[column], column = value, column + 1
    for value in _moves(a, b):
        features[column], column = value, column + 1
    for value in kept_between(a, b):
        features[column], column = value, column + 1


@jit
def _unless_chance(cost: float, sampled: Array, size: int, shape: Array) -> float:
    """In a dense drawing every curve lies near some other, so a fit must be much better than one that is off."""
    chance = best_pose(by_column(placed(sampled, 0, 1.0, 0.061, 0.037), POSES), size, shape, UNMATCHED)[0]
    unavoidable = UNMATCHED * max(1 - size / len(shape), 0.0)
    return cost if cost - unavoidable < 0.55 * (chance - unavoidable) else UNMATCHED


@jit
def examine(marked: Array, rows: Array, starts: Array, candidates: Array) -> tuple[Array, Array, Array]:
    """The candidates' order from cheapest to dearest, their costs, and FEATURES for the first few."""
    sampled = sample(marked)
    columns, leaders = by_column(sampled, POSES), np.full(max(WEIGHED, _RIVALS[-1] + 1), UNMATCHED)
    costs, poses = np.empty(len(candidates)), np.empty(len(candidates), np.int64)
    for i, entry in enumerate(candidates):
        last = np.argmax(leaders)  # only the cheapest few matter, so the rest are given up on early
        costs[i], poses[i] = best_pose(columns, len(marked), rows[starts[entry] : starts[entry + 1]], leaders[last])
        if len(marked) > _DENSE and costs[i] < UNMATCHED:
            costs[i] = _unless_chance(costs[i], sampled, len(marked), rows[starts[entry] : starts[entry + 1]])
        leaders[last] = min(leaders[last], costs[i])
    order = order_of(costs)
    count = 0
    while count < min(WEIGHED, len(order)) and costs[order[count]] < UNMATCHED:
        count += 1
    features = np.zeros((count, _WIDTH))
    for place in range(count):
        entry = candidates[order[place]]
        query = placed(sampled, poses[order[place]], 1.0, 0.0, 0.0)
        _weigh(query, len(marked), rows[starts[entry] : starts[entry + 1]], features[place])
        for number, rank in enumerate(_RIVALS):
            rival = rank - 1 + (rank > place)
            cost = costs[order[rival]] if rival < len(order) else UNMATCHED
            features[place, _WIDTH - len(_RIVALS) + number] = math.log(cost + 0.005)
    return order, costs[order], features
