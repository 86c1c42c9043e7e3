"""The distinct shapes of a corpus, and the search for a query's source among them."""

import math
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from parrotwatch.runtime.jit import Array
from parrotwatch.runtime.nearest import Probed, search
from parrotwatch.sketch.match.copies import signature, superimposed
from parrotwatch.sketch.match.descriptor import describe_poses
from parrotwatch.sketch.match.evidence import WEIGHED, examine
from parrotwatch.sketch.match.marks import levelled
from parrotwatch.sketch.match.outline import same_outline
from parrotwatch.sketch.match.ranker import Ranker
from parrotwatch.sketch.match.segment import Segment
from parrotwatch.sketch.match.simplicity import STOCK, UNRANKED, free_numbers
from parrotwatch.sketch.ragged import Ragged, Stack

COPY_SCORE = 100.0  # above any log-odds
NO_SCORE = -100.0
_MOST_ODDS = 49.0
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 128, 1024  # in a large corpus, many shapes lie nearer than a heavy edit's source
_CURVE_BUDGET = 200_000  # curves verified per query, which bounds the time that a large drawing takes
_REDRAWN = 3  # candidates tested for being the same ink
_PROBES, _FEWEST_PROBES = 48, 8  # lists searched in a segment that is all of the corpus, and in a small share of it
_SIGNED = 32  # shapes of about the query's signature that are laid on it

# A shape of few free numbers is commonplace once this many unrelated corpus items look like it.
_CROWDED_NUMBERS, _CROWD, _LOOK_ALIKE = 4, 8, 0.008


class Found(NamedTuple):
    kind: Literal["copy", "simple", "crowded", "scored"]
    entries: list[int]  # likeliest source first
    scores: list[float]
    numbers: int  # the query's free numbers
    crowd: int = 0
    had_candidates: bool = True  # False where everything was left out


class Examined(NamedTuple):
    view: Array
    entries: Array  # from the cheapest to pair with to the dearest
    costs: Array
    features: Array  # of the first few


class Shapes:
    """Entries are numbered through the segments."""

    def __init__(self, segments: Sequence[Segment], groups: Array, owners: Array, ranker: Ranker) -> None:
        self.marked = Stack([Ragged(each.rows, each.starts) for each in segments])
        self.numbers = np.concatenate([each.numbers for each in segments], dtype=np.int32)  # free, per entry
        self.groups = groups  # a code per entry: the group of its first member, or one of its own
        self.owners = owners  # per entry: how many different known groups hold this very shape
        self.ranker = ranker  # stored with the index, whose calibration holds for it alone
        self._segments = list(zip(segments, self.marked.firsts, strict=False))
        self._vectors = [
            Probed(each.vectors, max(round(_PROBES * math.sqrt(len(each) / len(self.numbers))), _FEWEST_PROBES), first)
            for each, first in self._segments
        ]

    def shape(self, entry: int) -> Array:
        return self.marked.item(entry)

    @property
    def candidates(self) -> int:
        return min(max(len(self.numbers) // 32, _FEWEST_CANDIDATES), _MOST_CANDIDATES)

    def retrieve(self, marked: Array, spare: int, searches: int = 1) -> Array:
        """Entries by descriptor distance, `spare` more than will be verified. Several searches share a budget."""
        affordable = max(_CURVE_BUDGET // len(marked), WEIGHED)
        wanted = min(self.candidates, affordable, max(affordable // searches, _FEWEST_CANDIDATES)) + spare
        poses = describe_poses(marked)
        distances, entries = search(self._vectors, poses[:1], wanted)
        # In the other poses, only what beats the last of those can count.
        others, other_entries = search(self._vectors, poses[1:], wanted, float(distances[0, -1]))
        ranked = np.append(entries, other_entries)[np.argsort(np.append(distances, others), kind="stable")]
        ranked = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
        return np.asarray(ranked[ranked >= 0][:wanted])

    def examine(self, marked: Array, left_out: Collection[int], searches: int = 1) -> Examined:
        candidates = self.retrieve(marked, len(left_out), searches)
        candidates = candidates[self.numbers[candidates] != UNRANKED]
        if left_out:
            candidates = candidates[~np.isin(candidates, list(left_out))][: self.candidates]
        shapes, places = self.marked.gather(candidates)
        order, costs, features = examine(marked, *shapes, places)
        return Examined(marked, candidates[order], costs, features)

    def exact(self, marked: Array) -> list[int]:
        value = signature(marked)
        near = [(off, first + entry) for each, first in self._segments for off, entry in each.signed_like(value)]
        return [entry for _, entry in sorted(near)[:_SIGNED] if len(superimposed(marked, self.shape(entry)))]

    def _best_view(self, marked: Array, left_out: Collection[int], searches: int) -> Examined:
        """The query as drawn or, where that fits better, turned level."""
        views = [self.examine(view, left_out, searches) for view in (marked, levelled(marked)) if len(view)]
        return min(views, key=lambda view: view.costs[0] if len(view.costs) else math.inf)

    def find(self, marked: Array, left_out: Collection[int] = (), searches: int = 1) -> Found:
        numbers = free_numbers(marked)
        exact = [each for each in self.exact(marked) if each not in left_out and self.numbers[each] != UNRANKED]
        if exact:
            # Judged as its twin would be, so that turning a copy cannot change the verdict.
            marked, numbers = self.shape(exact[0]), self.numbers[exact[0]]
        if numbers == STOCK:
            return Found("simple", exact, [COPY_SCORE] * len(exact), numbers)
        view, entries, costs, features = self._best_view(marked, left_out, searches)
        redrawn = [entry for entry in entries[:_REDRAWN].tolist() if same_outline(view, self.shape(entry))]
        copies = list(dict.fromkeys([*exact, *redrawn]))
        if copies and self.numbers[copies[0]] == STOCK:
            return Found("simple", copies, [COPY_SCORE] * len(copies), STOCK)
        odds = np.clip(self.ranker.log_odds(features), -_MOST_ODDS, _MOST_ODDS)
        scores = dict(zip(entries.tolist(), odds.tolist(), strict=False)) | dict.fromkeys(copies, COPY_SCORE)
        ranked = copies + sorted(scores.keys() - set(copies), key=lambda entry: (-scores[entry], entry))
        ranked = [entry for entry in ranked if self.numbers[entry] != STOCK]  # no one's, so no one's to copy
        crowd = self._crowd(entries[costs < _LOOK_ALIKE]) if numbers <= _CROWDED_NUMBERS else 0
        return Found(
            "crowded" if crowd >= _CROWD else "copy" if copies else "scored",
            ranked,
            [scores[entry] for entry in ranked],
            numbers,
            crowd,
            bool((self.numbers[entries] != STOCK).any()),
        )

    def is_commonplace(self, entry: int) -> bool:
        if self.numbers[entry] > _CROWDED_NUMBERS:
            return False
        return self.numbers[entry] == STOCK or self.find(self.shape(entry)).kind in ("simple", "crowded")

    def _crowd(self, entries: Array) -> int:
        """Unrelated holders of these shapes. Copies of one shape count once, unless they are in different documents."""
        return max(len(set(self.groups[entries].tolist())), int(self.owners[entries].max(initial=0)))
