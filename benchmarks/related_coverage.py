"""How often intervals that resample groups or blocks of time hold the true value, in simulated related rows."""

import argparse
import itertools
import sys
import warnings
from functools import partial

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import expit, logit, ndtr, ndtri, softmax

import tidyimb as ti

LEAST_COVERAGE = 0.9  # of a 95% interval, for every metric in every scenario
RUNS, TIMES = 200, 200  # fewer resamples than the default only add noise to the limits
POPULATION = 2_000_000  # about so many rows give a true value

BINARY = [
    ti.precision,
    ti.recall,
    ti.f_meas,
    ti.roc_auc,
    ti.average_precision,
    ti.brier_class,
    ti.mn_log_loss,
]
MULTICLASS = [ti.accuracy, ti.f_meas, ti.roc_auc, ti.brier_class]
REGRESSION = [ti.rmse, ti.mae, ti.rsq]
FAIRNESS = [ti.demographic_parity("sex"), ti.equal_opportunity("sex")]


# A design gives the columns that relate its rows, and a function that draws a standard normal value for each row.


def visits(rng, patients, each=None, within=0.6):
    """Without `each`, visits are lognormal: half of the patients have up to 3, and one in a hundred over 40."""
    sizes = np.ceil(rng.lognormal(1, 1.2, patients)).astype(int) if each is None else np.full(patients, each)
    who = np.repeat(np.arange(patients), sizes)

    def normal(within=within):
        return within**0.5 * rng.normal(size=patients)[who] + (1 - within) ** 0.5 * rng.normal(size=len(who))

    return {"patient": who}, normal


def autoregressive(rng, rows, rho):
    start = rho * rng.normal(size=1)
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=rows), zi=start)[0]


def series(rng, rows, rho):
    return {"time": np.arange(rows)}, partial(autoregressive, rng, rows, rho)


def days(rng, count, each, within, rho, stamped=False):
    """Rows share their day's effect. If `stamped`, each has its own time, which hides the days."""
    day = np.repeat(np.arange(count), rng.poisson(each, count))

    def normal():
        shared = autoregressive(rng, count, rho)[day]
        return within**0.5 * shared + (1 - within) ** 0.5 * rng.normal(size=len(day))

    return {"time": day + stamped * rng.random(len(day))}, normal


def panel(rng, count, patients):
    """Patients come back on random days. The population has more of both."""
    rows = 10 * patients
    who, day = rng.integers(patients, size=rows), rng.integers(count, size=rows)

    def normal():
        shared = 0.4**0.5 * rng.normal(size=patients)[who] + 0.2**0.5 * autoregressive(rng, count, 0.7)[day]
        return shared + 0.4**0.5 * rng.normal(size=rows)

    return {"patient": who, "time": day}, normal


# An outcome gives the predictions of two models, of which the first is calibrated.


def frames_of(y, probabilities, share):
    return [pl.DataFrame({"y": y * 1, ".pred_1": p, ".pred_class": (p >= share) * 1}) for p in probabilities]


def varying(normal, share, slope=1.0):
    x = normal()
    cut = -ndtri(share) * np.hypot(slope, 1)
    y = slope * x + normal() > cut
    return frames_of(y, [ndtr(slope * score - cut) for score in (x, 0.8 * x + 0.6 * normal())], share)


def constant(normal, share):
    """A patient has the same outcome at every visit."""
    y = normal(within=1) < ndtri(share)
    x = normal() + 1.5 * y
    return frames_of(y, [expit(logit(share) + 1.5 * z - 1.125) for z in (x, x + 0.6 * normal())], share)


def weighted_with_sex(normal, share):
    extra = {"sex": normal(within=1) > 0, "w": np.exp(0.7 * normal())}
    return [frame.with_columns(**extra) for frame in varying(normal, share)]


def three_classes(normal):
    names, shares = np.array(["a", "b", "c"]), np.array([0.1, 0.3, 0.6])
    y = np.searchsorted(ndtri(shares.cumsum()[:-1]), normal())
    x = np.column_stack([normal() for _ in names]) + 1.5 * np.eye(3)[y]
    frames = []
    for scores in (x, x + 0.6 * np.column_stack([normal() for _ in names])):
        p = softmax(1.5 * scores + np.log(shares), axis=1)
        frame = pl.DataFrame(p, [f".pred_{name}" for name in names], orient="row")
        frames.append(frame.with_columns(**{"y": names[y], ".pred_class": names[p.argmax(axis=1)]}))
    return frames


def amounts(normal):
    x = 2 * normal()
    y = x + normal()
    return [pl.DataFrame({"y": y, ".pred": guess}) for guess in (x, 0.8 * x + 0.5 * normal())]


def scenario(design, sizes, outcome, metrics=BINARY, **options):
    return partial(design, **options), sizes, outcome, metrics


def events(share, slope=1.0):
    return partial(varying, share=share, slope=slope)


