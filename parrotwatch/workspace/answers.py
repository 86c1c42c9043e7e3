"""The answers to a batch, and what they add up to."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from parrotwatch.rows import AttributeRow, Attribution, CheckRow, Verdict

Row = TypeVar("Row", CheckRow, AttributeRow)


class Picture(NamedTuple):
    caption: str
    data: bytes  # PNG or JPEG


@dataclass
class Answer(Generic[Row]):
    row: Row
    content: str
    corpus: str | None
    rate: float | None  # the false-alarm rate that it was judged at
    pictures: list[Picture] = field(default_factory=list)
    six_bit_hash: int | None = None
    in_corpus: bool = False  # by that hash


class Batch(list[Row]):
    """A list of rows, with their `summary`."""

    def __init__(self, answers: list[Answer[Row]], summary: dict[str, Any]) -> None:
        rows: list[Row] = [answer.row for answer in answers]
        list.__init__(self, rows)
        self.answers: list[Answer[Row]] = answers
        self.summary = summary


def _percent(count: int, total: int) -> float | None:
    return round(100 * count / total, 2) if total else None


def _totals(answers: list[Answer[Row]], verdicts: tuple[str, ...], flagging: tuple[str, ...]) -> dict[str, Any]:
    counts = Counter[str](answer.row["verdict"] for answer in answers)
    flagged = sum(counts[verdict] for verdict in flagging)
    calibrated = [answer for answer in answers if answer.row["p_value"] is not None]
    return {
        "n": len(answers),
        "verdicts": {name: {"n": counts[name], "pct": _percent(counts[name], len(answers))} for name in verdicts},
        "flagged": flagged,
        "flagged_pct": _percent(flagged, len(answers) - counts["error"]),
        "calibrated": len(calibrated),
        "expected_by_chance": round(sum(answer.rate or 0 for answer in calibrated), 2),
    }


def checked(answers: list[Answer[CheckRow]], synthetic: bool) -> Batch[CheckRow]:
    """Novel and Unique are as CAD papers report them: not in the corpus, and only once in the batch."""
    hashed = [answer for answer in answers if answer.six_bit_hash is not None]
    repeats = Counter(answer.six_bit_hash for answer in hashed)
    exact = {
        "novel_pct": _percent(sum(not answer.in_corpus for answer in hashed), len(hashed)),
        "unique_pct": _percent(sum(count == 1 for count in repeats.values()), len(hashed)),
    }
    return Batch(answers, _totals(answers, get_args(Verdict), ("copy", "edit")) | exact | {"synthetic": synthetic})


def attributed(answers: list[Answer[AttributeRow]], calibrated_on: str, synthetic: bool) -> Batch[AttributeRow]:
    totals = _totals(answers, get_args(Attribution), ("named",))
    return Batch(answers, totals | {"calibrated_on": calibrated_on, "synthetic": synthetic})


def describe(summary: dict[str, Any]) -> str:
    shares = ", ".join(
        f"{each['n']:,} {name} ({each['pct']:g}%)" for name, each in summary["verdicts"].items() if each["n"]
    )
    verb = "Named" if "calibrated_on" in summary else "Flagged"
    lines = [
        f"{summary['n']:,} answered: {shares}.",
        f"{verb} {summary['flagged']:,}; if all were innocent, up to {summary['expected_by_chance']:g} would be "
        f"expected by chance among the {summary['calibrated']:,} calibrated.",
    ]
    if "calibrated_on" in summary:
        lines.append(f"Calibrated on {summary['calibrated_on']}. Resemblance is evidence about a prompt, not proof.")
    if summary.get("novel_pct") is not None:
        lines.append(f"By exact hash (6 bits): Novel {summary['novel_pct']:g}%, Unique {summary['unique_pct']:g}%.")
    return "\n".join(lines + ["The corpus is the SYNTHETIC built-in sample."] * summary["synthetic"])
