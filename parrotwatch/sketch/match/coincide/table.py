"""A corpus's landmarks and quads as sorted arrays, and the search for the drawings that coincide with a query."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array, jit
from parrotwatch.sketch.match.coincide.landmarks import all_landmarks, places_of
from parrotwatch.sketch.match.coincide.placements import FEWEST, Votes, grow, verify, vote
from parrotwatch.sketch.match.coincide.quads import CODE, asked_quads, stored_quads
from parrotwatch.sketch.match.views import similarity
from parrotwatch.sketch.ragged import Ragged, Stack

# What bounds a query's time, each as a base and so much more per landmark:
_VOTES, _VERIFIED, _SOURCES = (6000, 100), (150, 1), (8, 0.25)
_MOST_VOTES, _MOST_VERIFIED, _MOST_SOURCES = 300_000, 1500, 64
_WORK = 1_000_000  # landmarks placed
_PLACES = 48  # per source
_CODE_BITS, _PER_BUCKET, _HALVINGS = 31, 8, 3


class Placement(NamedTuple):
    matrix: Array  # from the source to the query
    ours: Array  # the query's landmarks that coincide
    share: float  # of the source's landmarks


def _allowance(rule: tuple[float, float], landmarks: int, most: int) -> int:
    return min(int(rule[0] + rule[1] * landmarks), most)


def _elected(votes: Votes, left_out: Collection[int], count: int) -> Array:
    """A vote for each of the best supported placements."""
    _, firsts, ballots = np.unique(votes.ballots, return_index=True, return_inverse=True)
    support = np.bincount(ballots, votes.weights)
    ranked = firsts[np.argsort(-support, kind="stable")]
    if left_out:
        ranked = ranked[~np.isin(votes.sources[ranked], list(left_out))]
    # A repeated feature gives one source countless placements, which must not crowd out the other sources.
    by_source = np.argsort(votes.sources[ranked], kind="stable")
    sources = votes.sources[ranked[by_source]]
    earlier = np.arange(len(ranked)) - np.searchsorted(sources, sources)
    return np.asarray(ranked[np.sort(by_source[earlier < max(count // 4, 8)])][:count])


@jit
def _first_from(quads: Array, low: int, high: int, code: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if quads[middle, CODE] < code:
            low = middle + 1
        else:
            high = middle
    return low


@jit
def _look_up(quads: Array, buckets: Array, asked: Array, lows: Array, highs: Array) -> None:
    """Where the stored quads with each asked one's code begin and end."""
    for i in range(len(asked)):  # in a loop of their own, these reads of memory overlap
        bucket = np.int64(asked[i, CODE]) * (len(buckets) - 1) >> _CODE_BITS
        lows[i], highs[i] = buckets[bucket], buckets[bucket + 1]
    for _ in range(_HALVINGS):  # and so do these
        for i in range(len(asked)):
            low, high = lows[i], highs[i]
            if low < high:
                middle = (low + high) // 2
                lows[i] += (middle + 1 - low) * (quads[middle, CODE] < asked[i, CODE])
                highs[i] -= (high - middle) * (quads[middle, CODE] > asked[i, CODE])
    for i in range(len(asked)):
        code = int(np.int64(asked[i, CODE]))
        lows[i] = _first_from(quads, lows[i], highs[i], code)
        highs[i] = _first_from(quads, lows[i], highs[i], code + 1)


@dataclass(frozen=True)
class Table:
    """Of one segment."""

    landmarks: Array
    landmark_starts: Array  # per entry
    quads: Array  # sorted by code
    buckets: Array  # where each equal share of all codes begins; codes are hashes, and so spread evenly

    @classmethod
    def build(cls, designs: Ragged) -> Table:
        landmarks, starts = all_landmarks(*designs)
        quads = stored_quads(landmarks, starts)
        keys = np.sort(quads[:, CODE].astype(np.int64) << 32 | np.arange(len(quads)))  # faster than a stable argsort
        count = len(quads) // _PER_BUCKET + 1
        sizes = np.bincount((keys >> 32) * count >> _CODE_BITS, minlength=count)
        return cls(landmarks, starts, quads.take(keys & 0xFFFFFFFF, axis=0), np.append(0, np.cumsum(sizes)))


class Tables:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._landmarks = Stack([Ragged(each.landmarks, each.landmark_starts) for each in tables])

    def _votes(self, query: Array) -> Votes:
        asked = asked_quads(query)
        asked = asked[np.argsort(asked[:, CODE], kind="stable")]  # so that the lookups stay in the cache
        lows, highs = np.empty((2, len(self._tables), len(asked)), np.int64)
        for table, low, high in zip(self._tables, lows, highs, strict=True):
            _look_up(table.quads, table.buckets, asked, low, high)
        counts = (highs - lows).sum(0)
        found = np.flatnonzero(counts)
        rarest = found[np.argsort(counts[found], kind="stable")]
        kept = rarest[np.cumsum(counts[rarest]) <= _allowance(_VOTES, len(query), _MOST_VOTES)]
        asked, weights = asked[kept], 1 / np.sqrt(counts[kept])
        votes = [
            vote(query, asked, weights, low[kept], high[kept], each.quads, each.landmarks, each.landmark_starts, first)
            for each, low, high, first in zip(self._tables, lows, highs, self._landmarks.firsts, strict=False)
        ]
        return Votes(*map(np.concatenate, zip(*votes, strict=True)))

    def place(self, query: Array, left_out: Collection[int] = ()) -> dict[int, list[Placement]]:
        """For a query's landmarks: the likeliest sources, each with its placements, the fullest first."""
        votes = self._votes(query)
        along = places_of(query)
        chosen = _elected(votes, left_out, _allowance(_VERIFIED, len(query), _MOST_VERIFIED))
        sources, places = self._landmarks.gather(votes.sources[chosen])
        counts = verify(query, along, votes, chosen, *sources, places, _WORK)
        # A small drawing that is all there comes before a large one with a few landmarks more.
        sizes = sources.starts[places + 1] - sources.starts[places]
        merit = counts * np.sqrt(counts / np.minimum(sizes, len(query)))
        found: dict[int, list[Placement]] = defaultdict(list)
        room = _allowance(_SOURCES, len(query), _MOST_SOURCES)
        for v in chosen[np.argsort(-merit, kind="stable")[: np.sum(counts >= FEWEST)]].tolist():
            source = int(votes.sources[v])
            if (source in found or len(found) < room) and len(found[source]) < _PLACES:
                theirs, mirrored = self._landmarks.item(source), bool(votes.mirrored[v])
                pairs = np.empty(len(theirs), np.int64)
                _, factor, shift = grow(query, along, theirs, mirrored, votes.factors[v], votes.shifts[v], pairs)
                paired = pairs[pairs >= 0]
                matrix = similarity(factor, shift, mirrored)
                found[source].append(Placement(matrix, paired, len(paired) / len(pairs)))
        return found
