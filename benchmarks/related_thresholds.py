"""Whether the precision and recall that a fit reports for its threshold hold for new patients, or in the next period.

    python benchmarks/related_thresholds.py [--runs 200]

All data are simulated. Each run fits a workflow twice: told how its rows are related, and not told. The table gives
the mean of the reported figure less the one on new rows. The script fails if a told fit's is beyond the limit.
"""

import argparse
import sys
import warnings
from functools import partial

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import expit

import tidyimb as ti

LIMIT = 0.05
COLUMNS = 6


def patients(random, count, varies):
    """Visits of one patient resemble each other. Their outcome is the patient's, or else varies with each visit."""
    who = np.repeat(np.arange(count), random.integers(1, 13, count))
    x = random.normal(size=(count, COLUMNS))
    risk = 1.5 * x[:, 0] + x[:, 1] + random.normal(size=count) - 2.8
    x = x[who] + 0.1 * random.normal(size=(len(who), COLUMNS))
    y = random.random(len(who)) < expit(risk[who]) if varies else (random.random(count) < expit(risk))[who]
    return pl.DataFrame(x, orient="row").with_columns(patient=who, y=y * 1)


def visits(random, varies):
    return patients(random, 500, varies), patients(random, 2000, varies), {"group": "patient"}


def series(random, memory):
    """The predictors and a hidden cause all drift slowly. The next period is as long as the first."""
    x = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=(12_500, COLUMNS + 1)), axis=0)[
        500:
    ]
    y = random.random(len(x)) < expit(1.5 * x[:, 0] + x[:, 1] + 1.5 * x[:, -1] - 3.2)
    rows = pl.DataFrame(x[:, :-1], orient="row").with_columns(day=np.arange(len(x)) // 10, y=y * 1)
    return rows.head(6000), rows.tail(6000), {"time": "day"}


DATA = {
    "Visits, one outcome a patient": partial(visits, varies=False),
    "Visits, one outcome a visit": partial(visits, varies=True),
    "Series, autocorrelation 0.9": partial(series, memory=0.9),
    "Series, autocorrelation 0.99": partial(series, memory=0.99),
}
BEST_F1, PRECISE = {"maximize": ti.f_meas}, {"maximize": ti.recall, "at_least": {ti.precision: 0.4}}
FITS = {
    "Neighbours, best F1": (ti.nearest_neighbor(neighbors=15), BEST_F1),
    "Boosting, best F1": (ti.boost_tree(trees=30, tree_depth=4), BEST_F1),
    "Boosting, precision 0.4": (ti.boost_tree(trees=30, tree_depth=4), PRECISE),
}


def excess(workflow, training, new):
    """The reported precision and recall less those on the new rows. NaN if no threshold meets the goal."""
    try:
        fit = workflow(training)
    except ti.DataError:
        return np.nan, np.nan
    said = fit.extract_tailor().held_out_metrics
    called, truth = (fit.predict(new)[".pred_class"] == "1").to_numpy(), new["y"].to_numpy() == 1
    hits = (called & truth).sum()
    return said.get("precision", np.nan) - hits / max(called.sum(), 1), said["recall"] - hits / truth.sum()


def one_run(simulate, model, goal, seed):
    ti.set_seed(seed)
    training, new, relation = simulate(np.random.default_rng(seed))
    workflow = ti.workflow("y ~ .", model, ti.tailor().adjust_probability_threshold(**goal))
    told = excess(partial(workflow.fit, **relation), training, new)
    return *told, *excess(workflow.fit, training.drop(*relation.values()), new)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="of the first run")
    options, worst = parser.parse_args(), 0
    warnings.simplefilter("ignore", ti.TidyimbWarning)
    print("| Data | Fit | Told: precision | recall | Not told: precision | recall | One told run is off by |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for data, simulate in DATA.items():
        for name, (model, goal) in FITS.items():
            seeds = range(options.seed, options.seed + options.runs)
            found = np.array([one_run(simulate, model, goal, seed) for seed in seeds])
            means, refused = np.nanmean(found, axis=0), np.isnan(found[:, 0]).sum()
            cells = [*(f"{mean:+.3f}" for mean in means), f"{np.nanmean(np.abs(found[:, :2])):.3f}"]
            print(
                f"| {data} | {name}{f' ({refused} refused)' * bool(refused)} | {' | '.join(cells)} |",
                flush=True,
            )
            worst = max(worst, *np.abs(means[:2]))
    sys.exit(f"Over the limit of {LIMIT}." if worst > LIMIT else 0)


if __name__ == "__main__":
    main()
