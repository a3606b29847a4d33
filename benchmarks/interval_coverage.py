"""How often the default intervals hold the true value, in random samples from simulated populations."""

import argparse
import sys
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
import polars as pl
from scipy.special import expit, logit, softmax

import tidyimb as ti

POPULATION = 2_000_000  # rows from which a true value is computed
SHORTFALL = 0.03  # a 95% interval must cover 92% of the time, and a 90% ribbon 87%
# Against the central 95% of the estimates themselves. Only for large samples, where there is no excuse.
MOST_WIDTH, LARGE = 1.5, ("300 events", "Normal errors, 500 rows")
# Runs and resamples. Fewer resamples than the default only add noise to the limits.
QUICK, SLOW = (400, 500), (200, 200)
RIBBON_RUNS, QUANTIFIER_RUNS = 300, 200


def observed_to_expected(event, p, weights):
    return weights @ event / (weights @ p)


def median_of_events(event, p, weights):
    return (
        np.quantile(p[event], 0.5, weights=weights[event], method="inverted_cdf") if event.any() else np.nan
    )


def calibration_error(event, p, weights):
    return np.abs(np.bincount((p * 10).astype(int), weights * (event - p))).sum() / weights.sum()


def flagged_per_event(counts):
    return (counts.tp + counts.fp) / (counts.tp + counts.fn)


def mean_error(truth, estimate, weights):
    return np.average(estimate - truth, weights=weights)


CLASS = [ti.accuracy, ti.precision, ti.recall, ti.spec, ti.npv, ti.f_meas, ti.bal_accuracy, ti.mcc, ti.kap]
CLASS += [ti.g_mean, ti.new_class_metric(flagged_per_event, "minimize")]
COST = ti.metric_tweak("decision_cost", ti.decision_cost, costs={"fn": 10, "fp": 1})
RANKING = [ti.roc_auc, ti.average_precision, ti.pr_auc]
LOSSES = [ti.brier_class, ti.mn_log_loss]
CUSTOM = [
    ti.new_prob_metric(f, "minimize") for f in (observed_to_expected, median_of_events, calibration_error)
]
FAIRNESS = [gap("group") for gap in (ti.demographic_parity, ti.equal_opportunity, ti.equalized_odds)]

BINARY = {
    QUICK: {"class": [*CLASS, COST, ti.detection_prevalence], "ranking": RANKING, "fairness": FAIRNESS},
    SLOW: {"loss": [*LOSSES, ti.classification_cost], "custom": CUSTOM},
}
MULTICLASS = {QUICK: {"class": CLASS}, SLOW: {"ranking": RANKING[:2], "loss": LOSSES}}
REGRESSION = {
    SLOW: {"regression": [ti.rmse, ti.mae, ti.rsq], "custom": [ti.new_numeric_metric(mean_error, "minimize")]}
}


def lognormal(rng, x):
    return rng.lognormal(size=len(x))


def rare_and_heavy(rng, x):
    """A tenth of the rows, more among the low scores, count ten times."""
    return np.where(rng.random(len(x)) < np.where(x < 0, 0.15, 0.06), 10.0, 1.0)


def two_classes(rng, rows, share, distance=1.5, threshold=None, groups=(0.5, 0.5), bias=0, weigh=None):
    """Two models' scores. The first is calibrated and fair, unless it has a `bias` or no skill."""
    y, group = rng.random(rows) < share, rng.choice(len(groups), rows, p=groups)
    x, slope = rng.normal(size=rows) + distance * y, max(distance, 1)
    common = {"y": y * 1, "group": group} | ({"w": weigh(rng, x)} if weigh else {})
    frames = []
    for score in (x + bias * (group == 0), x + rng.normal(0, 0.6, rows) + 0.5 * (group == 0)):
        p = expit(logit(share) + slope * score - slope**2 / 2)
        frames.append(pl.DataFrame(common | {".pred_1": p, ".pred_class": (p >= (threshold or share)) * 1}))
    return frames


def tallied(rng, rows):
    """Coarse scores, as from a tree, with a count of the rows that are alike."""
    first, second = (
        frame.with_columns(pl.col(".pred_1").round(1).clip(0.02, 0.98))
        for frame in two_classes(rng, rows, 0.05)
    )
    both = first.with_columns(p=second[".pred_1"], guess=second[".pred_class"])
    counts = both.group_by(pl.all(), maintain_order=True).len("n")
    return [counts, counts.with_columns(pl.col("p").alias(".pred_1"), pl.col("guess").alias(".pred_class"))]


