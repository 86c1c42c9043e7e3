"""Measure the classifiers' accuracy and the Siamese network's P(n) on held-out images."""

from parrotwatch.vision.corpus import read_files

from .artist_homes import homes
from .stage import Stage


def run(stage: Stage) -> None:
    tables = stage.emptied("artist_results/tables")
    metrics = tables.parent / "metrics.json"
    if (sets := read_files(stage.input("artist_sets"))) is None:
        metrics.write_text("{}\n")
        return
    from parrotwatch.artists.paper.experiment import Experiment
    from parrotwatch.artists.paper.results import evaluate
    from parrotwatch.runtime.devices import choose_device

    experiment = Experiment(homes(stage), sets, stage.layout.cache / stage.name, stage.stamp)
    device = choose_device(stage.params.train_siamese.device)
    results = evaluate(
        experiment, stage.input("classifiers"), stage.input("siamese"), stage.params.evaluate_artists, device
    )
    results.write(tables, metrics, stage.synthetic("artists"))
