"""Judging the inbox: each file once per content, and recent ones again when what they are judged by changes."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import batched

from parrotwatch.settings.params import Params
from parrotwatch.storage import database, history
from parrotwatch.storage.files import read_table
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.locks import exclusive
from parrotwatch.workspace.alerts import Flag, deliver, in_lines, raise_alert
from parrotwatch.workspace.answers import Question
from parrotwatch.workspace.attributing import Artists
from parrotwatch.workspace.backlog import Backlog, InboxFile
from parrotwatch.workspace.checking import Checker
from parrotwatch.workspace.documents import Gatherer, Input
from parrotwatch.workspace.inbox import Inbox
from parrotwatch.workspace.judged import Judged
from parrotwatch.workspace.metadata import Companions
from parrotwatch.workspace.records import Job, Recording
from parrotwatch.workspace.routing import Routed, Router

BATCH = "inbox"
_TOP = 3
_FILES_PER_ENTRY = 500


@dataclass
class Audited:
    files: int = 0
    waiting: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)  # those that are new or have changed
    expected_by_chance: float = 0.0
    flags: list[Flag] = field(default_factory=list)  # those that no earlier audit has reported
    undelivered: int = 0  # alerts

    @property
    def flagged(self) -> int:
        return len(self.flags)

    def __str__(self) -> str:
        lines = ["Nothing new to judge in the inbox."]
        if self.files:
            counts = ", ".join(f"{count:,} {name}" for name, count in self.verdicts.most_common()) or "no new verdicts"
            lines = [f"Judged {self.files:,} inbox files: {counts}; {self.flagged:,} newly flagged or named."]
        lines += in_lines(self.flags)
        if self.waiting:
            lines.append(f"{self.waiting:,} unreadable or changing files wait for the next audit.")
        if self.undelivered:
            lines.append(f"{self.undelivered:,} alerts could not be delivered, and wait for the next audit.")
        return "\n".join(lines)


class Auditor:
    def __init__(self, layout: Layout, params: Params, checker: Checker, artists: Artists) -> None:
        self.layout, self.checker, self.artists = layout, checker, artists
        self.inbox, self.result = Inbox(layout, params.audit), Audited()
        self.urls = params.audit.urls
        self.question = Question("match", _TOP, params.thresholds, "none")
        self.look_back = timedelta(days=min(params.audit.look_back_days, 36500))
        self.recordings: dict[Job, Recording] = {}
        self.states: dict[Job, str] = {}  # what each job is judged by
        if checker.kinds:
            self.recordings["check"] = Recording(BATCH, "check", checker.release.version, self.question.detector)
            rates = [str(kind.rate(params.thresholds)) for kind in checker.kinds]
            self.states["check"] = " ".join([checker.release.version, *rates])
        if artists.ready:
            self.recordings["attribute"] = Recording(BATCH, "attribute", artists.release.version)
            self.states["attribute"] = f"{artists.release.version} {params.thresholds.artist_false_alarm_rate}"

    def run(self) -> Audited:
        with exclusive(self.layout.lock("audit"), "another audit"):
            self._audit()
            self.result.undelivered = deliver(self.layout, self.urls)
        database.refresh(self.layout)
        return self.result

    def _audit(self) -> None:
        backlog = Backlog(self.layout, self.inbox, self.states, self.look_back)
        outputs, self.result.waiting = backlog.take()
        names = [file.path for file in backlog.present] if outputs else []
        companions = self.checker.gatherer().companions(self.inbox.folder, names)
        doubted, doubts = self.inbox.doubted(), set[str]()
        for recorded_together in batched(outputs, _FILES_PER_ENTRY, strict=False):
            with history.Entry(self.layout) as entry:
                for files, jobs in recorded_together:
                    judged = [file for file in files if not companions.holds(file.path)]
                    answers = list(self._judge(judged, jobs, companions))
                    young = {file.content for file in files if backlog.is_young(file)} - doubted
                    if young and any(answer.row["verdict"] == "error" for _, answer in answers):
                        doubts |= young
                        self.result.waiting += len(files)
                        continue
                    self._record(entry, answers)
                    self.result.files += len(judged)
                    for job in jobs:
                        entry.add(
                            "audited", [file._asdict() | {"job": job, "state": self.states[job]} for file in files]
                        )
                entry.commit()
        self.inbox.doubt(doubts)
        self.inbox.keep_only(backlog.contents)

    def _judge(self, files: list[InboxFile], jobs: list[Job], companions: Companions) -> Iterator[Routed]:
        def inputs(gatherer: Gatherer) -> Iterator[Input]:
            for path, content in files:
                yield from gatherer.read(self.inbox.copy_of(content), path, companions.about(path))

        return Router(self.checker, self.artists, self.question).route(jobs, inputs)

    @cached_property
    def _judged(self) -> Judged:
        return Judged(self.layout, BATCH)

    @cached_property
    def _corpus_ids(self) -> set[str]:
        listings = [read_table(self.checker.folder(kind) / "samples.parquet", ["id"]) for kind in self.checker.kinds]
        return {id for listing in listings for id in listing["id"].to_pylist()}

    def _holds(self, job: Job) -> Callable[[str], bool]:
        return lambda source: source in (self._corpus_ids if job == "check" else self.artists.model.artists)

    def _record(self, entry: history.Entry, answers: list[Routed]) -> None:
        news = [(job, answer) for job, answer in answers if self._judged.is_news(job, answer, self._holds(job))]
        for job, answer in news:
            answer.pictures = answer.draw() if answer.draw else []
            self.recordings[job].add(entry, answer)
            self.result.verdicts[answer.row["verdict"]] += 1
            if answer.row["p_value"] is not None:
                self.result.expected_by_chance += answer.rate or 0
            if self._judged.note(job, answer):
                flag = Flag(answer.key, answer.id, answer.row["path"], answer.row["verdict"], str(answer.source))
                self.result.flags.append(flag)
                if self.urls:
                    raise_alert(entry, job, answer.key)
