"""The routes that judge uploads. They read uploaded bytes only, and record nothing."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, File, Query, Request, UploadFile
from typing_extensions import TypedDict

from parrotwatch.report.cases import Case, as_case, shown
from parrotwatch.rows import ArtistModel, AttributeRow, CheckRow, Detector, Document
from parrotwatch.server.turns import Turns
from parrotwatch.workspace.answers import Question
from parrotwatch.workspace.api import Workspace
from parrotwatch.workspace.routing import Router
from parrotwatch.workspace.stream import Stream

Uploads = Annotated[list[UploadFile], File(description="Outputs or archives; a name's ending gives its format.")]
Top = Annotated[int, Query(ge=1, le=100, description="Matches per row.")]
WithEvidence = Annotated[bool, Query(description="Add pictures, as data URIs.")]
Ask = Callable[[list[Document]], Stream[Any]]
_TOP_ON_CARDS = 3


class Shown(TypedDict):
    role: str
    caption: str
    picture: str


class CheckedRow(CheckRow):
    evidence: NotRequired[list[Shown]]


class AttributedRow(AttributeRow):
    evidence: NotRequired[list[Shown]]


class Checked(TypedDict):
    rows: list[CheckedRow]
    summary: dict[str, Any]


class Attributed(TypedDict):
    rows: list[AttributedRow]
    summary: dict[str, Any]


def _documents(files: list[UploadFile]) -> list[Document]:
    return [Document(file.filename or "upload", file.file.read()) for file in files]


def _cases(workspace: Workspace, files: list[UploadFile]) -> Generator[Case]:
    question = Question("match", _TOP_ON_CARDS, workspace.params.thresholds, "all")
    for job, answer in Router(workspace.checker, workspace.artists, question).uploads(_documents(files)):
        facts = {"key": answer.key, "id": answer.id, "line": answer.line, "metadata": answer.metadata}
        yield as_case(job, answer.row | facts) | {"pictures": shown(answer.pictures)}


def judging_routes(workspace: Workspace) -> APIRouter:
    routes, turns = APIRouter(), Turns()

    async def answer(request: Request, ask: Ask, files: list[UploadFile], evidence: bool) -> Any:
        summary: dict[str, Any] = {}

        def rows() -> Generator[Any]:
            stream = ask(_documents(files))
            for each in stream:
                yield each.row | {"evidence": shown(each.pictures)} if evidence else each.row
            summary.update(stream.summary)

        return {"rows": await turns.run(rows(), request.is_disconnected), "summary": summary}

    @routes.post("/check", response_model=Checked)
    async def check(
        request: Request, files: Uploads, detector: Detector = "match", top: Top = 3, evidence: WithEvidence = False
    ) -> Any:
        """Is each output a copy or an edit of something in the corpus?"""
        ask = partial(workspace.checking, detector=detector, top=top, evidence=evidence)
        return await answer(request, ask, files, evidence)

    @routes.post("/attribute", response_model=Attributed)
    async def attribute(
        request: Request,
        files: Uploads,
        top: Top = 3,
        evidence: WithEvidence = False,
        model: ArtistModel = "default",
        pool: Annotated[bool, Query(description="One row for the images of each prompt.")] = False,
    ) -> Any:
        """Which artist's name was in the prompt of each image?"""
        ask = partial(workspace.attributing, top=top, evidence=evidence, model=model, pool=pool)
        return await answer(request, ask, files, evidence)

    @routes.post("/judge", include_in_schema=False)
    async def judge(request: Request, files: Uploads) -> list[Case]:
        """For the page: each file's answers from whichever jobs can give one. An item's answers share a `key`."""
        return await turns.run(_cases(workspace, files), request.is_disconnected)

    return routes
