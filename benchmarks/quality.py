"""Test ROC AUC of the networks and the anomaly detectors on two public data sets, with default settings."""

import argparse
import statistics
import sys
import time

import polars as pl

import tidyimb as ti


def stroke_cases(path):
    data = ti.read_data(path).drop("id")
    coded = ti.recipe("stroke ~ .").step_impute_median().step_unknown().step_dummy()
    recipes = {
        "mlp": (coded, 0.82),
        "mlp after SMOTE": (coded.step_smote(seed=1), 0.78),
        "mlp with balanced weights": (coded.add_case_weights(), 0.78),
    }
    for name, (recipe, target) in recipes.items():
        yield f"Stroke: {name}", ti.workflow(recipe, ti.mlp()), data, "stroke", target


def mammography_cases(path):
    data = pl.read_csv(path, has_header=False, new_columns=[*(f"x{j}" for j in range(1, 7)), "calcified"])
    data = data.with_columns(pl.col("calcified") == "'1'")
    for spec in (ti.isolation_forest(), ti.aakr(), ti.aann()):
        yield f"Mammography: {spec.name}", ti.workflow("calcified ~ .", spec), data, "calcified", 0.82


def measure(workflow, data, outcome, seed):
    """The test ROC AUC on one split, and the seconds that the fit took."""
    ti.set_seed(seed)
    split = ti.initial_split(data, strata=outcome)
    start = time.perf_counter()
    fit = workflow.fit(split.training())
    seconds = time.perf_counter() - start
    return ti.roc_auc(fit.augment(split.testing()), outcome)[".estimate"].item(), seconds


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--stroke", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
parser.add_argument("--mammography", help="the CSV file of the mammography data, which has no header")
parser.add_argument("--splits", type=int, default=5, help="how many stratified splits to score")
options = parser.parse_args()
if not (options.stroke or options.mammography):
    parser.error("give --stroke, --mammography or both")

cases = [
    *(stroke_cases(options.stroke) if options.stroke else []),
    *(mammography_cases(options.mammography) if options.mammography else []),
]
missed = []
print("| Case | Mean AUC | Lowest | Highest | Target | Median fit |\n|---|--:|--:|--:|--:|--:|")
for name, workflow, data, outcome, target in cases:
    results = [measure(workflow, data, outcome, seed) for seed in range(1, options.splits + 1)]
    aucs, seconds = zip(*results, strict=True)
    figures = " | ".join(f"{summary(aucs):.3f}" for summary in (statistics.mean, min, max))
    print(f"| {name} | {figures} | {target} | {statistics.median(seconds):.2g} s |", flush=True)
    if min(aucs) < target:
        missed.append(name)
if missed:
    sys.exit(f"Below the target on some split: {', '.join(missed)}")
