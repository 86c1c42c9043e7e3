"""The tables, metrics and plots of the attribution paper's experiment."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray

from parrotwatch.artists.paper.experiment import Experiment
from parrotwatch.artists.paper.resnet import ArtistNet
from parrotwatch.artists.paper.retrieval import first_right, successes
from parrotwatch.artists.works import DATASETS, names, numbers, part
from parrotwatch.judging.calibration import wilson
from parrotwatch.settings.artists import EvaluateArtists
from parrotwatch.storage.files import write_table
from parrotwatch.storage.schemas import ARTIST_RESULTS
from parrotwatch.vision.corpus import Row


@dataclass(frozen=True)
class Results:
    artists: list[str]
    confusions: dict[str, NDArray[np.int64]]  # by set; (true, predicted)
    retrieval: list[Row]

    def accuracies(self) -> list[Row]:
        return [
            {"model": "classifier", "dataset": name, "measure": "accuracy"}
            | _share(int(counts.trace()), int(counts.sum()))
            for name, counts in self.confusions.items()
        ]

    def write(self, tables: Path, metrics: Path, synthetic: bool) -> None:
        rows = [row | {"synthetic": synthetic} for row in self.accuracies() + self.retrieval]
        write_table(tables / "artist_results.parquet", pa.Table.from_pylist(rows, ARTIST_RESULTS))
        values = {f"accuracy_{row['dataset']}": row["pct"] for row in self.accuracies()}
        last = max((row["rank"] for row in self.retrieval), default=1)
        for row in (row for row in self.retrieval if row["rank"] in (1, last)):
            within = "any" if row["threshold"] is None else f"{row['threshold']:g}".replace(".", "_")
            values[f"p{row['rank']}_within_{within}"] = row["pct"]
        metrics.write_text(json.dumps({name: round(value, 2) for name, value in values.items()}, indent=1) + "\n")
        note = " (synthetic sample)" * synthetic
        if self.confusions:
            self._plot_confusions(note).savefig(tables / "confusion.png", dpi=100, metadata={"Software": None})
        if self.retrieval:
            self._plot_retrieval(note).savefig(tables / "retrieval.png", dpi=100, metadata={"Software": None})

    def _plot_confusions(self, note: str) -> Figure:
        count = len(self.artists)
        side = min(3.2 + 0.12 * count, 12)
        figure = Figure((side * len(self.confusions) + 1.5, side + 1), layout="constrained")
        figure.suptitle(f"Artist classifiers on held-out images{note}")
        panels = figure.subplots(1, len(self.confusions), squeeze=False, sharey=True)[0]
        labels = [name.replace("$", r"\$") for name in self.artists]
        for axes, (name, counts) in zip(panels, self.confusions.items(), strict=True):
            shares = 100 * counts / counts.sum(1, keepdims=True).clip(1)
            shown = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto")
            axes.set(title=f"{name}: {counts.trace()} of {counts.sum()} right", xlabel="predicted")
            if count <= 60:
                axes.set_xticks(range(count), labels, rotation=90, fontsize=8)
                axes.set_yticks(range(count), labels, fontsize=8)
        panels[0].set_ylabel("true")
        figure.colorbar(shown, ax=panels, label="% of the artist's images", shrink=0.7)
        return figure

    def _plot_retrieval(self, note: str) -> Figure:
        figure = Figure((6.5, 4), layout="constrained")
        axes = figure.subplots()
        for threshold in dict.fromkeys(row["threshold"] for row in self.retrieval):
            curve = np.array([(row["rank"], row["pct"]) for row in self.retrieval if row["threshold"] == threshold])
            style, label = ("k--", "no threshold") if threshold is None else (".-", f"T = {threshold:g}")
            axes.plot(curve[:, 0], curve[:, 1], style, label=label)
        title = f"{self.retrieval[0]['n']} generated queries against held-out originals{note}"
        axes.set(xlabel="n", ylabel="P(n), %", ylim=(-2, 102))
        figure.suptitle(title, fontsize=11)
        figure.legend(loc="outside right center")
        return figure


def evaluate(
    experiment: Experiment, classifiers: Path, siamese: Path, settings: EvaluateArtists, device: torch.device
) -> Results:
    """Covers the networks that exist, and the sets that have held-out images."""
    artists, confusions = names(experiment.sets), {}
    for dataset in DATASETS:
        if (classifiers / dataset).is_dir() and len(works := part(experiment.sets, dataset, test=True)):
            net = ArtistNet.load(classifiers / dataset).to(device)
            places = np.array([artists.index(name) for name in net.shape.artists])
            confusions[dataset] = np.zeros((len(artists), len(artists)), np.int64)
            np.add.at(
                confusions[dataset], (numbers(works, artists), places[experiment.outputs(net, works).argmax(1)]), 1
            )
    if not (siamese / "net.json").exists():
        return Results(artists, confusions, [])
    return Results(artists, confusions, retrieve(experiment, ArtistNet.load(siamese).to(device), settings))


def retrieve(experiment: Experiment, net: ArtistNet, settings: EvaluateArtists) -> list[Row]:
    """P(n) of every held-out generated image against the held-out originals."""
    artists = names(experiment.sets)
    queries, originals = part(experiment.sets, "synthetic", test=True), part(experiment.sets, "original", test=True)
    if not len(queries) or not len(originals):
        return []
    ranks, distances = first_right(
        experiment.outputs(net, queries),
        numbers(queries, artists),
        experiment.outputs(net, originals),
        numbers(originals, artists),
    )
    return [
        {"model": "siamese", "dataset": "mixed", "measure": "P(n)", "threshold": threshold, "rank": n}
        | _share(successes(ranks, distances, n, threshold), len(queries))
        for threshold in (*settings.thresholds, None)
        for n in range(1, settings.ranks + 1)
    ]


def _share(hits: int, n: int) -> Row:
    low, high = wilson(int(hits), int(n))
    return {"n": int(n), "pct": float(100 * hits / n), "low_pct": low, "high_pct": high}
