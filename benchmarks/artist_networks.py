"""The attribution paper's networks on real paintings, each subject held out in turn.

python -m benchmarks.artist_networks [--preset NAME] [--five] [--subjects NAME...]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
import pyarrow as pa
import torch

from benchmarks.art import ART, CACHE, print_table, share
from benchmarks.artist_accuracy import SETTINGS, SUBJECTS, Data
from parrotwatch.artists.examples import Examples
from parrotwatch.artists.judge import fit_judge
from parrotwatch.artists.paper.experiment import Experiment
from parrotwatch.artists.paper.resnet import ArtistNet
from parrotwatch.artists.paper.retrieval import first_right, successes
from parrotwatch.artists.paper.sets import deal
from parrotwatch.artists.works import folds, names
from parrotwatch.settings.inputs import Inputs
from parrotwatch.settings.params import preset

# Close contemporaries, three of them Impressionists.
FIVE = ("alfred-sisley", "claude-monet", "paul-cezanne", "pierre-auguste-renoir", "vincent-van-gogh")
RATE = 0.05
RANKS = (1, 3, 5, 10)


class Trial:
    """Collects the answers to each subject's outputs."""

    def __init__(self, params, five):
        self.params, self.data = params, Data()
        chosen = np.isin(self.data.works["artist"].fill_null("").to_pylist(), FIVE) | self.data.negative | (not five)
        self.chosen = chosen & (self.data.original | self.data.known_generator)
        self.works = self.data.works.filter(self.chosen)
        self.artists = names(self.works)
        self.hits, self.found = defaultdict(list), []
        self.confusion = np.zeros((len(self.artists), len(self.artists)), int)

    def hold_out(self, subject):
        train, asked = (rows[self.chosen] for rows in self.data.without_subject(subject))
        negative = self.data.negative[self.chosen]
        test = asked & ~negative
        sets = deal(self.works.filter(train & ~negative), self.params.clean_artists)
        sets = sets.set_column(sets.column_names.index("test"), "test", pa.repeat(False, len(sets)))
        experiment = Experiment({"art": ART}, sets, CACHE / "checkpoints", subject)
        recipe = self.params.train_classifiers

        frozen = ArtistNet.start(recipe.model(False), None, recipe.size, recipe.frozen, self.artists)
        features = experiment.outputs(frozen.without_head(), self.works)
        self.retrieve("Frozen ResNet-18", features, train, test)
        self.attribute("Frozen ResNet-18", features, train, asked)

        net = experiment.classifier("mixed", recipe.model(False), None, recipe)
        truth = np.searchsorted(self.artists, self.works.filter(test)["artist"].to_pylist())
        predicted = experiment.outputs(net, self.works.filter(test)).argmax(1)
        self.hits["Classifier: top-1"].extend(predicted == truth)
        np.add.at(self.confusion, (truth, predicted), 1)

        net = experiment.siamese(net, "mixed", self.params.train_siamese)
        head, features = net.head.cpu(), experiment.outputs(net.without_head(), self.works)
        self.attribute("Siamese", features, train, asked)
        embeddings = head(torch.from_numpy(features)).detach().numpy()
        self.found.append(self.retrieve("Siamese", embeddings, train, test))

    def retrieve(self, name, features, train, test):
        """By the nearest held-out original, as the paper does."""
        examples = Examples.of(self.works, features)
        queries, gallery = examples[test], examples[~examples.generated & ~train]
        ranks, distances = first_right(queries.features, queries.artists, gallery.features, gallery.artists)
        self.hits[f"{name}: P(1)"].extend(ranks == 1)
        return ranks, distances

    def attribute(self, name, features, train, asked):
        """By the metric and its calibration, as `attribute --model siamese` does."""
        examples = Examples.of(self.works, features)
        dealt = np.where(examples[train].negative, folds(self.works.filter(train), SETTINGS.seed), -1)
        judge, _ = fit_judge(examples[train], dealt, len(self.artists), SETTINGS.shrinkage)
        for query, artist in zip(features[asked], examples.artists[asked], strict=True):
            probabilities, p_value = judge.weigh(query[None], judge.levels[0])
            right, named = probabilities.argmax() == artist, p_value <= RATE
            if artist < 0:
                self.hits[f"{name}: false alarms"].append(named)
            else:
                self.hits[f"{name}: top-1 by the metric"].append(right)
                self.hits[f"{name}: named and right"].append(right and named)

    def print(self):
        print_table("Measure", {"Share": {name: share(hits) for name, hits in self.hits.items()}})
        ranks, distances = (np.concatenate(each) for each in zip(*self.found, strict=True))
        limits = (*self.params.evaluate_artists.thresholds, None)
        curves = {
            f"P({n})": {limit: f"{100 * successes(ranks, distances, n, limit) / len(ranks):.1f}" for limit in limits}
            for n in RANKS
        }
        print_table("T", curves)
        columns = zip(self.artists, self.confusion.T, strict=True)
        print_table("True", {name: dict(zip(self.artists, map(str, each), strict=True)) for name, each in columns})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--five", action="store_true", help="five artists, as the paper has, instead of all 24")
    parser.add_argument("--subjects", nargs="+", choices=SUBJECTS, default=SUBJECTS)
    arguments = parser.parse_args()
    trial = Trial(preset(arguments.preset, Inputs()), arguments.five)
    for subject in arguments.subjects:
        start = time.perf_counter()
        trial.hold_out(subject)
        print(f"\nUp to {subject}, which took {time.perf_counter() - start:.0f} s:")
        trial.print()


if __name__ == "__main__":
    main()
