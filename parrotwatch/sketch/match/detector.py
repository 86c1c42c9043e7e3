"""The `match` detector: traces as findings about queries, and as neighbourhoods of corpus sketches."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import pyarrow as pa

from parrotwatch.judging.calibration import Calibration
from parrotwatch.judging.items import Basis, Finding, Item
from parrotwatch.judging.neighbours import Neighbourhood, Relative
from parrotwatch.runtime.executor import cores, in_threads
from parrotwatch.runtime.jit import Array
from parrotwatch.sketch.items import Query
from parrotwatch.sketch.match.drawing import Drawing
from parrotwatch.sketch.match.entries import Entries
from parrotwatch.sketch.match.hits import Hit, Resemblance
from parrotwatch.sketch.match.kin import neighbourhood
from parrotwatch.sketch.match.search import COPY_SCORE, NO_SCORE
from parrotwatch.sketch.match.sightings import Sighting, in_words, sight
from parrotwatch.sketch.match.strata import calibration_of
from parrotwatch.sketch.match.tracing import Tracer

# In log-odds:
_FAINT = -4.0  # below it nothing is an edit, however little the corpus's own items resemble each other
_UNLIKE = -1.0  # below it a sketch is novel, even if its own stratum cannot be calibrated
_CLOSE = 2.0  # above it `novel` would mislead. Only a corpus full of ungrouped revisions has a threshold this high.
_LISTED = 0.05  # a further source is listed whatever `top` says, up to this p-value
_PER_THREAD = 4  # queries handed out at a time; few, as one large drawing can cost as much as a hundred others


def _on_every_core[Asked, Answer](answer: Callable[[Asked], Answer], asked: Sequence[Asked]) -> list[Answer]:
    """The kernels let go of the GIL."""
    if len(asked) <= _PER_THREAD or cores() == 1:
        return list(map(answer, asked))
    runs = list(batched(asked, _PER_THREAD, strict=False))
    return [each for answers in in_threads(lambda run: list(map(answer, run)), runs) for each in answers]


@dataclass(frozen=True)
class Matcher:
    entries: Entries
    names: pa.Table  # `id` and `path`, per sketch
    calibrations: Mapping[str, Calibration]  # by stratum

    def find(self, items: Sequence[Item[Query]], top: int) -> list[Finding]:
        return self.find_curves([item.value.curves for item in items], top)

    def find_curves(self, sketches: Sequence[Array], top: int) -> list[Finding]:
        return _on_every_core(partial(self._finding, top=top), sketches)

    def neighbourhoods(self, sketches: Sequence[int]) -> list[Neighbourhood]:
        """Of identical sketches only the first is searched for, and the others are its copies."""
        ids, entries = self.names["id"], self.entries
        firsts = [int(entries.members(entries.entry_of[sketch])[0]) for sketch in sketches]
        asked = list(dict.fromkeys(firsts))
        found = dict(zip(asked, _on_every_core(partial(neighbourhood, entries, self.names), asked), strict=True))

        def as_copy(sketch: int, first: Neighbourhood) -> Neighbourhood:
            return replace(
                first, id=ids[sketch].as_py(), chance=None, relatives=[Relative(first.id, COPY_SCORE, "copy")]
            )

        pairs = zip(sketches, firsts, strict=True)
        return [found[first] if sketch == first else as_copy(sketch, found[first]) for sketch, first in pairs]

    def compare(self, curves: Array, sketch: int) -> Sighting:
        """With one corpus sketch, as wholes."""
        drawing, source = Drawing.of(curves), int(self.entries.entry_of[sketch])
        hit = Resemblance(source, NO_SCORE, False, "edit", drawing.whole, source, False)
        return sight(self.entries, self.names, drawing, hit, sketch)

    def _sightings(self, drawing: Drawing, hits: list[Hit], found: int, top: int) -> list[Sighting]:
        """Each of the first `found` sources once, and then identical sketches and other hits, up to `top` in all."""
        members = [self.entries.members(hit.source)[:top].tolist() for hit in hits[: max(found, top)]]
        pairs = [(hit, sketch) for hit, sketches in zip(hits, members, strict=False) for sketch in sketches]
        firsts = {sketches[0] for sketches in members[:found]}
        chosen = sorted(pairs, key=lambda pair: pair[1] not in firsts)[: max(found, top)]
        return [sight(self.entries, self.names, drawing, hit, sketch) for hit, sketch in chosen]

    def _only_stratum_is_small(self, calibration: Calibration | None) -> bool:
        """Then a query that nothing resembles is novel, though its rarity cannot be measured."""
        enough = [each for each in self.calibrations.values() if not each.shortfall(_LISTED)]
        return bool(enough) and calibration not in enough

    def _finding(self, curves: Array, top: int) -> Finding:
        drawing = Drawing.of(curves)
        if not len(drawing.marked):
            return Finding("commonplace", "too simple to be anyone's")
        calibration = calibration_of(drawing, self.calibrations)
        hits, commonplace, _ = Tracer(self.entries, drawing, calibration).trace()
        if (not hits or hits[0].score < _UNLIKE) and self._only_stratum_is_small(calibration):
            calibration = None
        if not hits and not commonplace:
            return Finding("weak", "nothing in the corpus resembles it", NO_SCORE, [], calibration)
        threshold = calibration.threshold(_LISTED) if calibration else None
        found = [hit for hit in hits if hit.is_source(math.inf if threshold is None else max(threshold, _FAINT))]
        found = [] if commonplace else list(dict.fromkeys([hits[0], *found]))
        sightings = self._sightings(drawing, found + [hit for hit in hits if hit not in found], len(found), top)
        matches = [each.match for each in sightings]
        if commonplace:
            return Finding("commonplace", commonplace, matches=matches)
        best = hits[0]
        basis: Basis = "certain" if best.certain else "calibrated" if best.score > _FAINT else "weak"
        return Finding(
            basis,
            in_words(sightings[: len(found)]),
            round(best.score, 3),
            matches,
            calibration,
            sightings[0].relation,
            sightings[0].extent,
            len(found),
            "corpus items are as like each other, so give revisions a group" if best.score > _CLOSE else None,
            sightings[: len(found)],
        )
