"""How often compare_strategies claims a gain where there is none, and how often it finds a true change.

All data are simulated. The truth is the mean change on 100,000 fresh rows, over 30 new training sets as large as a
resample's. Limits: a gain is claimed in at most 7% of runs where there is none, and a change of 0.05 in average
precision, with 500 events, is found in at least 80%.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

import tidyimb as ti

FOLDS, FRESH_ROWS, TRAINING_SETS = 5, 100_000, 30
MOST_FALSE_GAINS, FEWEST_FOUND = 0.07, 0.8
BASE = ti.recipe("y ~ .")
LOGISTIC = ti.logistic_reg(penalty=0.0001, mixture=0, engine="glmnet")


def shifted(shift, prevalence, curved=False):
    """Normal classes. Unless they are curved, a logistic regression is the true model."""

    def draw(rng, rows):
        x, events = rng.normal(size=(rows, 8)), round(rows * prevalence)
        x[:events, 0] += shift
        x[:events, 2] += shift / 2 if curved else shift
        if curved:
            x[:events, 1] *= 1 + 0.6 * shift
            x[:events, 3] += 0.6 * shift * x[:events, 4]
        return pl.DataFrame(x, [f"x{j}" for j in range(8)]).with_columns(y=np.arange(rows) < events)

    return draw


class Case(NamedTuple):
    draw: Callable
    rows: int
    finding: str | None  # the true one, or None if nothing gains
    options: dict
    recipe: ti.Recipe = BASE


CASES = {
    "noise": Case(shifted(0, 0.08), 600, None, {}),
    "true model": Case(shifted(0.8, 0.1), 2000, None, {"models": LOGISTIC}),
    # Two predictors are equally good, so the gain is exactly 0, and no other comparison shares the error rate.
    "equal predictors": Case(
        shifted(0.8, 0.1),
        2000,
        None,
        {"models": LOGISTIC, "strategies": {"other": ti.recipe("y ~ x2 + x1")}},
        ti.recipe("y ~ x0 + x1"),
    ),
    # Large leaves hide a rare class, unless it has more weight.
    "gain": Case(
        shifted(1, 0.05, curved=True),
        10_000,
        "better",
        {"models": ti.boost_tree(trees=30, tree_depth=3, learn_rate=0.2, min_n=80), "strategies": "weights"},
    ),
    "loss": Case(
        shifted(1.15, 0.05, curved=True),
        10_000,
        "worse",
        {"models": ti.boost_tree(trees=100, tree_depth=3, learn_rate=0.1), "strategies": "downsample"},
    ),
}
# The same, with as strict a correction as if each were one of the command's twelve comparisons.
CASES |= {
    f"{name} among twelve": CASES[name]._replace(options=CASES[name].options | {"level": 1 - 0.05 / 12})
    for name in ("gain", "loss")
}


def compare(case, seed):
    data = case.draw(np.random.default_rng(seed), case.rows)
    folds = ti.vfold_cv(data, v=FOLDS, strata="y", seed=seed)
    return ti.compare_strategies(case.recipe, folds, **case.options, seed=seed)


def true_scores(case, comparison):
    """Of each workflow, with its threshold learned from inner folds."""
    rng, scores = np.random.default_rng(0), ti.metric_set(ti.average_precision, ti.f_meas)
    fresh, found = case.draw(rng, FRESH_ROWS), []
    for _ in range(TRAINING_SETS):
        training = case.draw(rng, case.rows * (FOLDS - 1) // FOLDS)
        for model, strategy in comparison.cells.values():
            predicted = comparison.extract_workflow(model, strategy).fit(training).augment(fresh)
            found.append(scores(predicted, "y").with_columns(strategy=pl.lit(strategy)))
    return pl.concat(found).pivot(".metric", index="strategy", values=".estimate", aggregate_function="mean")


def measure(name, case, runs):
    """Whether the case is within its limit."""
    findings, tables, flagged = Counter(), [], []
    for seed in range(1, runs + 1):
        comparison = compare(case, seed)
        findings.update(set(comparison.table["finding"]))
        tables.append(comparison.table)
        predicted = comparison.workflow_set.collect_predictions(summarize=False)
        flagged.append(predicted.filter(pl.col(".pred_class") == "True")["y"])
    print(f"\n{name}: of {runs} runs, so many had each finding: {dict(findings)}")
    reported = pl.concat(tables).group_by("strategy").agg(pl.mean("average_precision", "roc_auc", "f_meas"))
    if name == "noise":  # a threshold that flattered would flag more than the events' share
        print(f"Events are 8% of all rows, and {pl.concat(flagged).mean():.2%} of flagged rows.")
    elif "twelve" not in name:
        truth = true_scores(case, comparison)
        change = pl.col("average_precision", "f_meas") - pl.col("average_precision", "f_meas").first()
        reported = truth.with_columns(change.name.prefix("change in ")).join(
            reported, "strategy", suffix=" reported"
        )
    with pl.Config(float_precision=4, tbl_cols=-1, tbl_width_chars=160):
        print(reported, flush=True)
    if case.finding is None:
        return findings["better"] <= MOST_FALSE_GAINS * runs
    return findings[case.finding] >= FEWEST_FOUND * runs


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", help=f"any of {list(CASES)}; by default all")
parser.add_argument("--runs", type=int, default=200)
arguments = parser.parse_args()
warnings.simplefilter("ignore", ti.TidyimbWarning)  # on noise, the best threshold often flags every row
ti.set_seed(1)
if missed := [name for name in arguments.cases or CASES if not measure(name, CASES[name], arguments.runs)]:
    raise SystemExit(f"Outside the limits: {', '.join(missed)}.")
