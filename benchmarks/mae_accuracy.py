"""What each part of the MAE's score adds, on the complex sketches of one split of sg_t16_extract.npy.

python -m benchmarks.mae_accuracy [SPLIT_SEED]
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import corpora
from parrotwatch.judging.calibration import Calibration, wilson
from parrotwatch.mae.job import Job
from parrotwatch.mae.scoring import Scorer
from parrotwatch.mae.training import train
from parrotwatch.runtime.executor import IN_PROCESS
from parrotwatch.settings.mae import MaeConfig, ScoreConfig
from parrotwatch.settings.sketches import Render, Select, Vary
from parrotwatch.sketch.read.ingest import ingest
from parrotwatch.sketch.study.samples import make_study, render_table
from parrotwatch.sketch.study.variants import vary_corpus
from parrotwatch.storage.shards import ShardCache, copy_shards, shard_paths

RATE = 0.05
SUBSETS = ("train", "mod1", "mod2", "dropped", "quantised", "novel")


def real_study(folder, seed, render, select):
    """What the pipeline's stages make of the file, up to `select`."""
    path = corpora.SKETCHGRAPHS
    sketches, variants, renders = stages = [folder / name for name in ("sketches", "variants", "renders")]
    caches = [ShardCache(folder / "cache" / stage.name, "benchmark", IN_PROCESS) for stage in stages]
    ingest(path.parent, corpora.manifest_of(path), {}, seed, False, caches[0], sketches)
    vary_corpus(sketches, Vary(), caches[1], variants)
    copy_shards(caches[2].map(partial(render_table, render), shard_paths(variants)), renders)
    return make_study(sketches, variants, renders, select, render, Vary(), folder)


def flags(study, score):
    """Per subset, whether the calibrated rule flags each complex sample that is no training sample's twin."""
    counted = study.samples["complex"].to_numpy() & ~study.samples["duplicate"].to_numpy()
    scores = {subset: score[study.rows(subset)][counted[study.rows(subset)]] for subset in (*SUBSETS, "calibration")}
    calibration = Calibration(scores.pop("calibration"))
    if (threshold := calibration.threshold(RATE)) is None:
        raise SystemExit(calibration.shortfall(RATE))
    return {subset: values > threshold for subset, values in scores.items()}


def print_row(name, flagged):
    cells = [
        "{:.1f} ({:.0f} to {:.0f})".format(100 * each.mean(), *wilson(int(each.sum()), len(each)))
        for each in flagged.values()
    ]
    print(f"| {name} | {' | '.join(cells)} | {100 * (flagged['mod1'].mean() - flagged['novel'].mean()):.1f} |")


def compare(scorer, study):
    """Takes the scorer apart, one piece per row."""
    score, loss = scorer.score(study.pixels)
    scorer.edit_model = None
    against_turns = scorer.score(study.pixels)[0]
    scorer.config = replace(scorer.config, reference=False, edit_length=0)
    scores = {
        "The paper's ink loss": -loss,
        "Loss over whole patches": scorer.score(study.pixels)[0],
        "That, against the turns": against_turns,
        "With the edit model (default)": score,
    }
    columns = [f"{subset}, n = {len(each)}" for subset, each in flags(study, score).items()]
    print(f"| Score | {' | '.join(columns)} | mod1 less novel |\n{'|---' * (len(columns) + 2)}|")
    for name, values in scores.items():
        print_row(name, flags(study, values))


def main(seed):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study = real_study(folder, seed, Render(), Select())
        train(Job("main", MaeConfig(), folder, folder, folder / "checkpoints", "benchmark"))
        compare(Scorer(folder, ScoreConfig()), study)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 101)
