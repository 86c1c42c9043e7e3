"""Compute the results, with their metrics and plots."""

import json
import shutil

from parrotwatch.storage.files import read_table, write_table
from parrotwatch.study.plots import draw_plots
from parrotwatch.study.results import evaluate, metrics
from parrotwatch.study.runs import pack_detectors, read_models, read_scores, write_losses

from .stage import Stage


def run(stage: Stage) -> None:
    outputs, params = stage.layout.outputs, stage.params
    tables, plots = stage.output("results/tables"), stage.emptied("results/plots")
    scores, thresholds = read_scores(outputs, params), read_table(outputs / "thresholds" / "thresholds.parquet")
    synthetic = [corpus for corpus in ("sketches", "images", "solids") if stage.synthetic(corpus)]
    results = evaluate(scores, thresholds, read_models(outputs, params), synthetic)
    for name, table in {"scores": scores, "thresholds": thresholds, "results": results}.items():
        write_table(tables / f"{name}.parquet", table)
    if stage.source("sketches"):
        shutil.copyfile(outputs / "variants" / "rejects.parquet", tables / "rejects.parquet")
        shutil.copyfile(outputs / "renders" / "figure1.png", plots / "figure1.png")
    pack_detectors(outputs, params, scores, tables)
    write_losses(outputs, params, plots / "loss.csv")
    draw_plots(scores, plots)
    (stage.output("results") / "metrics.json").write_text(json.dumps(metrics(results), indent=1) + "\n")