def many_classes(rng, rows, shares, weigh=None):
    names = pl.Series(list("abcdef")[: len(shares)])
    names, y = names.cast(pl.Enum(names)), rng.choice(len(shares), rows, p=shares)
    x = rng.normal(size=(rows, len(shares))) + 1.5 * np.eye(len(shares))[y]
    common = {"y": names[y]} | ({"w": weigh(rng, y)} if weigh else {})
    frames = []
    for scores in (x, x + rng.normal(0, 0.6, x.shape)):
        p = softmax(1.5 * scores + np.log(shares), axis=1)
        columns = {f".pred_{name}": column for name, column in zip(names, p.T, strict=True)}
        frames.append(pl.DataFrame(common | columns | {".pred_class": names[p.argmax(axis=1)]}))
    return frames


def amounts(rng, rows, errors=lambda rng, rows: rng.normal(size=rows), weigh=None):
    x = rng.normal(0, 2, rows)
    common = {"y": x + errors(rng, rows)} | ({"w": weigh(rng, x)} if weigh else {})
    return [pl.DataFrame(common | {".pred": guess}) for guess in (x, 0.8 * x + rng.normal(0, 0.5, rows))]


FOUR = (0.4, 0.3, 0.2, 0.1)
SCENARIOS = {
    "5 events": (100, partial(two_classes, share=0.05), BINARY),
    "10 events": (500, partial(two_classes, share=0.02, bias=0.5), BINARY),
    "100 events": (2000, partial(two_classes, share=0.05, groups=FOUR), BINARY),
    "300 events": (1000, partial(two_classes, share=0.3, bias=1), BINARY),
    "Few rows flagged": (600, partial(two_classes, share=0.03, threshold=0.4), BINARY),
    "Few mistakes": (500, partial(two_classes, share=0.05, distance=3.5), BINARY),
    "No skill": (400, partial(two_classes, share=0.05, distance=0), BINARY),
    "Lognormal weights": (600, partial(two_classes, share=0.05, weigh=lognormal), BINARY),
    "Rare heavy weights": (400, partial(two_classes, share=0.05, weigh=rare_and_heavy), BINARY),
    "Frequency weights": (1000, tallied, BINARY),
    "Three classes": (200, partial(many_classes, shares=(0.05, 0.15, 0.8)), MULTICLASS),
    "Six classes, weights": (
        300,
        partial(many_classes, shares=(0.03, 0.05, 0.07, 0.1, 0.25, 0.5), weigh=lognormal),
        MULTICLASS,
    ),
    "Normal errors, 20 rows": (20, amounts, REGRESSION),
    "Normal errors, 500 rows": (500, amounts, REGRESSION),
    "Normal errors, weights": (100, partial(amounts, weigh=lognormal), REGRESSION),
    "t(5) errors": (100, partial(amounts, errors=lambda rng, rows: rng.standard_t(5, rows)), REGRESSION),
    "Lognormal errors": (
        200,
        partial(amounts, errors=lambda rng, rows: rng.lognormal(size=rows)),
        REGRESSION,
    ),
}


def weights_of(frame):
    return ti.frequency_weights("n") if "n" in frame else "w" if "w" in frame else None


def run_metrics(name, seed):
    """A row per metric and function. A sample whose estimate is null is left out, but a null interval is a miss."""
    rows, simulate, plans = SCENARIOS[name]
    population = simulate(np.random.default_rng([seed, 0]), POPULATION)
    options = {"case_weights": weights_of(population[0])}
    for (runs, times), kinds in plans.items():
        kind_of = {metric.name: kind for kind, metrics in kinds.items() for metric in metrics}
        metrics = ti.metric_set(*(metric for metrics in kinds.values() for metric in metrics))
        one, other = (metrics(frame, "y", **options)[".estimate"] for frame in population)
        found = []
        for run in range(1, runs + 1):
            first, second = simulate(np.random.default_rng([seed, run]), rows)
            alone = ti.metric_intervals(first, "y", metrics, times=times, seed=run, **options)
            paired = ti.compare_metrics(first, second, "y", metrics, times=times, seed=run, **options)
            for call, table, value, truth in (
                ("one model", alone, ".estimate", one),
                ("difference", paired, ".difference", one - other),
            ):
                found.append(
                    table.select(".metric", ".lower", ".upper", value=value, truth=truth, call=pl.lit(call))
                )
        value = pl.col("value")
        yield (
            pl.concat(found)
            .drop_nulls("value")
            .group_by("call", metric=".metric", maintain_order=True)
            .agg(
                covered=pl.col("truth").is_between(".lower", ".upper").fill_null(False).mean(),
                width=(pl.col(".upper") - pl.col(".lower")).median()
                / (value.quantile(0.975) - value.quantile(0.025)),
            )
            .with_columns(kind=pl.col("metric").replace(kind_of))
        )


