"""From equal quads to placements: where a corpus drawing lies on a query so that many landmarks coincide.

A placement takes a source's point z to factor * z + shift, after taking its conjugate where it is mirrored.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array, jit
from parrotwatch.sketch.geometry import mix, slant
from parrotwatch.sketch.match.coincide.landmarks import SPACING, X, Y, at
from parrotwatch.sketch.match.coincide.quads import EITHER, HAND, ORIGIN, TIP

NEAR = 1e-3  # of the smaller drawing's longer side
_APART = 0.03  # of the way to the next landmark, so that a dense drawing does not coincide with everything
_BIN = 0.02
FEWEST = 5  # landmarks that make a placement: a quad's four, and one more


class Votes(NamedTuple):
    """One for each pair of equal quads."""

    ballots: Array  # equal for votes that agree on the source and about where it lies
    weights: Array
    sources: Array
    mirrored: Array
    factors: Array
    shifts: Array
    origins: Array  # the query's landmark


@jit
def _point(landmarks: Array, i: int, mirrored: bool) -> complex:
    return at(landmarks, i).conjugate() if mirrored else at(landmarks, i)


@jit
def _owners(starts: Array, rows: Array) -> Array:
    """The item that holds each row, by binary searches that advance together."""
    owners, span = np.zeros(len(rows), np.int64), len(starts) - 1
    while span > 1:
        half = span // 2
        for i in range(len(rows)):
            owners[i] += half * (starts[owners[i] + half] <= rows[i])
        span -= half
    return owners


@jit
def vote(
    query: Array,
    asked: Array,
    rarities: Array,
    lows: Array,
    highs: Array,
    stored: Array,
    landmarks: Array,
    starts: Array,
    first: int,
) -> Votes:
    """Each asked quad against the stored ones from its low to its high. Sources are counted from `first`."""
    pairs = 0
    for i in range(len(asked)):
        pairs += highs[i] - lows[i]
    # A large index is mostly outside the processor's cache. In short loops of their own, the reads of it overlap.
    askers, hands, places = np.empty(pairs, np.int64), np.empty(pairs, np.int64), np.empty((2, pairs), np.int64)
    pair, ends = 0, np.empty((pairs, 2), np.complex128)
    for i in range(len(asked)):
        for j in range(lows[i], highs[i]):
            askers[pair], hands[pair] = i, stored[j, HAND]
            places[0, pair], places[1, pair] = stored[j, ORIGIN], stored[j, TIP]
            pair += 1
    for pair in range(pairs):
        ends[pair, 0], ends[pair, 1] = at(landmarks, places[0, pair]), at(landmarks, places[1, pair])
    owners, room, count = _owners(starts, places[0]), 2 * pairs, 0
    ballots, sources, origins = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    factors, shifts = np.empty(room, np.complex128), np.empty(room, np.complex128)
    weights, mirrors = np.empty(room), np.empty(room, np.bool_)
    for pair in range(pairs):
        ours, source = asked[askers[pair]], first + owners[pair]
        for mirrored in (False, True):
            if ours[HAND] != EITHER and hands[pair] != EITHER and mirrored == (ours[HAND] == hands[pair]):
                continue
            origin, tip = ends[pair, 0], ends[pair, 1]
            if mirrored:
                origin, tip = origin.conjugate(), tip.conjugate()
            factor = (at(query, ours[TIP]) - at(query, ours[ORIGIN])) / (tip - origin)
            shift, ballot = at(query, ours[ORIGIN]) - factor * origin, 2 * source + mirrored
            turn, place = factor / abs(factor), shift / abs(factor)
            for value in (math.log(abs(factor)), turn.real, turn.imag, place.real, place.imag):
                ballot = mix(ballot, math.floor(value / _BIN + 0.37))
            ballots[count], sources[count], origins[count], mirrors[count] = ballot, source, ours[ORIGIN], mirrored
            factors[count], shifts[count], weights[count] = factor, shift, rarities[askers[pair]]
            count += 1
    return Votes(
        ballots[:count],
        weights[:count],
        sources[:count],
        mirrors[:count],
        factors[:count],
        shifts[:count],
        origins[:count],
    )


@jit
def _pair(
    query: Array, along: Array, source: Array, mirrored: bool, factor: complex, shift: complex, pairs: Array
) -> int:
    """Fills `pairs` with the query's landmark at each of the source's, or -1. Gives how many there are."""
    scale, count = abs(factor), 0
    for j in range(len(source)):
        z, pairs[j] = factor * _point(source, j, mirrored) + shift, -1
        if max(abs(z.real), abs(z.imag)) > 0.5 + NEAR:
            continue
        reach, place = min(NEAR * min(scale, 1.0), _APART * scale * source[j, SPACING]), slant(z.real, z.imag)
        i = np.searchsorted(along, place - reach)
        while i < len(query) and along[i] <= place + reach and pairs[j] < 0:
            if max(abs(query[i, X] - z.real), abs(query[i, Y] - z.imag)) < min(reach, _APART * query[i, SPACING]):
                pairs[j], count = i, count + 1
            i += 1
    return count


@jit
def _fitted(query: Array, source: Array, mirrored: bool, pairs: Array, count: int) -> tuple[complex, complex]:
    """By least squares."""
    ours = theirs = product = 0j
    square = 0.0
    for j, i in enumerate(pairs):
        if i >= 0:
            z, w = _point(source, j, mirrored), at(query, i)
            ours, theirs = ours + w / count, theirs + z / count
            product, square = product + w * z.conjugate() / count, square + abs(z) ** 2 / count
    factor = (product - ours * theirs.conjugate()) / (square - abs(theirs) ** 2)
    return factor, ours - factor * theirs


@jit
def grow(
    query: Array, along: Array, source: Array, mirrored: bool, factor: complex, shift: complex, pairs: Array
) -> tuple[int, complex, complex]:
    """A quad places only its surroundings well, so the fit is repeated while it gains landmarks."""
    count, before = _pair(query, along, source, mirrored, factor, shift, pairs), 2
    while count > before * 1.1:
        before, (factor, shift) = count, _fitted(query, source, mirrored, pairs, count)
        if not cmath.isfinite(factor) or factor == 0:
            return 0, 1 + 0j, 0j
        count = _pair(query, along, source, mirrored, factor, shift, pairs)
    return count, factor, shift


@jit
def verify(
    query: Array, along: Array, votes: Votes, chosen: Array, landmarks: Array, starts: Array, places: Array, work: int
) -> Array:
    """How many landmarks coincide under each chosen vote, whose factor and shift are refined in place.

    `places` says where in `starts` each one's source is. It stops once it has placed `work` landmarks.
    """
    counts = np.zeros(len(chosen), np.int64)
    for number, v in enumerate(chosen):
        source = landmarks[starts[places[number]] : starts[places[number] + 1]]
        counts[number], votes.factors[v], votes.shifts[v] = grow(
            query, along, source, votes.mirrored[v], votes.factors[v], votes.shifts[v], np.empty(len(source), np.int64)
        )
        work -= len(source)
        if work < 0:
            break
    return counts
