"""How often compare_strategies claims a gain on simulated noise, and on a case in which there is one."""

import argparse
import statistics
import warnings

import numpy as np
import polars as pl

import tidyimb as ti

ROWS, EVENTS = 600, 48


def noise(seed):
    rng = np.random.default_rng(seed)
    data = pl.DataFrame(rng.normal(size=(ROWS, 5)), [f"x{j}" for j in range(5)])
    return data.with_columns(y=rng.permutation(ROWS) < EVENTS), None


def hidden_from_a_tree(seed):
    """Events are a minority everywhere, so a pruned tree makes no split unless the classes are balanced."""
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 4, size=(4 * ROWS, 2))
    y = rng.random(len(x)) < np.where(x[:, 0] == 3, 0.25, 0.01)
    return pl.DataFrame({"x0": x[:, 0], "x1": x[:, 1], "y": y}), ti.decision_tree()


def compare(simulate, seed):
    data, models = simulate(seed)
    return ti.compare_strategies(
        ti.recipe("y ~ ."), ti.vfold_cv(data, v=5, strata="y", seed=seed), models, seed=seed
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--simulations", type=int, default=50)
seeds = range(1, parser.parse_args().simulations + 1)
warnings.simplefilter("ignore", ti.TidyimbWarning)  # on noise, the best threshold often flags every row

on_noise = [compare(noise, seed) for seed in seeds]
false_claims = sum(found.helps for found in on_noise)
print(f"Noise: a gain is claimed in {false_claims} of {len(seeds)} simulations.")
areas = pl.concat(found.table for found in on_noise).group_by("model", "strategy").agg("roc_auc")
means = [statistics.mean(values) for values in areas["roc_auc"].to_list()]
errors = [statistics.stdev(values) / len(values) ** 0.5 for values in areas["roc_auc"].to_list()]
farthest = max(abs(mean - 0.5) / error for mean, error in zip(means, errors, strict=True))
print(
    f"Mean ROC AUC of each row: {min(means):.3f} to {max(means):.3f}, within {farthest:.1f} standard errors of 0.5."
)
found = sum(compare(hidden_from_a_tree, seed).helps for seed in seeds)
print(f"A real gain: it is claimed in {found} of {len(seeds)} simulations.")
if false_claims > len(seeds) / 10 or farthest > 3.5 or found < len(seeds) / 2:
    raise SystemExit("The verdict is not to be trusted.")
