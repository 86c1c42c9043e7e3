"""`attribute`: pictures go to the published artist model, and come back with their evidence."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from parrotwatch.rows import ArtistModel, AttributeRow, Document, Picture, Unreadable, attribute_error, item_key
from parrotwatch.runtime.digests import digest
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.published import Release, require_whole
from parrotwatch.vision.suffixes import is_picture_file
from parrotwatch.workspace.answers import Answer, Question
from parrotwatch.workspace.documents import Gatherer, Input, in_chunks
from parrotwatch.workspace.files import File
from parrotwatch.workspace.metadata import Metadata
from parrotwatch.workspace.slices import in_slices

if TYPE_CHECKING:
    from parrotwatch.artists.attribution import Attributor
    from parrotwatch.artists.examples import Floats

_NEAREST_SHOWN = 3


@dataclass
class _Pool:
    """What is kept of a group's outputs until all have been seen."""

    first: Picture
    metadata: Metadata  # what they all share
    features: list[Floats] = field(default_factory=list)
    contents: set[str] = field(default_factory=set)

    def add(self, file: File, features: Floats) -> None:
        self.metadata = {name: value for name, value in self.metadata.items() if file.metadata.get(name) == value}
        self.features.append(features)
        self.contents.add(file.content)


class Artists:
    """Holds one release of an artist model, and loads it when first asked."""

    def __init__(self, layout: Layout, release: Release, name: ArtistModel = "default") -> None:
        require_whole(layout, release)
        self.layout, self.release, self.name = layout, release, name
        self._folder = release.folder / ("siamese_model" if name == "siamese" else "artist_model")
        self.ready = (self._folder / "model.json").exists()

    @cached_property
    def model(self) -> Attributor:
        from parrotwatch.artists.attribution import Attributor

        return Attributor(self._folder, self.layout.root)

    def gatherer(self) -> Gatherer:
        return Gatherer(is_picture_file)

    def attribute(
        self, inputs: Iterable[Input], question: Question, pool: bool = False
    ) -> Iterator[Answer[AttributeRow]]:
        """With `pool`, the pictures of each group get one answer between them, after all the others."""
        rate = question.rates.artist_false_alarm_rate
        pools: dict[str, _Pool] = {}
        for given, look in self._looks(inputs):
            document, file = cast(Document, given.file), File(given)
            if isinstance(look, dict):
                yield _answer(look, file, rate)
            elif pool and (group := file.group()):
                if group not in pools:
                    pools[group] = _Pool(_output_picture(document), file.metadata)
                pools[group].add(file, look)
            else:
                answer = _answer(self.model.answer(file.path, [look], question.top, rate), file, rate)
                yield self._finished(answer, question, 1, partial(_output_picture, document))
        for group, outputs in pools.items():
            yield self._pooled(group, outputs, question)

    def _looks(self, inputs: Iterable[Input]) -> Iterator[tuple[Input, Floats | AttributeRow]]:
        for some in (each for chunk in in_chunks(inputs) for each in in_slices(chunk)):
            documents = [each.file for each in some if isinstance(each.file, Document)]
            looks = iter(self.model.look(documents) if documents else ())
            for each in some:
                file = each.file
                yield each, attribute_error(file.path, file.reason) if isinstance(file, Unreadable) else next(looks)

    def _pooled(self, group: str, outputs: _Pool, question: Question) -> Answer[AttributeRow]:
        rate, content = question.rates.artist_false_alarm_rate, digest(sorted(outputs.contents))
        row = self.model.answer(group, outputs.features, question.top, rate)
        answer = Answer(row, item_key(group, content), content, "artists", rate, metadata=outputs.metadata, group=group)
        return self._finished(answer, question, len(outputs.contents), lambda: outputs.first)

    def _finished(
        self, answer: Answer[AttributeRow], question: Question, size: int, output: Callable[[], Picture]
    ) -> Answer[AttributeRow]:
        def evidence() -> list[Picture]:
            ids = [match["id"] for match in answer.row["matches"][:_NEAREST_SHOWN]]
            return [output(), *(Picture("source", id, self.model.thumbnail(id), id) for id in ids)]

        if answer.row["p_value"] is not None:
            answer.calibrated_on = self.model.pools_calibrated_on(size, question.rates.artist_false_alarm_rate)
        if question.illustrates(answer.flagged):
            answer.pictures = evidence()
        elif answer.flagged:
            answer.draw = evidence
        return answer


def _answer(row: AttributeRow, file: File, rate: float) -> Answer[AttributeRow]:
    row["path"] = file.name(file.path)
    key = item_key(row["path"], file.content)
    return Answer(row, key, file.content, "artists", rate, metadata=file.metadata, group=file.group())


def _output_picture(document: Document) -> Picture:
    from parrotwatch.vision.pixels import thumbnail
    from parrotwatch.vision.reader import WORKING_SIDE, read_image

    return Picture("output", "output", thumbnail(read_image(document.data, WORKING_SIDE)))
