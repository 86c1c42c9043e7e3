"""Writing rows to stdout as a table, JSON Lines or CSV."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.progress import say
from parrotwatch.runtime.text import aligned, cell

if TYPE_CHECKING:
    from parrotwatch.workspace.stream import Stream

FORMATS = ("table", "jsonl", "csv")
_COLOURS = {"copy": "bold red", "edit": "yellow", "named": "yellow", "novel": "green", "error": "magenta"}
_ORDER = {"copy": 0, "edit": 1, "named": 1, "error": 2, "unknown": 3}


def _plain(value: Any) -> Any:
    """JSON has no infinity, dates or decimals."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str) and (value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else value


def write_rows(format: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """JSON Lines and CSV are written as the rows come."""
    if format == "table":
        print(aligned(columns, ([cell(value) for value in row] for row in rows), _COLOURS))
    elif format == "csv":
        csv.writer(sys.stdout).writerows([_csv_cell(_plain(value)) for value in row] for row in chain([columns], rows))
    else:
        for row in rows:
            print(json.dumps(_plain(dict(zip(columns, row, strict=True))), ensure_ascii=False))


def write_dicts(format: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    write_rows(format, columns, ([row[column] for column in columns] for row in rows))


def write_answers(format: str, stream: Stream[Any], brief: Sequence[str], flagged_only: bool = False) -> None:
    """A table shows the `brief` columns, with the flags first and the first match only."""
    from parrotwatch.runtime.meter import Meter

    meter, failures = Meter("Judging", None), []

    def rows() -> Iterator[Any]:
        try:
            for count, answer in enumerate(stream, 1):
                if format == "table" or not sys.stdout.isatty():
                    meter.update(count)
                if answer.flagged or not flagged_only:
                    yield answer.row
        except ParrotwatchError as error:
            if not stream.summary:
                raise
            failures.append(error)  # in recording: the verdicts are still shown
        finally:
            meter.close()

    found = rows()
    first = list(islice(found, 1))  # an empty batch prints no header
    if format == "table":
        shown = [{**row, "matches": row["matches"][:1]} for row in chain(first, found)]
        write_dicts(format, brief, sorted(shown, key=lambda row: _ORDER.get(row["verdict"], len(_ORDER))))
    else:
        write_dicts(format, stream.schema.names, chain(first, found))
    if failures:
        say(stream.summary["text"])
        raise failures[0]
