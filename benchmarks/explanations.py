"""`explain` beside shap, on the numeric columns of `lending_club`, with 100 background rows.

    POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 python benchmarks/explanations.py [trees] [sampling]

Times are CPU seconds on one thread, after a warm-up, and include setting up the explainer. tidyimb starts from the raw
frame and ends with its tidy one. shap is handed the engine's matrix, and the engine's own function to call.

Trees: both explain the same trees. Sampling: the error is the root mean square difference from the values
that trying all 1,024 sets of 10 variables gives, in the first 8 rows. tidyimb runs with its defaults. shap's
permutation explainer doubles its permutations until it is as accurate, and its time at equal error is interpolated
between the last two runs.

The script fails unless the values for trees agree to 1e-5, tidyimb is at least as fast for trees, and it is 3 times as
fast at equal error for the rest.
"""

import sys
import time

import numpy as np
import polars as pl
import shap

import tidyimb as ti

BACKGROUND, MOST_PERMUTATIONS = 100, 128

LOANS = (
    ti.datasets.lending_club()
    .select("Class", pl.selectors.numeric())
    .sample(fraction=1, shuffle=True, seed=1)
)
LOANS = LOANS.cast({pl.Float64: pl.Float32})
BOOSTER = ti.boost_tree(trees=100, tree_depth=6, learn_rate=0.1, seed=1)
TREES = {"100 boosted trees of depth 6": BOOSTER, "A forest of 50 trees": ti.rand_forest(trees=50, seed=1)}
OTHERS = {
    "svm_rbf": ti.svm_rbf(seed=1),
    "naive_Bayes": ti.naive_Bayes().set_engine("klaR", usekernel=False),
    "boost_tree, probability": BOOSTER.set_args(trees=30),
    "logistic_reg, probability": ti.logistic_reg(),
}


def timed(function, *arguments, **options):
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def ours(fit, rows, background, **options):
    return ti.explain(fit, rows, background, **options)["contribution"].to_numpy().reshape(rows.height, -1)


def shap_of_trees(model, x, reference):
    explainer = shap.TreeExplainer(model, reference, feature_perturbation="interventional")
    return explainer.shap_values(x, check_additivity=False)


def rounded_down(values):
    """shap keeps thresholds in float32. For data in float32, these make the same splits."""
    narrow = values.astype(np.float32)
    return np.where(narrow > values, np.nextafter(narrow, -np.inf), narrow).astype(np.float64)


def forest_for_shap(trees):
    """In shap's own layout, which numbers splits and leaves together. These data have no gaps and no levels."""

    def converted(tree):
        splits, leaves = len(tree.splits), np.full(len(tree.values), -1)
        column, *children = tree.splits.T
        left, right, missing = (np.append(np.where(c < 0, splits + ~c, c), leaves) for c in children)
        return {
            "children_left": left,
            "children_right": right,
            "children_default": missing,
            "features": np.append(column, leaves),
            "thresholds": np.append(rounded_down(tree.thresholds), leaves),
            "values": np.vstack([np.zeros((splits, 1)), tree.values / len(trees)]),
            "node_sample_weight": np.ones(len(left)),
        }

    return {"trees": [converted(trees.between(number, number + 1)) for number in range(len(trees))]}


def trees():
    background, passes = LOANS.tail(BACKGROUND), True
    for name, spec in TREES.items():
        fit, is_booster = spec.fit("Class ~ .", LOANS), spec is BOOSTER
        engine = fit.extract_fit_engine()
        model = engine.booster if is_booster else forest_for_shap(engine.trees)
        level = fit.event if is_booster else fit.classes[1]  # of which a forest's leaves hold the share
        reference, _ = ti.engine_matrix(fit, background, for_booster=is_booster)
        ours(fit, background.head(1), background), shap_of_trees(model, reference[:1], reference)
        for rows in map(LOANS.head, (1, 100, 1000)):
            x, _ = ti.engine_matrix(fit, rows, for_booster=is_booster)
            found, seconds = timed(ours, fit, rows, background, level=level)
            expected, theirs = timed(shap_of_trees, model, x, reference)
            gap = np.abs(found - expected).max()
            print(
                f"{name}, {rows.height:,} rows: {seconds:.3f} s, shap {theirs:.3f} s, {theirs / seconds:.1f}x"
            )
            print(f"  The values differ by at most {gap:.0e}.")
            passes &= gap < 1e-5 and seconds <= theirs
    return passes


def shap_by_permuting(fit, rows, background, permutations):
    (x, names), (reference, _) = ti.engine_matrix(fit, rows), ti.engine_matrix(fit, background)
    engine, event = fit.extract_fit_engine(), fit.classes.index(fit.event)
    explainer = shap.PermutationExplainer(lambda x: engine.predict(x)[:, event], reference, seed=1)
    values = explainer(x, max_evals=permutations * (2 * len(fit.predictors) + 1), silent=True).values
    return values[:, [names.index(name) for name in fit.predictors]]


def error(found, truth):
    return np.sqrt(np.mean((found[: len(truth)] - truth) ** 2))


def at_equal_error(name, fit, rows, background, truth):
    found, seconds = timed(ours, fit, rows, background, scale="probability")
    wanted, runs = error(found, truth), []
    while not runs or (runs[-1][0] > wanted and 2 ** len(runs) <= MOST_PERMUTATIONS):
        values, theirs = timed(shap_by_permuting, fit, rows, background, 2 ** len(runs))
        runs.append((error(values, truth), theirs))
    errors, times = np.log(runs[-2:][::-1]).T
    theirs = np.exp(np.interp(np.log(wanted), errors, times))
    print(f"{name}, {rows.height} rows: {seconds:.3f} s, shap {theirs:.3f} s, {theirs / seconds:.1f}x")
    print(f"  The error is {wanted / truth.std():.1%} of the values' spread.")
    print(f"  With one permutation, shap's is {runs[0][0] / truth.std():.1%}, in {runs[0][1]:.3f} s.")
    return runs[0][0] >= wanted and theirs >= 3 * seconds


def sampling():
    data = LOANS[:, :11].filter(pl.int_range(pl.len()).over("Class") < 150)
    background, passes = LOANS.tail(BACKGROUND), True
    for name, spec in OTHERS.items():
        fit = spec.fit("Class ~ .", data)
        truth = ours(fit, LOANS.head(8), background, scale="probability", method="exact")
        shap_by_permuting(fit, LOANS.head(8), background, 1)
        for rows in map(LOANS.head, (8, 100)):
            passes &= at_equal_error(name, fit, rows, background, truth)
    return passes


if __name__ == "__main__":
    parts = {"trees": trees, "sampling": sampling}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419  # each part must run
