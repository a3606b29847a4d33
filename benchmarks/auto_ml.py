"""`auto_ml()` beside AutoGluon: test average precision, log loss and CPU seconds a fit, on one thread.

    python benchmarks/auto_ml.py TABLES --results scores.json --run quick default thorough
    python benchmarks/auto_ml.py TABLES --results scores.json --run autogluon --autogluon-python ag/bin/python

TABLES is a folder of Parquet files, each with the Boolean outcome `y`. Every contender gets the same three stratified
folds of each. A fit's scores are added to the results as it ends, and those that are there are not run again, so
contenders can be run apart or at once. AutoGluon needs a virtual environment of its own:

    pip install "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.*"

Its limit is by the wall clock, so give it a whole core.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EFFORTS = ("quick", "default", "thorough")
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA")
# What the efforts must reach: average precision, log loss, and a share of AutoGluon's time.
GOALS = {"default": (0.479, 0.170, 1 / 4), "thorough": (0.485, None, 1 / 2)}


def cpu_seconds():
    return sum(os.times()[:4])  # with those of child processes


def fit_autogluon(train, folder):
    from autogluon.tabular import TabularPredictor

    predictor = TabularPredictor("y", eval_metric="average_precision", path=folder, verbosity=0)
    start = cpu_seconds()
    predictor.fit(
        train,
        presets="best",
        time_limit=60,
        num_bag_folds=5,
        num_stack_levels=0,
        dynamic_stacking=False,
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return cpu_seconds() - start, lambda test: predictor.predict_proba(test)[True].to_numpy()


def fit_ours(train, effort):
    import tidyimb as ti

    model = ti.auto_ml("classification", effort=effort)
    start = cpu_seconds()
    fit = model.fit("y ~ .", train)
    return cpu_seconds() - start, lambda test: fit.predict(test, "prob").to_series(0).to_numpy()


def score_one_fit(contender, path, fold):
    """Runs in a new process, under the contender's own Python."""
    import pandas as pd
    from sklearn.metrics import average_precision_score, log_loss
    from sklearn.model_selection import StratifiedKFold

    table = pd.read_parquet(path)
    folds = StratifiedKFold(3, shuffle=True, random_state=0).split(table, table["y"])
    train, test = (table.iloc[rows].reset_index(drop=True) for rows in list(folds)[int(fold)])
    with tempfile.TemporaryDirectory() as folder:
        seconds, predict = (
            fit_ours(train, contender) if contender in EFFORTS else fit_autogluon(train, folder)
        )
        probability = predict(test.drop(columns="y"))
    scores = [measure(test["y"], probability) for measure in (average_precision_score, log_loss)]
    print(json.dumps([*map(float, scores), seconds]))


def read_results(path):
    """Each line is a JSON list: the contender, table and fold, then the two scores and the seconds."""
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {tuple(row[:3]): row[3:] for row in rows}


def run(contender, tables, options):
    python = options.autogluon_python if contender == "autogluon" else sys.executable
    threads = {f"{name}_NUM_THREADS": "1" for name in ONE_THREAD} | {"POLARS_MAX_THREADS": "1"}
    for path in tables:
        for fold in range(3):
            if (contender, path.stem, fold) in read_results(options.results):
                continue
            command = [python, __file__, "--one-fit", contender, str(path), str(fold)]
            done = subprocess.run(command, env=os.environ | threads, stdout=subprocess.PIPE, check=True)
            scores = json.loads(done.stdout.splitlines()[-1])
            with options.results.open("a") as file:
                print(json.dumps([contender, path.stem, fold, *scores]), file=file)


def report(results, names):
    """Print the contenders that have every fit, and return the goals that are missed."""
    import numpy as np

    scores = {
        contender: np.array([[results[contender, name, fold] for fold in range(3)] for name in names]).mean(1)
        for contender in (*EFFORTS, "autogluon")
        if all((contender, name, fold) in results for name in names for fold in range(3))
    }
    print(f"| Table | {' | '.join(scores)} |\n|---|{'--:|' * len(scores)}")
    for row, name in enumerate(names):
        print(f"| {name} | {' | '.join(f'{each[row, 0]:.3f}' for each in scores.values())} |")
    means = {contender: each.mean(0) for contender, each in scores.items()}
    print("\n| Method | Average precision | Log loss | CPU seconds |\n|---|--:|--:|--:|")
    for contender, (precision, loss, seconds) in means.items():
        print(f"| {contender} | {precision:.4f} | {loss:.4f} | {seconds:.1f} |")
    peer_seconds = means["autogluon"][2] if "autogluon" in means else 60
    return [
        effort
        for effort, (precision, loss, share) in GOALS.items()
        if effort in means
        and (
            means[effort][0] < precision
            or means[effort][1] > (loss or 1)
            or means[effort][2] > share * peer_seconds
        )
    ]


def main():
    if sys.argv[1:2] == ["--one-fit"]:
        return score_one_fit(*sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--run", nargs="*", default=[], choices=(*EFFORTS, "autogluon"))
    parser.add_argument("--skip", nargs="*", default=[], help="names of tables to leave out")
    parser.add_argument("--autogluon-python", help="the Python of an environment that has AutoGluon")
    options = parser.parse_args()
    if "autogluon" in options.run and not options.autogluon_python:
        parser.error("autogluon needs --autogluon-python")
    tables = [path for path in sorted(options.tables.glob("*.parquet")) if path.stem not in options.skip]
    for contender in options.run:
        run(contender, tables, options)
    missed = report(read_results(options.results), [path.stem for path in tables])
    sys.exit(f"Short of its goal: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
