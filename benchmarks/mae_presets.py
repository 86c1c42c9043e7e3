"""A preset's MAE runs on the complex sketches of sg_t16_extract.npy, by the paper's rule and the calibrated one.

python -m benchmarks.mae_presets PRESET [--runs NAME...] [--epochs N] [--sketches N] [--no-edit-model]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.mae_accuracy import flags, real_study
from parrotwatch.mae.job import Job
from parrotwatch.mae.scoring import Scorer
from parrotwatch.mae.training import train
from parrotwatch.settings.inputs import Inputs
from parrotwatch.settings.params import preset

SUBSETS = ("train", "mod1", "mod2", "novel")


def print_rows(setting, study, score, loss):
    mean = loss[study.rows("train")].mean()
    counted = ~study.samples["duplicate"].to_numpy()
    by_mean = {subset: (loss <= mean)[study.rows(subset)][counted[study.rows(subset)]] for subset in SUBSETS}
    for rule, flagged in (("mean", by_mean), ("calibrated", flags(study, score))):
        cells = [f"{100 * flagged[subset].mean():.1f} of {len(flagged[subset])}" for subset in SUBSETS]
        print(f"| {setting} | {rule} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("--runs", nargs="+", help="instead of all")
    parser.add_argument("--epochs", type=int, help="instead of each run's own")
    parser.add_argument("--sketches", type=int, default=300, help="to train on; 0 for the whole training split")
    parser.add_argument("--no-edit-model", action="store_true")
    arguments = parser.parse_args()
    params = preset(arguments.preset, Inputs())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study = real_study(
            folder, 0, params.render, replace(params.select, complex=arguments.sketches or None, simple=0)
        )
        flags(study, np.zeros(len(study.samples)))  # too few to calibrate on are refused before the training
        print(f"| Percent flagged | Rule | {' | '.join(SUBSETS)} |")
        for name in arguments.runs or params.mae:
            config, start = params.mae[name], time.perf_counter()
            config = replace(config, epochs=arguments.epochs, score_epochs=()) if arguments.epochs else config
            config = replace(config, edit_length=0) if arguments.no_edit_model else config
            (model := folder / name).mkdir()
            train(Job(name, config, folder, model, model / "cache", "benchmark"))
            print(f"{name} trained in {time.perf_counter() - start:.0f} s")
            for setting in config.settings(name):
                print_rows(setting, study, *Scorer(model, params.score_mae, setting).score(study.pixels))


if __name__ == "__main__":
    main()