def metric_misses(name, seed):
    table = pl.concat(run_metrics(name, seed))
    for (kind,), part in table.group_by("kind", maintain_order=True):
        figures = [
            f"{own['covered'].min():.1%} to {own['covered'].max():.1%}, width {own['width'].median():.2f}"
            for own in part.partition_by("call")
        ]
        print(f"{name}, {kind}: one model {figures[0]}; difference {figures[1]}", flush=True)
    for call, metric, covered, width, _ in table.rows():
        if round(covered, 9) < round(0.95 - SHORTFALL, 9):
            yield f"{name}, {metric}, {call}: covers {covered:.1%}"
        if name in LARGE and width > MOST_WIDTH:
            yield f"{name}, {metric}, {call}: width {width:.2f}"


def ribbon_misses(name, seed):
    """The 90% ribbon of `cal_plot_breaks`, for each bin that has rows in at least half of the samples."""
    rows, simulate, _ = SCENARIOS[name]

    def bins(rng, rows):
        frame = simulate(rng, rows)[1]
        return ti.cal_plot_breaks(
            frame, "y", binning="width", case_weights=weights_of(frame), include_rug=False
        ).data

    truth = bins(np.random.default_rng([seed, 0]), POPULATION).select(
        "predicted_midpoint", truth="event_rate"
    )
    found = pl.concat(bins(np.random.default_rng([seed, run]), rows) for run in range(1, RIBBON_RUNS + 1))
    covered = (
        found.join(truth, "predicted_midpoint")
        .group_by("predicted_midpoint")
        .agg(pl.len(), pl.col("truth").is_between("lower", "upper").mean())
        .filter(pl.col("len") >= RIBBON_RUNS / 2)["truth"]
    )
    print(f"{name}, calibration ribbon: {covered.min():.1%} to {covered.max():.1%}", flush=True)
    if covered.min() < 0.9 - SHORTFALL:
        yield f"{name}, calibration ribbon: covers {covered.min():.1%}"


SEARCH = ti.tailor().adjust_probability_threshold(maximize=ti.j_index)
QUANTIFIERS = {
    "Counting, 20 events": (400, ti.workflow("y ~ .", ti.logistic_reg())),
    "Counting, a tree": (1000, ti.workflow("y ~ .", ti.decision_tree())),
    "Counting, a searched threshold": (600, ti.workflow("y ~ .", ti.logistic_reg(), SEARCH)),
}


def quantifier_misses(name, seed):
    """With 5% events in training. "pcc" counts 2,000 rows with that share, and the others 2,000 with 20%."""
    rows, workflow = QUANTIFIERS[name]

    def simulate(rng, rows, share):
        y = rng.random(rows) < share
        return pl.DataFrame(rng.normal(size=(rows, 3)) + np.outer(y, [1.5, 1, 0])).with_columns(y=y * 1)

    covered = defaultdict(list)
    for run in range(1, QUANTIFIER_RUNS + 1):
        rng = np.random.default_rng([seed, run])
        train, same, shifted = simulate(rng, rows, 0.05), simulate(rng, 2000, 0.05), simulate(rng, 2000, 0.2)
        for method, new in {"pcc": same, "acc": shifted, "pacc": shifted, "emq": shifted}.items():
            try:
                fit = ti.quantifier(workflow, method, seed=run).fit(train)
            except ti.DataError:  # a model that is no better than chance is refused
                continue
            *_, lower, upper = fit.predict(new).row(0)
            covered[method].append(lower <= new["y"].mean() <= upper)
    print(
        f"{name}: " + ", ".join(f"{m} {np.mean(own):.1%} of {len(own)}" for m, own in covered.items()),
        flush=True,
    )
    for method, own in covered.items():
        if round(np.mean(own), 9) < round(0.95 - SHORTFALL, 9):
            yield f"{name}, {method}: covers {np.mean(own):.1%}"


CHECKS = {
    "metrics": (metric_misses, list(SCENARIOS)),
    "ribbons": (ribbon_misses, ["10 events", "300 events", "Lognormal weights", "Rare heavy weights"]),
    "quantifiers": (quantifier_misses, list(QUANTIFIERS)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--match", default="", help="run only the scenarios whose names have this text")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # small samples leave metrics undefined

    missed = 0
    for check, names in map(CHECKS.get, options.checks):
        for name in (name for name in names if options.match in name):
            for miss in check(name, options.seed):
                missed += 1
                print(f"  MISS {miss}", flush=True)
    if missed:
        sys.exit(f"Short of the target in {missed} cases.")
