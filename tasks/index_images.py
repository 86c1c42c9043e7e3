"""Index the whole image corpus, and calibrate the index."""

from dataclasses import replace
from typing import TYPE_CHECKING

from parrotwatch.storage.published import earlier_index
from parrotwatch.vision.corpus import read_files

from .stage import Stage

if TYPE_CHECKING:
    from parrotwatch.image.build import Indexer


def run(stage: Stage) -> None:
    folder = stage.emptied("image_index")
    if (files := read_files(stage.input("images"))) is None:
        return
    from parrotwatch.image.build import build_index

    earlier, facts = earlier_index(stage.layout, folder.name), {"synthetic": stage.synthetic("images")}
    build_index(stage.input("images"), files, indexer(stage), earlier, facts, folder)


def indexer(stage: Stage) -> Indexer:
    from parrotwatch.image.build import Indexer
    from parrotwatch.vision.backbone import Backbone

    settings = stage.params.index_images
    backbone = Backbone.choose(settings, stage.layout.root, stage.synthetic("images"))
    backbone = replace(backbone, layout_depths=settings.layout_depths)
    return Indexer(stage.manifest("images")[0], backbone, settings, stage.layout, stage.executor)
