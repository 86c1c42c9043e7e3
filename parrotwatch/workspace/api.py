"""`parrotwatch.Workspace`: the command line's verbs, for Python."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from parrotwatch.errors import ParrotwatchError
from parrotwatch.rows import ArtistModel, AttributeRow, CheckRow, CompareRow, Detector, DuplicateRow, StatusRow
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.published import current

if TYPE_CHECKING:
    import pyarrow as pa

    from parrotwatch.settings.params import Params
    from parrotwatch.workspace.answers import Batch, Question, Rows
    from parrotwatch.workspace.attributing import Artists
    from parrotwatch.workspace.audit import Audited
    from parrotwatch.workspace.checking import Checker
    from parrotwatch.workspace.forgetting.forget import Forgot
    from parrotwatch.workspace.reviewing import Decision, Review
    from parrotwatch.workspace.stream import Stream

Names = str | Iterable[str] | None


def _names(given: Iterable[str | Iterable[str]]) -> list[str]:
    return [name for each in given for name in ([each] if isinstance(each, str) else each)]


class Workspace:
    """Keeps its models loaded between calls, and follows params.yaml and newly published results."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.layout = Layout(Path(folder).expanduser().resolve())
        if not self.layout.params.is_file():
            raise ParrotwatchError(f"{self.layout.root} is not a workspace: make one with `parrotwatch init DIR`")
        self._params: tuple[bytes, Params] | None = None
        self._checker: Checker | None = None
        self._artists: dict[ArtistModel, Artists] = {}

    @property
    def params(self) -> Params:
        from parrotwatch.settings.params import load_params

        text = self.layout.params.read_bytes()
        if self._params is None or self._params[0] != text:
            self._params = text, load_params(self.layout.params)
        return self._params[1]

    @property
    def checker(self) -> Checker:
        from parrotwatch.workspace.checking import Checker

        release, study, held = current(self.layout, "index"), current(self.layout, "study"), self._checker
        if held is None or not held.kinds or (held.release, held.study) != (release, study):
            held = self._checker = Checker(self.layout, release, study)
        return held

    @property
    def artists(self) -> Artists:
        return self._artist_model("default")

    def _artist_model(self, name: ArtistModel) -> Artists:
        from parrotwatch.workspace.attributing import Artists

        if name not in get_args(ArtistModel):
            raise ParrotwatchError(f"there is no model {name!r}; choose from {', '.join(get_args(ArtistModel))}")
        release, held = current(self.layout, "study" if name == "siamese" else "artists"), self._artists.get(name)
        if held is None or not held.ready or held.release != release:
            held = self._artists[name] = Artists(self.layout, release, name)
        return held

    def _question(self, detector: Detector, top: int, batch: str | None, evidence: bool) -> Question:
        from parrotwatch.workspace.answers import Question

        if detector not in get_args(Detector):
            raise ParrotwatchError(f"there is no detector {detector!r}; choose from {', '.join(get_args(Detector))}")
        if top < 1:
            raise ParrotwatchError("`top` must be at least 1")
        if batch == "":
            raise ParrotwatchError("a batch needs a name")
        return Question(detector, top, self.params.thresholds, "all" if evidence else "flagged" if batch else "none")

    def check(
        self,
        *sources: object,
        detector: Detector = "match",
        top: int = 3,
        batch: str | None = None,
        evidence: bool = False,
        ids: Iterable[object] | None = None,
    ) -> Batch[CheckRow]:
        """A row per item in these files, folders, archives and objects. `batch` records the rows in the history."""
        return self.checking(*sources, detector=detector, top=top, batch=batch, evidence=evidence, ids=ids).collect()

    def checking(
        self,
        *sources: object,
        detector: Detector = "match",
        top: int = 3,
        batch: str | None = None,
        evidence: bool = False,
        ids: Iterable[object] | None = None,
    ) -> Stream[CheckRow]:
        """`check`, an answer at a time, for batches too large to hold."""
        from parrotwatch.workspace.jobs import check_stream

        return check_stream(self.checker, sources, ids, self._question(detector, top, batch, evidence), batch)

    def attribute(
        self,
        *sources: object,
        top: int = 3,
        batch: str | None = None,
        evidence: bool = False,
        ids: Iterable[object] | None = None,
        model: ArtistModel = "default",
        pool: bool = False,
    ) -> Batch[AttributeRow]:
        """A row per image: the artist whose name was likely in its prompt, or none of them.

        With `pool`, the images of one group get one row between them, whose `path` is the group.
        """
        return self.attributing(
            *sources, top=top, batch=batch, evidence=evidence, ids=ids, model=model, pool=pool
        ).collect()

    def attributing(
        self,
        *sources: object,
        top: int = 3,
        batch: str | None = None,
        evidence: bool = False,
        ids: Iterable[object] | None = None,
        model: ArtistModel = "default",
        pool: bool = False,
    ) -> Stream[AttributeRow]:
        """`attribute`, an answer at a time."""
        from parrotwatch.workspace.jobs import attribute_stream

        question = self._question("match", top, batch, evidence)
        return attribute_stream(self._artist_model(model), sources, ids, question, batch, pool)

    def compare(self, baseline: str, *batches: str | Iterable[str]) -> Rows[CompareRow]:
        """Recorded batches against `baseline`, a recorded batch of held-out real data."""
        from parrotwatch.workspace.comparing import compare

        return compare(self.layout, baseline, _names(batches))

    def duplicates(self, keep: str | Path | None = None) -> Rows[DuplicateRow]:
        """The corpus's clusters of copies and near-copies. The file `keep` gets the ids that remain without them."""
        from parrotwatch.workspace.duplicates import find_duplicates

        return find_duplicates(self.checker, Path(keep) if keep else None)

    def forget(self, *ids: str | Iterable[str], artist: str | None = None) -> Forgot:
        """Takes corpus items, or an artist, out of the index, the history and every cache, for good."""
        from parrotwatch.workspace.forgetting.forget import forget

        self._checker, self._artists = None, {}
        return forget(self.layout, self.params, _names(ids), artist)

    def status(self) -> Rows[StatusRow]:
        """What is indexed, stale and waiting, and what to run next."""
        from parrotwatch.workspace.status import status

        return status(self.layout, self.params)

    def audit(self) -> Audited:
        """Judges what is new in the inbox, and adds it to the history."""
        from parrotwatch.workspace.audit import Auditor

        return Auditor(self.layout, self.params, self.checker, self.artists).run()

    def review(
        self, key: str, decision: Decision, note: str | None = None, *, source: str | None = None
    ) -> list[Review]:
        """Records a decision on each source or artist that the item was flagged for, or on `source` alone."""
        from parrotwatch.workspace.reviewing import review

        return review(self.layout, key, decision, note, source)

    def arrow(self, query: str) -> pa.Table:
        from parrotwatch.storage import database

        return database.query(self.layout, query)

    def sql(self, query: str) -> list[dict[str, Any]]:
        """The rows of one read-only query. `arrow` gives them as a table."""
        return list(self.arrow(query).to_pylist())

    def results_table(self) -> str:
        """The published results beside the paper's, as aligned text."""
        from parrotwatch.study.table import blocks, text

        return text(blocks(self.sql("FROM results"), self.sql("FROM artist_results")))

    def report(
        self,
        path: str | Path = "report.html",
        batch: Names = None,
        since: datetime | None = None,
        *,
        source: Names = None,
        artist: Names = None,
        key: Names = None,
        flagged: bool = False,
        confirmed: bool = False,
    ) -> Path:
        """Of several batches, the first is the baseline. The other limits leave out all about any other item."""
        from parrotwatch.report.selection import STATES, Selection
        from parrotwatch.workspace.reporting import names, report

        states = ("confirmed",) if confirmed else STATES if flagged else ()
        selection = Selection(names(batch), since, names(source), names(artist), names(key), states)
        report(self.layout, lambda: self.checker, Path(path), selection)
        return Path(path)
