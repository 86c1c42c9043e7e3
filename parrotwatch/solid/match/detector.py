"""The `match` detector: from a solid's candidates to its finding."""

import math
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from parrotwatch.judging.calibration import Calibration
from parrotwatch.judging.items import Basis, Finding, Item
from parrotwatch.rows import Match, make_match
from parrotwatch.runtime.executor import in_threads
from parrotwatch.runtime.threads import one_blas_thread
from parrotwatch.settings.solids import IndexSolids
from parrotwatch.solid.match.commonplace import commonplace
from parrotwatch.solid.match.evidence import Evidence
from parrotwatch.solid.match.gallery import Gallery
from parrotwatch.solid.match.ranker import log_odds
from parrotwatch.solid.match.search import Candidate, Query
from parrotwatch.solid.match.shape import features_of
from parrotwatch.solid.mesh import Mesh
from parrotwatch.solid.read.formats import Solid

# Log-odds.
COPY, NO_MATCH = 100.0, -100.0
CERTAIN = 4.0  # flagged without calibration
NEAR_COPY = 2.5  # one cluster in a corpus, and so left out of each other's calibration
_WEAK = -4.0  # never flagged, however unlike each other a corpus's own solids are
_MANY_LENGTHS, _MANY_LEVELS, _MUCH_SURFACE = 12, 0.4, 0.6  # together, beyond chance
_BACKGROUND, _QUIET, _CROWDING = slice(2, 5), -10.0, 0.5


class Ranked(NamedTuple):
    odds: float
    candidate: Candidate


def _odds(evidence: Evidence) -> float:
    if evidence.identical:
        return COPY - evidence.worst  # of several copies, the closest comes first
    odds, share = log_odds(evidence.features), min(evidence.query_share, evidence.source_share)
    # The ranker was fitted on few parts as detailed as production ones, and undervalues what they have in common.
    if evidence.lengths >= _MANY_LENGTHS and evidence.exact_share >= _MANY_LEVELS and share >= _MUCH_SURFACE:
        return max(odds, CERTAIN + share * math.log(evidence.lengths))
    return odds


def crowding(ranked: Sequence[Ranked]) -> float:
    """What is taken off a score where the 3rd to 5th candidates match well too, as they do for a common form."""
    background = [min(each.odds, NEAR_COPY) for each in ranked[_BACKGROUND]]
    return _CROWDING * max(sum(background) / len(background) - _QUIET, 0) if background else 0.0


class Matcher:
    """`members` has an `id` and a `path` for each solid, and its `shape`: its row in the gallery."""

    def __init__(self, gallery: Gallery, members: pa.Table, settings: IndexSolids, calibration: Calibration) -> None:
        self.gallery, self._settings, self._calibration = gallery, settings, calibration
        firsts = members.take(np.unique(members["shape"].to_numpy(), return_index=True)[1])
        self.ids: list[str] = firsts["id"].to_pylist()
        self._paths: list[str] = firsts["path"].to_pylist()

    def find(self, items: Sequence[Item[Solid]], top: int) -> list[Finding]:
        with one_blas_thread():
            return in_threads(lambda item: self.finding(item.value.mesh, top), items)

    def rank(self, query: Query, left_out: Collection[int] = ()) -> list[Ranked]:
        candidates = islice(query.candidates(self.gallery, self._settings.shortlist, left_out), self._settings.verified)
        ranked = [Ranked(_odds(each.evidence), each) for each in candidates]
        return sorted(ranked, key=lambda each: (-round(each.odds, 4), each.candidate.row))

    def aligned(self, mesh: Mesh, row: int) -> Candidate:
        return Query(features_of(mesh)).against(self.gallery, row)

    def finding(self, mesh: Mesh, top: int) -> Finding:
        query = Query(features_of(mesh))
        if form := commonplace(query.shapes[0]):
            return Finding("commonplace", f"{form}, which is no one's design")
        ranked = self.rank(query)
        if not ranked:
            return Finding("weak", "every corpus solid is commonplace", NO_MATCH)
        penalty, (odds, best) = crowding(ranked), ranked[0]
        matches = [self._match(each, penalty) for each in ranked[: max(top, 1)]]
        basis: Basis = "certain" if odds >= CERTAIN else "calibrated" if odds >= _WEAK else "weak"
        return Finding(
            basis,
            _in_words(best, matches[0]["id"]),
            matches[0]["score"],
            matches,
            self._calibration,
            "copy" if best.evidence.identical else "edit",
            detail=best,
        )

    def _match(self, ranked: Ranked, penalty: float) -> Match:
        (row, shape, alignment, evidence), odds = ranked.candidate, ranked.odds
        to_query = np.linalg.solve(alignment.matrix() @ shape.placement, self.gallery.placement(row))
        score = COPY if evidence.identical else round(odds - penalty, 4)
        shares = round(evidence.source_share, 3), round(evidence.query_share, 3)
        return make_match(self.ids[row], self._paths[row], score, *shares, to_query[:3].tolist())


def _in_words(best: Candidate, id: str) -> str:
    evidence = best.evidence
    if evidence.identical:
        return f"the same shape as {id}, apart from position, scale, rotation, mirroring and meshing"
    within = f", and they are nowhere more than {evidence.worst:.1%} of their size apart" * (evidence.worst < 0.05)
    return (
        f"{evidence.query_share:.0%} of its surface lies on that of {id} and covers {evidence.source_share:.0%} of it; "
        f"{evidence.lengths} of their lengths agree exactly{within}"
    )
