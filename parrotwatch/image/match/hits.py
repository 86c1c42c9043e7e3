"""How one view of a query compares with one corpus picture, on one scale for layout and detail."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from parrotwatch.image.match.frames import WHOLE, Affine, Box, corners, covered_shares, extent
from parrotwatch.image.match.keypoints import Alignment
from parrotwatch.image.match.layout import agreement_by_cell
from parrotwatch.image.match.overlay import Overlay, looks_identical
from parrotwatch.image.match.pages import print_agreement
from parrotwatch.image.match.templates import find_template
from parrotwatch.image.match.views import View, Viewer

LEAST_SCORE = 0.12  # a match below this is never flagged, however rare
CHANCE_LAYOUT = 0.14  # what the runners-up in a shortlist usually reach
_CHANCE_CONTENT = 0.1  # the same for the content of a template, which is not searched for
_CHANCE_DETAIL = 0.25  # what a search over keypoints can reach
_TRACE_OF_DETAIL = 0.08  # the same without a search
_DETAIL_BESIDE_LAYOUT = 0.2  # its weight there
_SAME_DETAIL, _CERTAIN_DETAIL, _IDENTICAL_DETAIL = 0.5, 0.6, 0.85
_CERTAIN_LAYOUT = 0.45
_WHOLE = 0.6  # of each picture, that the other covers


@dataclass(frozen=True)
class Hit:
    row: int
    query: View
    source: View
    between_views: Affine  # from the query's view to the source's
    layout: float  # agreement in layout, beyond that of the runners-up
    detail: float
    template: str | None = None  # what the two share that was left out of `layout` and `detail`
    is_twin: bool = False  # the files decode to the same pixels

    @property
    def score(self) -> float:
        """From 0, for what chance gives, to 1."""
        by_layout = self.layout + _DETAIL_BESIDE_LAYOUT * self.detail
        return round(min(max(0.0, by_layout, self._by_detail), 1.0), 5)

    @property
    def _by_detail(self) -> float:
        return (self.detail - _CHANCE_DETAIL) / (1 - _CHANCE_DETAIL)

    @property
    def is_certain(self) -> bool:
        return self.detail >= _CERTAIN_DETAIL or self.layout >= _CERTAIN_LAYOUT

    @property
    def is_template(self) -> bool:
        """They share that, and nothing else."""
        return self.template is not None and self.score < LEAST_SCORE

    @property
    def is_redrawn(self) -> bool:
        return self.detail < _SAME_DETAIL and self.layout > self._by_detail / 2

    @cached_property
    def is_identical(self) -> bool:
        close = self.detail >= _IDENTICAL_DETAIL and not self.query.framing.inverted
        return self.is_twin or (close and self.is_whole and looks_identical(self.query.whole, self.source.whole))

    @cached_property
    def affine(self) -> Affine:
        """From the whole query to the whole source."""
        return np.linalg.inv(self.source.from_whole) @ self.between_views @ self.query.from_whole

    @cached_property
    def _shares(self) -> tuple[float, float]:
        """Of the whole query and the whole source. Their surrounds count only where the two lie frame to frame."""
        query, source = self.query, self.source
        wholes = covered_shares(query.whole, source.whole, self.affine)
        if min(wholes) > 0.9:
            return wholes
        of_query, of_source = covered_shares(query.image, source.image, self.between_views)
        return of_query * query.framing.box.area, of_source * source.framing.box.area

    @property
    def query_share(self) -> float:
        return self._shares[0]

    @property
    def source_share(self) -> float:
        return self._shares[1]

    @property
    def is_whole(self) -> bool:
        return min(self.source_share, self.query_share) >= _WHOLE

    @cached_property
    def place(self) -> Box:
        """Around the source's content, in the whole query."""
        to_query = np.linalg.inv(self.between_views @ self.query.from_whole)
        outline = corners(self.source.image, to_query) / extent(self.query.whole)
        return Box(*outline.min(0), *outline.max(0)).common(WHOLE)


def compare(viewer: Viewer, row: int, query: View, source: View, layout: float, tries: list[Alignment]) -> Hit:
    """Under the alignment at which most detail agrees. If none beats chance, the first."""
    overlays = [Overlay.of(query.image, source.image, each.affine) for each in tries]
    agreements = np.array([each.agreement for each in overlays])
    beats_chance = agreements > [_CHANCE_DETAIL if each.points else _TRACE_OF_DETAIL for each in tries]
    best = int(np.argmax(agreements * beats_chance))
    overlay, affine = overlays[best], tries[best].affine
    hit = Hit(row, query, source, affine, layout, overlay.agreement)
    if hit.score < LEAST_SCORE:
        return hit
    if query.is_page or source.is_page:
        words = print_agreement(query.image, source.image, affine)
        return replace(hit, layout=0.0, detail=min(hit.detail, words), template=None if words else "the look of print")
    if template := find_template(overlay):
        content = viewer.trust * float(agreement_by_cell(*viewer.layouts(template.pictures)).mean())
        layout = min(layout, content - _CHANCE_CONTENT)
        return replace(hit, layout=layout, detail=template.detail, template=template.name)
    return hit
