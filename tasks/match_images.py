"""Score the study's images with `match` and the perceptual hash, against its training images alone."""

from parrotwatch.storage.files import write_table
from parrotwatch.storage.segments import segments_in
from parrotwatch.study.folder import Study
from parrotwatch.vision.corpus import read_files

from .index_images import indexer
from .stage import Stage


def run(stage: Stage) -> None:
    folder = stage.output("scores/images/match")
    study, files = Study.load(stage.input("study/images")), read_files(stage.input("images"))
    if study is None or files is None:
        return
    from parrotwatch.image.study.samples import score_study

    embedded, seed = segments_in(stage.input("image_index")), stage.params.vary_images.seed
    write_table(folder / "scores.parquet", score_study(study, files, indexer(stage), embedded, seed))
