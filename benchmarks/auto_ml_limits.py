"""`auto_ml()` at its limits: on noise, with 20 events, and on a million rows.

    python benchmarks/auto_ml_limits.py noise
    python benchmarks/auto_ml_limits.py few --tables FOLDER    # written by auto_ml_tables.py
    python benchmarks/auto_ml_limits.py large

Each fails if it misses its goal. The noise and the million rows are simulated.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

import tidyimb as ti

NOISE_RUNS, EVENTS, OTHERS, MINUTES = 20, 20, 380, 15


def scores(fit, test):
    found = fit.predict(test, "prob")[".pred_True"]
    return [measure(test["y"], found) for measure in (average_precision_score, roc_auc_score, log_loss)]


def noise(_options):
    """The ROC AUC that the fit itself reports must average 0.45 to 0.55."""
    reported = []
    for seed in range(NOISE_RUNS):
        rng = np.random.default_rng(seed)
        table = pl.DataFrame(rng.normal(size=(600, 10))).with_columns(
            level=rng.integers(60, size=600).astype(str), y=np.arange(600) < 45
        )
        reported.append(ti.auto_ml().fit("y ~ .", table).glance()["roc_auc"].item())
    print(f"Reported ROC AUC: mean {np.mean(reported):.3f}, from {min(reported):.3f} to {max(reported):.3f}")
    return 0.45 <= np.mean(reported) <= 0.55


def tuned_ridge(train):
    recipe = ti.recipe("y ~ .").step_impute_median().step_novel().step_unknown().step_dummy().step_zv()
    workflow = ti.workflow(recipe, ti.logistic_reg(engine="glmnet", penalty=ti.tune(), mixture=0))
    grid = pl.DataFrame({"penalty": np.logspace(-4, 1, 11)})
    results = workflow.tune_grid(
        ti.vfold_cv(train, v=5, strata="y", seed=1), grid=grid, metrics=ti.mn_log_loss
    )
    return workflow.finalize_workflow(results.select_best()).fit(train)


def few(options):
    """With 20 events, its mean scores must be no worse than those of a tuned ridge logistic regression."""
    found = []
    for path in sorted(options.tables.glob("*.parquet")):
        table = pl.read_parquet(path).sample(fraction=1, shuffle=True, seed=0)
        is_training = pl.int_range(pl.len()).over("y") < pl.when("y").then(EVENTS).otherwise(OTHERS)
        train, test = table.filter(is_training), table.filter(~is_training)
        if test["y"].sum() >= 100 and not test["y"].all():
            found.append(
                [scores(fit, test) for fit in (ti.auto_ml().fit("y ~ .", train), tuned_ridge(train))]
            )
    (ours, ridge), wins = np.mean(found, axis=0), sum(a[0] >= b[0] for a, b in found)
    print("| Method | Average precision | ROC AUC | Log loss |\n|---|--:|--:|--:|")
    for name, means in (("auto_ml()", ours), ("Ridge", ridge)):
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |")
    print(f"Its average precision is at least the ridge's on {wins} of {len(found)} tables.")
    return ours[0] >= ridge[0] and ours[1] >= ridge[1] and ours[2] <= ridge[2]


def simulated(rows, seed):
    """30 predictors, of which 8 matter and 2 are nominal, with about 2% events. Also gives the true log-odds."""
    rng = np.random.default_rng(seed)
    x, (shop, region) = rng.normal(size=(rows, 28)), rng.integers([[500], [8]], size=(2, rows))
    risk = -6.3 + x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + np.abs(x[:, 4]) * (x[:, 5] > 0)
    risk += np.sin(shop) + 0.1 * region
    table = pl.DataFrame(x).with_columns(shop=shop.astype(str), region=region.astype(str))
    return table.with_columns(y=rng.logistic(size=rows) < risk), risk


def large(options):
    """1,000,000 rows of 30 predictors must take under 15 minutes, even if they get only one core."""
    (train, _), (test, risk) = simulated(options.rows, 0), simulated(100_000, 1)
    start, clock = time.process_time(), time.perf_counter()
    fit = ti.auto_ml().fit("y ~ .", train)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{fit}\n{fit.tidy()}")
    print(f"{seconds:.0f} CPU seconds, {time.perf_counter() - clock:.0f} by the clock, and {peak:.1f} GB.")
    booster = ti.boost_tree(engine="lightgbm").fit("y ~ .", train)
    print(
        f"Test average precision: {scores(fit, test)[0]:.3f}. LightGBM's defaults give {scores(booster, test)[0]:.3f}, "
        f"and the true risk {average_precision_score(test['y'], risk):.3f}."
    )
    return seconds < 60 * MINUTES


def main():
    checks = {check.__name__: check for check in (noise, few, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.check == "few" and options.tables is None:
        parser.error("few needs --tables")
    sys.exit(0 if checks[options.check](options) else "It misses its goal.")


if __name__ == "__main__":
    main()