SCENARIOS = {
    "40 patients x 6, one outcome each, 25%": scenario(visits, [40], partial(constant, share=0.25), each=6),
    "100 patients x 6, one outcome each, 5%": scenario(visits, [100], partial(constant, share=0.05), each=6),
    "200 patients, uneven, one outcome each, 10%": scenario(visits, [200], partial(constant, share=0.1)),
    "40 patients x 10, 10%": scenario(visits, [40], events(0.1), each=10),
    "40 patients, uneven, 25%": scenario(visits, [40], events(0.25)),
    "500 patients, uneven, 5%": scenario(visits, [500], events(0.05)),
    "500 patients x 5, 25%": scenario(visits, [500], events(0.25), each=5),
    "150 patients x 6, weights, fairness": scenario(
        visits, [150], partial(weighted_with_sex, share=0.15), [*BINARY, *FAIRNESS], each=6
    ),
    "100 patients x 6, three classes": scenario(visits, [100], three_classes, MULTICLASS, each=6),
    "60 patients, uneven, regression": scenario(visits, [60], amounts, REGRESSION),
    "1,000 times, AR 0.5, 15%": scenario(series, [1000], events(0.15), rho=0.5),
    "2,000 times, AR 0.9, 15%": scenario(series, [2000], events(0.15), rho=0.9),
    "3,000 times, AR 0.9, 2%": scenario(series, [3000], events(0.02), rho=0.9),
    "3,000 times, AR 0.99, 18%": scenario(series, [3000], events(0.18, 0.4), rho=0.99),
    "6,000 times, AR 0.99, 18%": scenario(series, [6000], events(0.18, 0.4), rho=0.99),
    "1,000 times, AR 0.9, regression": scenario(series, [1000], amounts, REGRESSION, rho=0.9),
    "30 days x 100, independent days, 10%": scenario(days, [30], events(0.1), each=100, within=0.2, rho=0),
    "120 days x 30, AR 0.7 days, 3%": scenario(days, [120], events(0.03), each=30, within=0.3, rho=0.7),
    "60 days x 80, timestamps, 10%": scenario(
        days, [60], events(0.1), each=80, within=0.05, rho=0.5, stamped=True
    ),
    "200 patients over 100 days, 10%": scenario(panel, [100, 200], events(0.1)),
}


def simulate(design, sizes, outcome, seed):
    columns, normal = design(np.random.default_rng(seed), *sizes)
    return [frame.with_columns(**columns) for frame in outcome(normal)]


def run(name, seed, runs):
    """A row per metric, call and way to resample, and how many samples were refused and replaced.

    A sample whose estimate is null is left out, but a null interval is a miss.
    """
    design, sizes, outcome, metrics = SCENARIOS[name]
    metrics, example = ti.metric_set(*metrics), simulate(design, sizes, outcome, [seed, 0])[0]
    population = simulate(design, np.multiply(sizes, POPULATION // example.height), outcome, [seed, 0])
    options = {"case_weights": "w" if "w" in example else None, "event": 1 if ".pred_1" in example else None}
    one, other = (metrics(frame, "y", **options)[".estimate"] for frame in population)
    related = {
        "group": "patient" if "patient" in example else None,
        "time": "time" if "time" in example else None,
    }

    def tables(number):
        first, second = simulate(design, sizes, outcome, [seed, number])
        for way, arguments in {"related": related, "rows": {}}.items():
            arguments = options | arguments | {"times": TIMES, "seed": number}
            alone = ti.metric_intervals(first, "y", metrics, **arguments)
            paired = ti.compare_metrics(first, second, "y", metrics, **arguments)
            for call, table, value, truth in (
                ("one model", alone, ".estimate", one),
                ("difference", paired, ".difference", one - other),
            ):
                labels = {"way": pl.lit(way), "call": pl.lit(call)}
                yield table.select(".metric", ".lower", ".upper", value=value, truth=truth, **labels)

    found, refused, numbers = [], 0, itertools.count(1)
    while len(found) < runs:
        try:
            found.append(pl.concat(tables(next(numbers))))
        except ti.DataError:  # too few groups or blocks have events
            refused += 1
    value = pl.col("value")
    return refused, (
        pl.concat(found)
        .drop_nulls("value")
        .group_by("way", "call", metric=".metric", maintain_order=True)
        .agg(
            covered=pl.col("truth").is_between(".lower", ".upper").fill_null(False).mean(),
            width=(pl.col(".upper") - pl.col(".lower")).median()
            / (value.quantile(0.975) - value.quantile(0.025)),
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="run only the scenarios whose names have this text")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # small samples leave metrics undefined

    print("| Scenario | Refused | Rows | One model | Difference | Width, one model | Width, difference |")
    print("|---" + "|--:" * 6 + "|")
    misses = []
    for name in (name for name in SCENARIOS if options.match in name):
        refused, table = run(name, options.seed, options.runs)
        related, rows = table.partition_by("way")
        calls = related.partition_by("call")
        cells = [name, str(refused), *(f"{100 * own['covered'].min():.1f}" for own in (rows, *calls))]
        cells += [f"{own['width'].min():.1f} to {own['width'].max():.1f}" for own in calls]
        print(f"| {' | '.join(cells)} |", flush=True)
        misses += [
            f"{name}, {metric}, {call}: covers {covered:.1%}"
            for _, call, metric, covered, _ in related.rows()
            if round(covered, 9) < LEAST_COVERAGE
        ]
    if misses:
        sys.exit("\n".join(["Short of the target:", *misses]))
