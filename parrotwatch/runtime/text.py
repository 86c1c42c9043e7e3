"""Values and rows as text."""

import io
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from parrotwatch.errors import InputError

# A file name must not be able to move the cursor or start a new row.
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
_LONGEST_CAUSE = 400
_WIDEST_PADDING = 64
_MOST_FITTED_ROWS = 2000  # rich takes a millisecond a row


def escaped(text: str) -> str:
    return text.translate(_CONTROLS)


def storable(text: str) -> str:
    """A parser may keep a byte that is not UTF-8 as a lone surrogate, which neither Arrow nor JSON can hold."""
    return text.encode(errors="backslashreplace").decode()


def cause_of(error: Exception) -> str:
    """Why a parser failed on a file, which its message may quote."""
    cause = storable(str(error)[:_LONGEST_CAUSE]) or type(error).__name__
    return cause if isinstance(error, InputError) else f"malformed or truncated: {cause}"


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    if isinstance(value, dict) and value.keys() == {"artist", "probability"}:
        return f"{value['artist']} {value['probability']:.0%}"
    if isinstance(value, dict) and {"id", "path", "score"} <= value.keys():
        return str(value["id"])
    return "" if value is None else str(value)


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]], styles: Mapping[str, str] | None = None) -> str:
    """On a terminal it fits the width, and a cell that `styles` names is coloured. In a pipe, a row is one line."""
    lines = [[escaped(each) for each in row] for row in (header, *rows)]
    if sys.stdout.isatty() and len(lines) <= _MOST_FITTED_ROWS:
        return _fitted(lines, styles or {})
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)


def _fitted(lines: list[list[str]], styles: Mapping[str, str]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in lines[0]:
        table.add_column(Text(name), overflow="fold")
    for line in lines[1:]:
        table.add_row(*(Text(each, styles.get(each, "")) for each in line))  # as Text, a name is never markup
    width = shutil.get_terminal_size().columns
    Console(file=(text := io.StringIO()), width=width, force_terminal=True).print(table)
    return text.getvalue().rstrip("\n")
