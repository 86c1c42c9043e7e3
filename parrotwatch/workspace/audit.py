"""Judging the inbox: each file once per content, and recent ones again when what they are judged by changes."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from parrotwatch.settings.params import Params
from parrotwatch.storage import database, history
from parrotwatch.storage.archives import is_archive, printable
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.locks import exclusive
from parrotwatch.workspace.checker import Checker, Question
from parrotwatch.workspace.documents import Unreadable, is_checkable, is_image, read_file
from parrotwatch.workspace.inbox import Inbox
from parrotwatch.workspace.namer import Namer
from parrotwatch.workspace.records import Entry

BATCH = "inbox"
_TOP = 3
_SURELY_WHOLE_SECONDS = 600  # an unreadable file this old is not given a second chance
_FILES_PER_ENTRY = 500


@dataclass
class Audited:
    files: int = 0
    waiting: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    expected_by_chance: float = 0.0

    @property
    def flagged(self) -> int:
        return sum(self.verdicts[name] for name in ("copy", "edit", "named"))

    def __str__(self) -> str:
        waiting = f" {self.waiting:,} unreadable or changing files wait for the next audit." * bool(self.waiting)
        if not self.files:
            return f"Nothing new to judge in the inbox.{waiting}"
        counts = ", ".join(f"{count:,} {name}" for name, count in self.verdicts.most_common())
        chance = f"{self.flagged:,} flagged or named, up to {self.expected_by_chance:.1f} expected by chance"
        return f"Judged {self.files:,} inbox files: {counts or 'no verdicts'}; {chance}.{waiting}"


class _File(NamedTuple):
    path: str
    content: str


def _recall(layout: Layout) -> tuple[dict[_File, datetime], dict[tuple[_File, str], str]]:
    """When each file was first judged, and what each of its jobs was last judged by."""
    first_seen: dict[_File, datetime] = {}
    states = {}
    for when, path, content, job, state in zip(*history.read(layout, "audited").to_pydict().values(), strict=True):
        first_seen.setdefault(_File(path, content), when)
        states[_File(path, content), job] = state
    return first_seen, states


def _judge(file: _File, jobs: list[str], inbox: Inbox, checker: Checker, namer: Namer, question: Question) -> Entry:
    entry, source = Entry(BATCH), inbox.copy_of(file.content)
    if "check" in jobs:
        # Pictures in a workspace without an image corpus are there to be attributed.
        wanted = "images" in checker.corpora or not namer.ready
        items = read_file(source, file.path, is_checkable)
        checked = checker.check(
            (item for item in items if wanted or isinstance(item, Unreadable) or not is_image(item)), question
        )
        entry.add("check", checked, checker.index.version, question.detector)
    if "attribute" in jobs:
        items = read_file(source, file.path, is_image)
        pictures = [
            item for item in items if (is_archive(file.path) if isinstance(item, Unreadable) else is_image(item))
        ]
        entry.add("attribute", namer.attribute(pictures, question), namer.release.version)
    return entry


def _groups(files: list[_File]) -> Iterator[list[_File]]:
    return (files[start : start + _FILES_PER_ENTRY] for start in range(0, len(files), _FILES_PER_ENTRY))


def audit(layout: Layout, params: Params, checker: Checker, namer: Namer) -> Audited:
    rates, inbox, result = params.thresholds, Inbox(layout, params.audit), Audited()
    current = {}
    if checker.corpora:
        current["check"] = f"{checker.index.version} {rates.false_alarm_rate} {rates.image_false_alarm_rate}"
    if namer.ready:
        current["attribute"] = f"{namer.release.version} {rates.artist_false_alarm_rate}"
    with exclusive(layout.lock("audit"), "another audit"):
        first_seen, states = _recall(layout)
        since = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=min(params.audit.look_back_days, 36500))
        recent = {file for file, when in first_seen.items() if when >= since}
        present = {_File(printable(file.path), file.key): file for file in inbox.settled()}
        due = {
            file: jobs
            for file in sorted(recent | (present.keys() - first_seen.keys()))
            if (jobs := [job for job, state in current.items() if states.get((file, job)) != state])
        }
        doubted, doubts = inbox.doubted(), set()
        for group in _groups(list(due)):
            entry = Entry(BATCH)
            for file in group:
                if not (inbox.keep(present[file]) if file in present else inbox.copy_of(file.content).exists()):
                    result.waiting += file in present
                    continue
                tables = _judge(
                    file, due[file], inbox, checker, namer, Question("match", _TOP, rates, "flagged")
                ).tables
                rows = tables["verdicts"] + tables["attributions"]
                young = file not in first_seen and time.time() - present[file].modified < _SURELY_WHOLE_SECONDS
                if young and file.content not in doubted and any(row["verdict"] == "error" for row in rows):
                    doubts.add(file.content)
                    result.waiting += 1
                    continue
                tables["audited"] = [{**file._asdict(), "job": job, "state": current[job]} for job in due[file]]
                for name, added in tables.items():
                    entry.tables[name] += added
                result.files += 1
                result.verdicts.update(row["verdict"] for row in rows)
                result.expected_by_chance += sum(row["false_alarm_rate"] for row in rows if row["p_value"] is not None)
            history.append(layout, entry.tables)
        inbox.doubt(doubts)
        inbox.keep_only({file.content for file in recent | due.keys()})
    database.refresh(layout)
    return result
