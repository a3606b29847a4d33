"""How often the intervals of the calibration and ranking metrics cover, and how well optimism is corrected.

python benchmarks/calibration.py [simulations]
"""

import sys
import warnings

import numpy as np
import polars as pl
from scipy.special import expit

import tidyimb as ti

METRICS = ti.metric_set(
    ti.cal_intercept, ti.cal_slope, ti.oe_ratio, ti.ici,
    ti.partial_roc_auc, ti.ks_statistic, ti.precision_at_k, ti.recall_at_k, ti.lift_at_k,
)  # fmt: skip


def predictions(rng, rows):
    """Simulated, with about 8% events and probabilities that are too extreme."""
    log_odds = rng.normal(-3, 1.2, rows)
    return pl.DataFrame({"y": rng.random(rows) < expit(log_odds), ".pred_True": expit(1.3 * log_odds + 1)})


def coverage(rng, simulations):
    truth = METRICS(predictions(rng, 500_000), "y").select(".metric", truth=".estimate")
    found = pl.concat(
        ti.metric_intervals(predictions(rng, 500), "y", METRICS, times=200, seed=seed)
        for seed in range(simulations)
    )
    covers = pl.col("truth").is_between(".lower", ".upper")
    return (
        found.join(truth, ".metric", maintain_order="left")
        .group_by(".metric", maintain_order=True)
        .agg(covers.mean())
    )


def patients(rng, rows):
    """Simulated, with about 20% events and ten predictors, of which three matter."""
    x = rng.normal(size=(rows, 10))
    return pl.DataFrame(x).with_columns(y=rng.random(rows) < expit(0.5 * x[:, :3].sum(axis=1) - 1.6))


def optimism(rng, simulations):
    wf, metrics = ti.workflow("y ~ .", ti.logistic_reg()), ti.metric_set(ti.roc_auc, ti.cal_slope)
    new, found = patients(rng, 20_000), []
    for seed in range(simulations):
        rows = patients(rng, 200)
        actual = metrics(wf.fit(rows).augment(new), "y")[".estimate"]
        found.append(
            ti.bootstrap_optimism(wf, rows, metrics=metrics, times=25, seed=seed).with_columns(
                new_rows=actual
            )
        )
    return pl.concat(found).group_by(".metric").agg(pl.col(".apparent", ".estimate", "new_rows").mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore", ti.TidyimbWarning)
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    print(coverage(np.random.default_rng(1), count), optimism(np.random.default_rng(2), count), sep="\n")
