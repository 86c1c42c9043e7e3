"""The `match` detector: what a picture's hits amount to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from parrotwatch.image.evidence import describe
from parrotwatch.image.match.hits import LEAST_SCORE, Hit
from parrotwatch.image.match.search import Searcher
from parrotwatch.image.match.views import View, framings
from parrotwatch.judging.calibration import Calibration
from parrotwatch.judging.items import Basis, Finding, Item
from parrotwatch.rows import Match, Relation, make_match
from parrotwatch.vision.corpus import FLAT
from parrotwatch.vision.pixels import is_flat


def _find_hits(searcher: Searcher, views: list[View], top: int) -> list[Hit]:
    """A corpus picture with exactly these pixels comes first, with a score of 1."""
    hits = searcher.search(views, top=top)
    if (twin := searcher.gallery.twin(views[0].whole)) is None:
        return hits
    source = searcher.gallery.view(twin)
    between_views = source.from_whole @ np.linalg.inv(views[0].from_whole)
    same = Hit(twin, views[0], source, between_views, layout=0.0, detail=1.0, is_twin=True)
    return [same, *(hit for hit in hits if hit.row != twin)]


def _sources(hits: list[Hit], least: float) -> list[Hit]:
    """The best hit, and each further one that lies elsewhere in the query, as the tiles of a collage do."""
    sources = hits[:1]
    for hit in hits[1:]:
        places = [(hit.place.common(each.place).area, max(hit.place.area, each.place.area)) for each in sources]
        if (hit.is_certain or hit.score > least) and all(common < larger / 2 for common, larger in places):
            sources.append(hit)
    return sources


def _match(hit: Hit, path: str) -> Match:
    alignment = (np.linalg.inv(hit.affine)[:2].round(4) + 0.0).tolist()
    return make_match(path, path, hit.score, round(hit.source_share, 3), round(hit.query_share, 3), alignment)


class MatchDetector:
    def __init__(self, searcher: Searcher, calibration: Calibration) -> None:
        self._searcher, self._calibration = searcher, calibration
        # No p-value vouches for a source after the first.
        self._further_source = max(1.5 * LEAST_SCORE, calibration.threshold(0.01) or 1.0)

    def find(self, items: Sequence[Item[Image.Image]], top: int) -> list[Finding]:
        work = partial(self.find_here, top=top)
        return self._searcher.viewer.backbone.in_batches(work, [item.value for item in items])

    def find_here(self, images: Sequence[Image.Image], top: int) -> list[Finding]:
        """In the caller's thread."""
        wanted = [(image, [] if is_flat(image) else framings(image)) for image in images]
        return [self._finding(views, top) for views in self._searcher.viewer.views(wanted)]

    def _finding(self, views: list[View], top: int) -> Finding:
        if not views:
            return Finding("commonplace", FLAT)
        hits = _find_hits(self._searcher, views, top)
        best, paths = hits[0], self._searcher.gallery.paths
        sources = [best] if best.is_identical else _sources(hits, self._further_source)
        matches = [_match(hit, paths(hit.row)[0]) for hit in sources]
        listed = {match["id"] for match in matches}
        others = [(hit, path) for hit in hits for path in paths(hit.row) if path not in listed]
        matches += [_match(hit, path) for hit, path in others[:top]]
        basis: Basis = "certain" if best.is_certain else "calibrated" if best.score >= LEAST_SCORE else "weak"
        evidence = describe(best, [match["id"] for match in matches[: len(sources)]])
        finding = Finding(basis, evidence, best.score, matches, self._calibration, detail=sources)
        if basis == "weak":
            asides = [
                f", and with {paths(hit.row)[0]} it shares only {hit.template}" for hit in hits if hit.is_template
            ]
            return replace(finding, evidence=evidence + "".join(asides[:1]))
        relation: Relation = "copy" if best.is_identical else "edit"
        return replace(finding, relation=relation, extent="whole" if best.is_whole else "part", sources=len(sources))
