"""What goes into `check` and `attribute`, and the rows that come out."""

import hashlib
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

Detector = Literal["match", "mae", "hash"]
Verdict = Literal["copy", "edit", "commonplace", "novel", "unknown", "error"]
ArtistModel = Literal["default", "siamese"]
Attribution = Literal["named", "none", "unknown", "error"]
Relation = Literal["copy", "edit"]
Extent = Literal["whole", "part"]
FLAGS = ("copy", "edit")
HEAD_BYTES = 64  # of a file, by which its format is told


class Document(NamedTuple):
    """A file's name and bytes, wherever they came from: disk, an archive or an upload."""

    path: str
    data: bytes


class Unreadable(NamedTuple):
    path: str
    reason: str
    id: str | None = None
    line: int | None = None
    foreign: bool = False  # it is not in this kind's formats, and another kind may still read it


class Picture(NamedTuple):
    role: Literal["output", "source", "overlay"]
    caption: str
    data: bytes  # PNG or JPEG
    source: str | None = None  # the id of the corpus item that it shows


class Match(TypedDict):
    id: str
    path: str
    score: float
    source_share: float | None  # of the source, that the query covers
    query_share: float | None  # of the query, that the source covers
    # The affine map from the source's coordinates to the query's, as rows: 2 x 3, or 3 x 4 for a solid.
    alignment: list[list[float]] | None


def make_match(
    id: str,
    path: str,
    score: float,
    source_share: float | None = None,
    query_share: float | None = None,
    alignment: list[list[float]] | None = None,
) -> Match:
    return Match(id=id, path=path, score=score, source_share=source_share, query_share=query_share, alignment=alignment)


class Candidate(TypedDict):
    artist: str
    probability: float


class CheckRow(TypedDict):
    id: str
    path: str
    verdict: Verdict
    flagged: bool
    score: float | None
    p_value: float | None
    matches: list[Match]
    reason: str
    key: str
    kind: str | None  # None for a file of no known kind
    extent: Extent


class AttributeRow(TypedDict):
    path: str
    verdict: Attribution
    artist: str | None
    p_value: float | None
    candidates: list[Candidate]
    matches: list[Match]
    reason: str


class CompareRow(TypedDict):
    batch: str
    kind: str
    n: int
    flagged_pct: float | None
    excess_pct: float | None
    excess_low_pct: float | None
    excess_high_pct: float | None
    z: float | None


class DuplicateRow(TypedDict):
    cluster: int
    kind: str
    id: str
    path: str
    relation: Relation
    keep: bool


class StatusRow(TypedDict):
    part: str
    items: int | None
    state: str
    next: str | None  # the command that brings it up to date


def item_key(id: str, content: str) -> str:
    """The same for one id and content, in any batch or run."""
    return hashlib.sha256(f"{content}:{id}".encode(errors="backslashreplace")).hexdigest()[:16]


def error_row(id: str, path: str, reason: str, key: str, kind: str | None) -> CheckRow:
    return CheckRow(
        id=id,
        path=path,
        verdict="error",
        flagged=False,
        score=None,
        p_value=None,
        matches=[],
        reason=reason,
        key=key,
        kind=kind,
        extent="whole",
    )


def attribute_error(path: str, reason: str) -> AttributeRow:
    return AttributeRow(path=path, verdict="error", artist=None, p_value=None, candidates=[], matches=[], reason=reason)


def located(reason: str, line: int | None) -> str:
    return reason if line is None else f"line {line}: {reason}"
