"""`parrotwatch.Workspace`: the command line's verbs, for Python."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from parrotwatch.errors import ParrotwatchError
from parrotwatch.rows import AttributeRow, CheckRow, Detector, Document
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.published import current

if TYPE_CHECKING:
    import pyarrow as pa

    from parrotwatch.settings.params import Params
    from parrotwatch.workspace.answers import Batch
    from parrotwatch.workspace.audit import Audited
    from parrotwatch.workspace.checker import Checker, Evidence, Question
    from parrotwatch.workspace.namer import Namer

Source = str | Path | Document
Sources = Source | Iterable[Source]


def _flat(sources: Iterable[Sources]) -> list[Source]:
    return [each for source in sources for each in ([source] if isinstance(source, Source) else source)]


class Workspace:
    """Keeps its models loaded between calls, and follows params.yaml and newly published results."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.layout = Layout(Path(folder).expanduser().resolve())
        if not self.layout.params.is_file():
            raise ParrotwatchError(f"{self.layout.root} is not a workspace: make one with `parrotwatch init DIR`")
        self._params: tuple[bytes, Params] | None = None
        self._checker: Checker | None = None
        self._namer: Namer | None = None

    @property
    def params(self) -> "Params":
        from parrotwatch.settings.params import load_params

        text = self.layout.params.read_bytes()
        if self._params is None or self._params[0] != text:
            self._params = text, load_params(self.layout.params)
        return self._params[1]

    @property
    def checker(self) -> "Checker":
        from parrotwatch.workspace.checker import Checker

        index, study = current(self.layout, "index"), current(self.layout, "study")
        if not (
            self._checker and self._checker.corpora and (self._checker.index, self._checker.study) == (index, study)
        ):
            self._checker = Checker(self.layout, index, study)
        return self._checker

    @property
    def namer(self) -> "Namer":
        from parrotwatch.workspace.namer import Namer

        release = current(self.layout, "artists")
        if not (self._namer and self._namer.ready and self._namer.release == release):
            self._namer = Namer(self.layout, release)
        return self._namer

    def _question(self, detector: Detector, top: int, batch: str | None, evidence: bool) -> "Question":
        from parrotwatch.workspace.checker import Question

        if detector not in get_args(Detector):
            raise ParrotwatchError(f"there is no detector {detector!r}; choose from {', '.join(get_args(Detector))}")
        if top < 1 or batch == "":
            raise ParrotwatchError("`top` must be at least 1" if top < 1 else "a batch needs a name")
        shown: Evidence = "all" if evidence else "flagged" if batch else "none"
        return Question(detector, top, self.params.thresholds, shown)

    def _record(self, batch: str | None, job: str, rows: "Batch[Any]", version: str, detector: str | None) -> None:
        from parrotwatch.workspace.records import Entry

        entry = Entry(str(batch))
        entry.add(job, rows.answers, version, detector)
        entry.commit(self.layout)

    def check(
        self,
        *sources: Sources,
        detector: Detector = "match",
        top: int = 3,
        batch: str | None = None,
        evidence: bool = False,
    ) -> "Batch[CheckRow]":
        """A row per sketch or image in these files, folders and archives. `batch` records the rows in the history."""
        from parrotwatch.workspace.answers import checked
        from parrotwatch.workspace.documents import gather, is_checkable

        question, checker = self._question(detector, top, batch, evidence), self.checker
        if not checker.corpora and detector != "mae":
            raise ParrotwatchError(
                "no index yet: set inputs.sketches or inputs.images, and run `parrotwatch run index`"
            )
        answers = list(checker.check(gather(_flat(sources), is_checkable), question))
        if not answers:
            raise ParrotwatchError("the batch is empty: it holds no sketches or images")
        rows = checked(answers, checker.is_synthetic(answers))
        if batch:
            self._record(
                batch, "check", rows, (checker.study if detector == "mae" else checker.index).version, detector
            )
        return rows

    def attribute(
        self, *sources: Sources, top: int = 3, batch: str | None = None, evidence: bool = False
    ) -> "Batch[AttributeRow]":
        """A row per image: the artist whose name was likely in its prompt, or none of them."""
        from parrotwatch.workspace.answers import attributed
        from parrotwatch.workspace.documents import gather, is_image

        question, namer = self._question("match", top, batch, evidence), self.namer
        if not namer.ready:
            raise ParrotwatchError("no artists yet: set inputs.artists, and run `parrotwatch run artists`")
        answers = list(namer.attribute(gather(_flat(sources), is_image), question))
        if not answers:
            raise ParrotwatchError("the batch is empty: it holds no images")
        rows = attributed(answers, namer.model.calibrated_on, namer.model.synthetic)
        if batch:
            self._record(batch, "attribute", rows, namer.release.version, None)
        return rows

    def audit(self) -> "Audited":
        """Judges what is new in the inbox, and adds it to the history."""
        from parrotwatch.workspace.audit import audit

        return audit(self.layout, self.params, self.checker, self.namer)

    def arrow(self, query: str) -> "pa.Table":
        from parrotwatch.storage import database

        return database.query(self.layout, query)

    def sql(self, query: str) -> list[dict[str, Any]]:
        """The rows of one read-only query. `arrow` gives them as a table."""
        return list(self.arrow(query).to_pylist())

    def results_table(self) -> str:
        """The published results beside the paper's, as aligned text."""
        from parrotwatch.study.table import blocks, text

        return text(blocks(self.sql("FROM results"), self.sql("FROM artist_results")))

    def report(self, path: str | Path = "report.html", batch: str | None = None, since: datetime | None = None) -> Path:
        from parrotwatch.report.page import write_report

        write_report(self.layout, Path(path), batch, since)
        return Path(path)
