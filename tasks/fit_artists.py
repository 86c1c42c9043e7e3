"""Fit and calibrate the metric that `attribute` uses."""

from parrotwatch.artists.works import folds
from parrotwatch.runtime.progress import say
from parrotwatch.storage.sharing import copy_listing
from parrotwatch.vision.backbone import Backbone
from parrotwatch.vision.corpus import read_files

from .artist_homes import homes
from .stage import Stage


def run(stage: Stage) -> None:
    folder = stage.emptied("artist_model")
    if (works := read_files(stage.input("artist_data"))) is None:
        return
    from parrotwatch.artists.features import Embedded
    from parrotwatch.artists.folder import write_model
    from parrotwatch.artists.traces import summary

    settings, synthetic = stage.params.fit_artists, stage.synthetic("artists")
    backbone = Backbone.choose(settings, stage.layout.root, synthetic)
    embedded = Embedded.compute(works, homes(stage), backbone, stage.layout.cache, stage.executor)
    traces = write_model(
        folder,
        embedded.works,
        embedded.examples(),
        folds(embedded.works, settings.seed),
        embedded.column("thumbnail"),
        settings.shrinkage,
        {"model": "default", "synthetic": synthetic, "backbone": backbone.to_json()},
    )
    say(summary(traces))
    copy_listing(stage.input("artist_data"), folder)
