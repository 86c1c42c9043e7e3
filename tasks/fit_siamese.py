"""Calibrate the paper's Siamese network for `attribute --model siamese`."""

from parrotwatch.vision.corpus import read_files

from .artist_homes import homes
from .stage import Stage


def run(stage: Stage) -> None:
    folder, trained = stage.emptied("siamese_model"), stage.input("siamese")
    works, sets = read_files(stage.input("artist_data")), read_files(stage.input("artist_sets"))
    if works is None or sets is None or not (trained / "net.json").exists():
        return
    from parrotwatch.artists.examples import Examples
    from parrotwatch.artists.folder import write_model
    from parrotwatch.artists.paper.experiment import Experiment
    from parrotwatch.artists.paper.resnet import ArtistNet
    from parrotwatch.artists.paper.sets import unseen_folds
    from parrotwatch.runtime.devices import choose_device
    from parrotwatch.vision.pixels import thumbnail

    # The last layer has a dimension per artist, which leaves a stranger nowhere to lie but near one of them.
    net, settings = ArtistNet.load(trained).without_head(), stage.params.fit_artists
    net.save(folder)
    experiment = Experiment(homes(stage), sets, stage.layout.cache / stage.name, stage.stamp)
    features = experiment.outputs(net.to(choose_device(stage.params.train_siamese.device)), works)
    write_model(
        folder,
        works,
        Examples.of(works, features),
        unseen_folds(works, sets, settings.seed),
        (b"" if row["generated"] else thumbnail(experiment.picture(row)) for row in works.to_pylist()),
        settings.shrinkage,
        {"model": "siamese", "synthetic": stage.synthetic("artists"), "backbone": None},
    )
