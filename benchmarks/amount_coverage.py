"""How often intervals for `money_saved` hold the true value, in simulated payments with heavy-tailed amounts."""

import argparse
import sys

import numpy as np
import polars as pl
from scipy.special import expit, logit

import tidyimb as ti

ROWS, POPULATION, RESAMPLES, TARGET = 2000, 4_000_000, 200, 0.92
CHECK = 5  # what an alert costs
SAVED = ti.metric_tweak(
    "saved", ti.money_saved, costs={"fn": "amount", "fp": CHECK, "tp": CHECK}, scale="row"
)
# The share of frauds, the standard deviation of the log of an amount, and how many times larger a fraud is.
SCENARIOS = {
    "80 frauds": (0.04, 1.1, 1),
    "10 frauds": (0.005, 1.1, 1),
    "80 frauds, three times as large": (0.04, 1.1, 3),
    "80 frauds, a very heavy tail": (0.04, 2, 1),
}


def payments(rng, rows, share, spread, factor):
    """The alerts of two rules: by the expected loss, and by the probability alone."""
    y = rng.random(rows) < share
    p = expit(logit(share) + 1.5 * (rng.normal(size=rows) + 1.5 * y) - 1.5**2 / 2)
    amount = rng.lognormal(4, spread, rows) * np.where(y, factor, 1)
    rules = p * amount > CHECK, p > 4 * share
    return [pl.DataFrame({"y": y, ".pred_class": flagged, "amount": amount}) for flagged in rules]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, lowest = parser.parse_args().runs, 1
    print("| Scenario | Interval | Coverage | Width |\n|---|---|--:|--:|")
    for name, scenario in SCENARIOS.items():
        rng, one, difference = np.random.default_rng(1), [], []
        first, second = (
            SAVED(rows, "y")[".estimate"].item() for rows in payments(rng, POPULATION, *scenario)
        )
        for seed in range(runs):
            both, options = payments(rng, ROWS, *scenario), {"times": RESAMPLES, "seed": seed}
            found = ti.metric_intervals(both[0], "y", SAVED, **options)
            one.append(found.select(".lower", ".estimate", ".upper").row(0))
            found = ti.compare_metrics(*both, "y", SAVED, **options)
            difference.append(found.select(".lower", ".difference", ".upper").row(0))
        for kind, intervals, true in (("One model", one, first), ("Difference", difference, first - second)):
            lower, estimate, upper = np.array(intervals).T
            coverage = np.mean((lower <= true) & (true <= upper))
            width = np.median(upper - lower) / np.ptp(np.quantile(estimate, [0.025, 0.975]))
            print(f"| {name} | {kind} | {100 * coverage:.1f} | {width:.1f} |", flush=True)
            lowest = min(lowest, coverage)
    sys.exit(int(lowest < TARGET))


if __name__ == "__main__":
    main()
