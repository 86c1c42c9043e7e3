"""`check`: each document goes to the kinds that claim it, and each finding through `decide()`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from parrotwatch.errors import ParrotwatchError
from parrotwatch.judging.decide import decide
from parrotwatch.judging.items import Finding, Item
from parrotwatch.judging.protocols import Detector, Index, Kind
from parrotwatch.kinds import KINDS
from parrotwatch.rows import HEAD_BYTES, CheckRow, Document, Unreadable, error_row, item_key, located
from parrotwatch.runtime.digests import digest
from parrotwatch.runtime.executor import in_threads
from parrotwatch.storage.archives import is_archive
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.published import Release, require_whole
from parrotwatch.workspace.answers import Answer, Question
from parrotwatch.workspace.documents import Gatherer, Input, in_chunks
from parrotwatch.workspace.files import File, Files
from parrotwatch.workspace.slices import in_slices


def claimed_by(path: str, head: bytes) -> list[Kind[Any]]:
    return [kind for kind in KINDS if kind.claims(path, head[:HEAD_BYTES])]


def _error(failure: Unreadable, file: File, kind: Kind[Any] | None = None) -> Answer[CheckRow]:
    id = file.name(failure.id or failure.path)
    reason = located(failure.reason, failure.line)
    key = item_key(id, file.content if failure.line is None else digest(reason))
    row = error_row(id, failure.path, reason, key, kind.name if kind else None)
    return Answer(row, key, file.content, kind.corpus if kind else None, metadata=file.metadata, line=failure.line)


class Checker:
    """Holds one release of the index and of the study, and loads their parts when first asked."""

    def __init__(self, layout: Layout, release: Release, study: Release) -> None:
        require_whole(layout, release)
        self.layout, self.release, self.study = layout, release, study
        self.kinds = [kind for kind in KINDS if (self.folder(kind) / "index.json").exists()]
        self._indexes: dict[str, Index[Any]] = {}
        self._maes: dict[str, Detector[Any]] = {}

    def folder(self, kind: Kind[Any]) -> Path:
        return self.release.folder / f"{kind.name}_index"

    def index(self, kind: Kind[Any]) -> Index[Any]:
        if kind.name not in self._indexes:
            self._indexes[kind.name] = kind.open(self.folder(kind), self.layout)
        return self._indexes[kind.name]

    def require_index(self) -> None:
        if not self.kinds:
            inputs = " or ".join(f"inputs.{kind.corpus}" for kind in KINDS)
            raise ParrotwatchError(f"no index yet: set {inputs}, and run `parrotwatch run index`")

    def gatherer(self) -> Gatherer:
        return Gatherer(lambda path, head: bool(claimed_by(path, head)), self._is_item)

    def check(self, inputs: Iterable[Input], question: Question) -> Iterator[Answer[CheckRow]]:
        for chunk in in_chunks(inputs):
            for kinds, run in groupby(chunk, lambda each: self._answering(each.file, question.detector)):
                if kinds:
                    yield from self._by_kinds(kinds, list(run), question)
                else:
                    yield from map(self._unanswerable, run)

    def _is_item(self, document: Document) -> bool:
        read = (each for kind in self._answering(document, "match") for each in kind.read([document]))
        return any(not (isinstance(each, Unreadable) and each.foreign) for each in read)

    def _mae_folder(self, kind: Kind[Any]) -> Path:
        return self.study.folder / "results" / "tables" / f"mae_{kind.corpus}"

    def _detector(self, kind: Kind[Any], name: str) -> Detector[Any]:
        if name != "mae":
            return self.index(kind).detector(name)
        if kind.name not in self._maes:
            require_whole(self.layout, self.study)
            self._maes[kind.name] = kind.open_mae(self._mae_folder(kind))
        return self._maes[kind.name]

    def _answering(self, file: Document | Unreadable, detector: str) -> list[Kind[Any]]:
        claiming = claimed_by(*file) if isinstance(file, Document) else []
        if detector == "mae":  # where none has one, opening the first says what to do
            return [kind for kind in claiming if self._mae_folder(kind).is_dir()] or claiming[:1]
        return [kind for kind in claiming if kind in self.kinds]

    def _unanswerable(self, given: Input) -> Answer[CheckRow]:
        file = given.file
        if isinstance(file, Unreadable):
            return _error(file, File(given))
        if kinds := claimed_by(*file):
            corpus = kinds[0].corpus
            reason = f"this workspace has no index of {corpus}: set inputs.{corpus} and run `parrotwatch run index`"
            return _error(Unreadable(file.path, reason), File(given), kinds[0])
        reason = "an archive inside an archive" if is_archive(file.path) else "not a format that parrotwatch reads"
        return _error(Unreadable(file.path, reason), File(given))

    def _by_kinds(self, kinds: list[Kind[Any]], inputs: list[Input], question: Question) -> Iterator[Answer[CheckRow]]:
        """That a file is foreign to one kind is an error only if no other kind reads it."""
        documents = [each.file for each in inputs if isinstance(each.file, Document)]
        files = Files(inputs)
        foreign: list[Unreadable] = []
        read_by: dict[str, Kind[Any]] = {}
        for kind in kinds:
            for read in in_slices(kind.read(documents)):
                judged = self._judge(kind, [each for each in read if isinstance(each, Item)], files, question)
                for each in read:
                    if isinstance(each, Item):
                        read_by[each.document.path] = kind
                        yield next(judged)
                    elif each.foreign and len(kinds) > 1:
                        foreign += [each] if kind is kinds[0] or read_by.get(each.path) is kind else []
                    else:
                        read_by[each.path] = kind
                        yield _error(each, files.at(each.path), kind)
        for each in foreign:
            if read_by.get(each.path, kinds[0]) is kinds[0]:
                yield _error(each, files.at(each.path), kinds[0])

    def _judge(
        self, kind: Kind[Any], items: Sequence[Item[Any]], files: Files, question: Question
    ) -> Iterator[Answer[CheckRow]]:
        findings = self._detector(kind, question.detector).find(items, question.top)
        index = self.index(kind) if kind in self.kinds else None
        hashes = index.exact_hashes(items) if index else []
        answers, illustrated = [], []
        for number, (item, finding) in enumerate(zip(items, findings, strict=True)):
            answer = _answer(kind, item, finding, files.of(item.document), question)
            answer.exact_hash = hashes[number] if hashes else None
            answer.fingerprint = str(hashes[number].value) if hashes else item.content or answer.content
            is_illustrated = question.illustrates(answer.flagged)
            if index and (is_illustrated or answer.flagged):
                answer.draw = partial(index.evidence, item, finding)
                illustrated += [answer] if is_illustrated else []
            answers.append(answer)
        in_threads(_draw_now, illustrated)
        yield from answers


def _draw_now(answer: Answer[CheckRow]) -> None:
    if answer.draw:
        answer.pictures, answer.draw = answer.draw(), None


def _answer(kind: Kind[Any], item: Item[Any], finding: Finding, file: File, question: Question) -> Answer[CheckRow]:
    rate, id = kind.rate(question.rates), file.name(item.id)
    decision = decide(finding, rate)
    row = CheckRow(
        id=id,
        path=item.document.path,
        verdict=decision.verdict,
        flagged=decision.flagged,
        score=finding.score,
        p_value=decision.p_value,
        matches=finding.matches[: max(question.top, finding.sources)],
        reason=f"{decision.reason}; {item.note}" if item.note else decision.reason,
        key=item_key(id, item.content or file.content),
        kind=kind.name,
        extent=finding.extent,
    )
    answer = Answer(row, row["key"], file.content, kind.corpus, metadata=file.metadata, line=item.line)
    answer.sources = max(finding.sources, 1) if decision.flagged and finding.matches else 0
    answer.group = file.group(item.group)
    if question.detector != "hash" or finding.calibration is not None:  # an exact hash holds no rate
        answer.rate = rate
    if finding.calibration is not None and decision.p_value is not None:
        answer.calibrated_on = len(finding.calibration)
    return answer
