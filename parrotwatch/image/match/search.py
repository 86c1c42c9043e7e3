"""From a picture to its hits: retrieve by layout, embedding and keypoints, then compare the likeliest in full."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parrotwatch.image.match.frames import frame_to_frame
from parrotwatch.image.match.gallery import Gallery, Rows
from parrotwatch.image.match.hits import CHANCE_LAYOUT, Hit, compare
from parrotwatch.image.match.keypoints import Alignment, align
from parrotwatch.image.match.layout import Placement, place
from parrotwatch.image.match.overlay import Overlay
from parrotwatch.image.match.sliding import slide
from parrotwatch.image.match.views import View, Viewer, framings
from parrotwatch.vision.backbone import Backbone

NO_ROWS: Rows = np.zeros(0, np.intp)

_RUNNERS_UP = slice(2, 10)
_ALIGNED = 2  # of the nearest by layout, by embedding and by votes, each, are aligned by keypoints
_COMPARED = 3  # at most, for their layout; and as many again for their keypoints
_FEWEST_POINTS, _COARSE_POINTS = 5, 64
_SURE_POINTS = 8
_CLEAR_LEAD = 1.7  # times the next picture's votes
_FEW_VIEWS = 3
_PROMISING = 0.07  # a layout that, with some detail, may yet be flagged
_COST_OF_PANELS = 0.02  # off a panel's layout, each time that the number of views doubles


@dataclass(frozen=True)
class Searcher:
    gallery: Gallery
    viewer: Viewer
    shortlist: int

    @classmethod
    def open(cls, folder: Path, backbone: Backbone, shortlist: int) -> Searcher:
        gallery = Gallery(folder)
        return cls(gallery, Viewer(backbone, gallery.projection), shortlist)

    def own_views(self, row: int) -> list[View]:
        """A corpus picture's views as a query. The one that the gallery holds is not computed again."""
        stored = self.gallery.view(row)
        return [stored, *self.viewer.views([(stored.whole, framings(stored.whole)[1:])])[0]]

    def search(self, views: Sequence[View], without: Rows = NO_ROWS, top: int = 1) -> list[Hit]:
        """One hit per corpus picture, the best first; at least `top` where the corpus has that many."""
        hits = self._search_view(views[0], without, top, 1)
        shared = {hit.row for hit in hits if hit.is_template}
        for view in views[1:]:
            found = self._search_view(view, without, 0, len(views))
            # A panel of a template that both pictures have, such as a window's toolbar, is still the template.
            hits += [hit for hit in found if hit.row not in shared or view.framing.inverted]
        best: dict[int, Hit] = {}
        # The source of all of it comes before a corpus picture that is a detail of that source.
        for hit in sorted(hits, key=lambda hit: (not (hit.is_certain and hit.is_whole), -hit.score)):
            best.setdefault(hit.row, hit)
        return list(best.values())

    def _search_view(self, view: View, without: Rows, top: int, among: int) -> list[Hit]:
        """`among` is how many views share the query's one chance of a false alarm."""
        placed = self._place(view, without, top)
        promising = [row for row, each in placed.items() if each.agreement >= _PROMISING][: max(top, _COMPARED)]
        # Many panels are a grid, whose tiles' layouts tell enough; or they are only shelves and doors.
        aligned = self._align(view, list(placed)[:_ALIGNED], without) if promising or among <= _FEW_VIEWS else {}
        layouts = {row: each.agreement - _COST_OF_PANELS * math.log2(among) for row, each in placed.items()}
        hits = []
        for row in dict.fromkeys([*promising, *aligned, *list(placed)[:top]]):
            source = self.gallery.view(row)
            guesses = placed[row].guesses() if row in placed else []
            maps = [frame_to_frame(view.image, source.image, shares) for shares in guesses]
            tries = [Alignment(0, each) for each in maps if row in promising]
            tries += [aligned[row]] if row in aligned else []
            if tries:
                hits.append(compare(self.viewer, row, view, source, layouts[row] if row in promising else 0.0, tries))
            else:  # it only fills the list of matches
                hits.append(Hit(row, view, source, maps[0], min(layouts[row], _PROMISING), 0.0))
        return hits

    def _place(self, view: View, without: Rows, top: int) -> dict[int, Placement]:
        """The shortlist, the best first. Each agreement is less that of the runners-up, which shows how easily this
        query agrees with anything. Lookalikes come along with the best, and are no runners-up."""
        poses = self.gallery.poses(view)
        candidates = self.gallery.nearest_layouts(poses, max(self.shortlist, top), without)
        if not candidates:
            return {}
        lookalikes = [candidates[0]._replace(row=row) for row in candidates[0].lookalikes[: max(top, _COMPARED)]]
        rows, mirrored, _ = map(list, zip(*candidates, *lookalikes, strict=True))
        placements = place(poses[np.array(mirrored, np.intp)], self.gallery.layouts(rows), np.array(mirrored))
        placements = [each._replace(agreement=self.viewer.trust * each.agreement) for each in placements]
        ranked = sorted((each.agreement for each in placements[: len(candidates)]), reverse=True)
        background = float(np.mean((ranked + [CHANCE_LAYOUT] * _RUNNERS_UP.stop)[_RUNNERS_UP]))
        ordered = sorted(zip(rows, placements, strict=True), key=lambda each: -each[1].agreement)
        return {row: each._replace(agreement=each.agreement - background) for row, each in ordered}

    def _align(self, view: View, rows: list[int], without: Rows) -> dict[int, Alignment]:
        """Those of the candidates on which enough keypoints agree, the most first."""
        votes = self.gallery.votes.leaders(view.keypoints, _ALIGNED, without)
        voted, found = list(votes), {}
        for row in dict.fromkeys([*rows, *voted, *self.gallery.nearest_embeddings(view, _ALIGNED, without)]):
            source, fewest = self.gallery.keypoints(row), _FEWEST_POINTS - (row in voted[:1])
            tries = [align(view.keypoints, source)]
            if row in voted[:1]:  # a small crop's other keypoints are finer than any of its source's
                tries.append(align(view.keypoints.largest(_COARSE_POINTS), source))
            if aligned := [each for each in tries if each and each.points >= fewest]:
                found[row] = max(aligned, key=lambda each: each.points)
        leads = len(voted) > 1 and votes[voted[0]] > _CLEAR_LEAD * max(votes[voted[1]], 0.9)
        if leads and (voted[0] not in found or found[voted[0]].points < _SURE_POINTS):
            found[voted[0]] = self._slid(view, voted[0], found.get(voted[0]))
        return dict(sorted(found.items(), key=lambda each: -each[1].points)[:_COMPARED])

    def _slid(self, view: View, row: int, by_keypoints: Alignment | None) -> Alignment:
        source = self.gallery.view(row).image
        tries = [Alignment(_SURE_POINTS, slide(view.image, source)), *filter(None, [by_keypoints])]
        return max(tries, key=lambda each: Overlay.of(view.image, source, each.affine).agreement)
