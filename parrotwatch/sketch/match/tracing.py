"""Traces a drawing to its sources: as a whole shape, by exact coincidence, and part by part."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from parrotwatch.judging.calibration import Calibration
from parrotwatch.sketch.match.coincide.overlaps import overlap
from parrotwatch.sketch.match.drawing import Drawing, Portion
from parrotwatch.sketch.match.entries import Entries
from parrotwatch.sketch.match.hits import Coincidence, Hit, Location, Resemblance
from parrotwatch.sketch.match.search import COPY_SCORE, Found
from parrotwatch.sketch.match.sheet.cutting import NO_ONES
from parrotwatch.sketch.match.simplicity import STOCK, UNRANKED
from parrotwatch.sketch.match.weighing import CERTAIN_SCORE, Side, weigh

# The ranker's log-odds are beyond chance for two shapes of at least: (log-odds, free numbers, curves).
_SURE = ((6.0, 8, 0), (3.0, 10, 18))
_REDRAWN_NUMBERS = 4  # with fewer, one part among many falls within rounding of a corpus shape by chance
_TRIED_CURVES = 4  # a part of as many is one more chance of a match


def discounted(calibration: Calibration | None, score: float, tries: int) -> float:
    """The best score of several tries, as the score that one try reaches as often. So the rate holds per drawing."""
    if tries <= 1 or not calibration:
        return score
    as_high = 1 + len(calibration) - int(np.searchsorted(calibration.scores, score))
    rank = math.ceil((1 - (1 - as_high / (len(calibration) + 1)) ** tries) * (len(calibration) + 1)) - 1
    return min(score, float(calibration.scores[-min(max(rank, 1), len(calibration))]))


class Trace(NamedTuple):
    hits: list[Hit]  # one per source, the likeliest first
    commonplace: str | None = None  # why it is no one's
    had_candidates: bool = True  # False where everything was left out


@dataclass(frozen=True)
class Tracer:
    entries: Entries
    drawing: Drawing
    calibration: Calibration | None = None
    left_out: set[int] = field(default_factory=set)  # drawings

    def trace(self) -> Trace:
        design = self.drawing.design
        found = self._search(design) if len(design.view.marked) else Found("simple", [], [], STOCK)
        hits: list[Hit] = list(self._resemblances(design, found))
        is_stock = found.kind == "simple"
        if not (is_stock and self.drawing.cut.framed) and (copies := self._verbatim()):
            return Trace(_best_of_each(copies + hits))
        if is_stock:
            alone = self.drawing.cut.design.all()
            return Trace(hits, "too simple to be anyone's" + ("" if alone else ", but for frames, lettering or grids"))
        if found.kind == "crowded":
            return Trace(hits, f"{found.crowd} unrelated corpus items look like it")
        hits += self._coincidences()
        hits += self._parts([hit for hit in hits if hit.certain])
        return Trace(_best_of_each(hits), None, found.had_candidates)

    def _search(self, portion: Portion, searches: int = 1) -> Found:
        return self.entries.shapes.find(portion.view.marked, self.entries.with_portions(self.left_out), searches)

    def _verbatim(self) -> list[Hit]:
        """Copies of whole drawings that are otherwise matched only by their designs."""
        whole, shapes = self.drawing.whole, self.entries.shapes
        exact = shapes.exact(whole.view.marked)
        if self.drawing.is_plain:
            exact = [entry for entry in exact if shapes.numbers[entry] == UNRANKED]
        sources = [entry for entry in exact if self.entries.drawing_of(entry) == entry and entry not in self.left_out]
        return [Resemblance(source, COPY_SCORE, True, "copy", whole, source, False) for source in sources]

    def _resemblances(self, portion: Portion, found: Found) -> Iterator[Resemblance]:
        of_part = portion is not self.drawing.design
        for entry, score in zip(found.entries, found.scores, strict=True):
            source, is_copy = self.entries.drawing_of(entry), score == COPY_SCORE
            numbers = min(found.numbers, self.entries.shapes.numbers[entry])
            curves = min(len(portion.view.marked), len(self.entries.shapes.shape(entry)))
            certain = is_copy or any(score >= odds and numbers >= free and curves >= size for odds, free, size in _SURE)
            if is_copy and entry != self.entries.design_entry(source):
                score = COPY_SCORE - 1  # a drawing that is all this shape comes before one that holds it
            yield Resemblance(
                source,
                score,
                certain,
                "copy" if is_copy else "edit",
                portion,
                entry,
                of_part,
            )

    def _coincidences(self) -> Iterator[Hit]:
        drawing, chosen = self.drawing, self.drawing.cut.design
        design, tries = drawing.marked[chosen], int((drawing.part_sizes >= _TRIED_CURVES).sum())
        for source, placements in self.entries.tables.place(drawing.landmarks, self.left_out).items():
            parts = self.entries.parts_in(source)
            theirs = self.entries.shapes.shape(source)[parts != NO_ONES]
            shared = overlap(design, drawing.landmarks, theirs, placements)
            if not shared.numbers:
                continue
            our_side = Side(design, drawing.cut.part[chosen], shared.ours)
            their_side = Side(theirs, parts[parts != NO_ONES], shared.theirs)
            score, certain, is_copy = weigh(shared.numbers, our_side, their_side)
            if (certain or their_side.is_complete) and self.entries.is_commonplace(source):
                continue
            ours = chosen.copy()
            ours[chosen] = shared.ours
            location = Location(shared.matrices, ours, int(shared.ours.sum()), int(shared.theirs.sum()))
            score = score if certain else discounted(self.calibration, score, tries)
            yield Coincidence(source, score, certain, "copy" if is_copy else "edit", location, shared.numbers)

    def _parts(self, certain: list[Hit]) -> list[Hit]:
        """The best match of each part that nothing explains yet."""
        explained = np.zeros(len(self.drawing.marked), np.bool_)
        for hit in certain:
            explained |= hit.location.ours if isinstance(hit, Coincidence) else True
        hits: list[Hit] = []
        for part in self.drawing.parts:
            if explained[part.chosen].mean() > 0.5:
                continue
            found = self._search(part, len(self.drawing.parts))
            if found.kind in ("simple", "crowded") or not found.entries:
                continue
            hit = next(self._resemblances(part, found))
            if hit.relation == "copy" and found.numbers >= _REDRAWN_NUMBERS:
                hits.append(replace(hit, score=CERTAIN_SCORE + 49 * math.sqrt(part.chosen.mean())))
            elif hit.relation != "copy":
                score = (
                    hit.score if hit.certain else discounted(self.calibration, hit.score, len(self.drawing.parts) + 1)
                )
                hits.append(replace(hit, score=score))
        return hits


def _best_of_each(hits: list[Hit]) -> list[Hit]:
    best: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (not hit.certain, -hit.score)):
        best.setdefault(hit.source, hit)
    return list(best.values())
