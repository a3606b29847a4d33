"""Whether conformal sets cover each class, and how near row costs come to the best decisions there are.

    python benchmarks/decisions.py [--runs 200] [--cost-runs 50]

All data are simulated, and each run draws new training and test rows. The script fails if a class's mean coverage is
over 2 points from the level, or if row costs lose to the best single threshold or end over 5% from the optimum.
"""

import argparse
import sys
import warnings

import numpy as np
import polars as pl
from scipy.special import expit

import tidyimb as ti

COVERAGE_LIMIT, COST_LIMIT = 0.02, 0.05
CHECK = 10  # what it costs to look at a payment, which then loses nothing
COSTS = {"fn": "amount", "fp": CHECK, "tp": CHECK}


def classes(random, counts):
    """Each class is normal, with its own mean and spread, so that a linear model is wrong."""
    y = random.permutation(np.repeat(np.arange(len(counts)), counts))
    x = random.normal(size=(len(y), 4)) * (1 + 0.3 * y[:, None]) + 1.5 * np.eye(4)[y]
    return pl.DataFrame(x, orient="row").with_columns(y=np.array(list("abc"))[y])


def plain():
    return ti.recipe("y ~ .")


# The recipe, the model, the level, the rows of each class, and whether as many again are `data_calibration`.
SETS = {
    "Logistic after SMOTE, out of fold": (
        lambda: plain().step_smote(),
        ti.logistic_reg(),
        0.9,
        [1900, 100],
        False,
    ),
    "Weighted logistic, out of fold": (
        lambda: plain().add_case_weights(),
        ti.logistic_reg(),
        0.95,
        [2940, 60],
        False,
    ),
    "Three classes, calibration rows": (plain, ti.multinom_reg(), 0.9, [1700, 240, 60], True),
    "Three classes downsampled, out of fold": (
        lambda: plain().step_downsample(),
        ti.multinom_reg(),
        0.8,
        [1700, 240, 60],
        False,
    ),
    "Forest, out of bag": (plain, ti.rand_forest(trees=200, mode="classification"), 0.9, [900, 100], False),
}
# These show the method's limits, and do not fail the script. With 25 rows, 24 / 26 is the lowest rate that guarantees
# 90%. One tree has tied probabilities, which differ much between folds.
HARD = {
    "One tree after SMOTE, out of fold": (
        lambda: plain().step_smote(),
        ti.decision_tree(mode="classification"),
        0.9,
        [1900, 100],
        False,
    ),
    "25 events, calibration rows": (plain, ti.logistic_reg(), 0.9, [975, 25], True),
}


def coverage(design, run):
    recipe, model, level, counts, has_calibration = design
    random = np.random.default_rng([1, run])
    ti.set_seed(run + 1)
    flow = ti.workflow(recipe(), model, ti.tailor().adjust_conformal_sets(level))
    fit = flow.fit(classes(random, counts), classes(random, counts) if has_calibration else None)
    new = fit.augment(classes(random, [1000] * len(counts)))
    return [new.filter(y=label)[f".set_{label}"].mean() for label in "abc"[: len(counts)]]


def payments(random, count):
    """About 3% are fraud, and larger payments are a little riskier."""
    x, amount = random.normal(size=(count, 3)), random.lognormal(4, 1.2, count)
    risk = expit(1.2 * x[:, 0] + 0.8 * x[:, 1] + 0.3 * (np.log(amount) - 4) - 4.4)
    rows = pl.DataFrame(x, orient="row").with_columns(size=np.log(amount), amount=amount)
    return rows.with_columns(y=(random.random(count) < risk) * 1), risk


REMEDIES = {
    "None": lambda recipe: recipe,
    "SMOTE": lambda recipe: recipe.step_smote(),
    "Downsampling": lambda recipe: recipe.step_downsample(),
    "Weights": lambda recipe: recipe.add_case_weights(),
}


def savings(remedy, run):
    """Expected under the true risks: by row costs, by them uncalibrated, by one threshold, at best; and the losses.

    The one threshold is the best there is, chosen on the true risks of the test rows themselves.
    """
    random = np.random.default_rng([2, run])
    ti.set_seed(run + 1)
    (training, _), (new, risk) = payments(random, 10_000), payments(random, 50_000)
    losses = risk * new["amount"].to_numpy()
    gains, recipe, found = losses - CHECK, remedy(ti.recipe("y ~ . - amount")), []
    for options in ({}, {"calibration": None}):
        fit = ti.workflow(recipe, ti.logistic_reg(), ti.tailor().adjust_costs(COSTS, **options)).fit(training)
        found.append(gains[(fit.predict(new)[".pred_class"] == "1").to_numpy()].sum())
    return [*found, gains[np.argsort(-risk)].cumsum().max(), gains[gains > 0].sum(), losses.sum()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--cost-runs", type=int, default=50)
    options, misses = parser.parse_args(), []
    warnings.simplefilter("ignore", ti.TidyimbWarning)

    print("| Design | Rows of each class | Level | Mean coverage of each |\n|---|---|--:|---|")
    for name, design in (SETS | HARD).items():
        means, level = np.mean([coverage(design, run) for run in range(options.runs)], axis=0), design[2]
        rows, covered = " / ".join(f"{n:,}" for n in design[3]), " / ".join(f"{mean:.1%}" for mean in means)
        print(f"| {name} | {rows} | {level:.0%} | {covered} |", flush=True)
        misses += [name] if name in SETS and np.abs(means - level).max() > COVERAGE_LIMIT else []

    print("\nSavings as a share of the optimum's, and the total cost of row costs over the optimum's.\n")
    print("| Remedy | Row costs | Worst run | Uncalibrated | Best single threshold | Extra cost |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, remedy in REMEDIES.items():
        own, raw, single, best, losses = np.transpose(
            [savings(remedy, run) for run in range(options.cost_runs)]
        )
        extra = np.mean((best - own) / (losses - best))
        shares = [np.mean(own / best), np.min(own / best), np.mean(raw / best), np.mean(single / best), extra]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
        misses += [name] if shares[0] <= shares[3] or max(1 - shares[0], extra) > COST_LIMIT else []
    if misses:
        sys.exit(f"Beyond the limit: {', '.join(misses)}")


if __name__ == "__main__":
    main()
