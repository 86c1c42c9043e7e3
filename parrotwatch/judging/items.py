"""What a kind reads from a file, and what a detector says about it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from parrotwatch.rows import Document, Extent, Match, Relation
from parrotwatch.rows import Picture as Picture
from parrotwatch.rows import Unreadable as Unreadable

if TYPE_CHECKING:
    from parrotwatch.judging.calibration import Calibration


# What a finding's verdict rests on:
#   commonplace  the item is no one's, and is never flagged
#   certain      identical, or a coincidence far beyond chance: flagged without calibration
#   calibrated   flagged when its p-value is within the false-alarm rate
#   weak         too little to flag, however rare it is
Basis = Literal["commonplace", "certain", "calibrated", "weak"]


@dataclass(frozen=True)
class Item[Value]:
    """One thing to judge. A file may hold many."""

    id: str
    document: Document
    value: Value
    content: str | None = None  # a digest of this item alone; None where the item is the whole file
    group: str | None = None
    line: int | None = None
    note: str = ""  # what the reader skipped, for the row's `reason`


@dataclass(frozen=True)
class Finding:
    basis: Basis
    evidence: str  # in words, as the start of the row's `reason`
    score: float | None = None  # higher is more like a copy
    matches: list[Match] = field(default_factory=list)  # the likeliest source first
    calibration: Calibration | None = None  # scores of innocent items like this one
    relation: Relation = "edit"  # the verdict, if it is flagged
    extent: Extent = "whole"
    sources: int = 0  # this many of the first matches were all found in it, and are listed whatever `top` says
    doubt: str | None = None  # why `novel` would mislead; unflagged, it is then `unknown`
    detail: object = None  # whatever the index needs to draw its evidence


class ExactHash(NamedTuple):
    """The 6-bit hash behind a summary's Novel and Unique."""

    value: int
    in_corpus: bool
