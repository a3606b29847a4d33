"""How time and memory grow when a job is ten times as large. Exits with an error if either grows too fast."""

import argparse
import warnings
from functools import partial, reduce

import harness
import numpy as np
import polars as pl
import simulated

import tidyimb as ti

MOST_GROWTH = 32  # midway, as a power, between growing with the size and with its square
MOST_QUADRATIC_GROWTH, MOST_FLAT_GROWTH = 100, 3
# Their time grows with the rows times the rows that they keep. Their memory must not.
QUADRATIC_TIME = {"svm_rbf by rows", "step_cnn by rows"}
FLAT_MEMORY = {"step_smotenc by levels", "one baked column by results", "a refusal by neighbours"}
LEAST_MB = 20  # a smaller rise is lost among memory that the process had already

IMPUTERS = "impute_mean impute_median indicate_na"
NUMERIC_STEPS = "normalize range YeoJohnson poly ns bs discretize pca zv nzv corr lincomb"
NOMINAL_STEPS = "impute_mode dummy other unknown novel integer lencode_glm lencode_mixed"
SAMPLERS = (
    "upsample downsample smote bsmote adasyn kmeans_smote dmwr_smote rose nearmiss tomek enn ncl oss "
    "smote_enn smote_tomek"
)
MODELS = {
    "logistic_reg": (ti.logistic_reg(), 200_000),
    "lasso": (ti.logistic_reg(penalty=0.001, engine="glmnet"), 200_000),
    "discrim_linear": (ti.discrim_linear(), 200_000),
    "naive_Bayes": (ti.naive_Bayes(), 200_000),
    "decision_tree": (ti.decision_tree(), 20_000),
    "rand_forest": (ti.rand_forest(trees=10), 20_000),
    "boost_tree": (ti.boost_tree(), 100_000),
    "nearest_neighbor": (ti.nearest_neighbor(), 30_000),
    "svm_linear": (ti.svm_linear(), 20_000),
    "svm_rbf": (ti.svm_rbf(), 1_000),
    "isolation_forest": (ti.isolation_forest(), 50_000),
    "aakr": (ti.aakr(), 15_000),  # from here on, it remembers no more rows
    "mlp": (ti.mlp(epochs=2), 30_000),
}


def numbers(rows, columns=5):
    return simulated.numeric(rows, columns, 0.05)[0]


def with_gaps(rows):
    return numbers(rows).with_columns(pl.when(pl.row_index() % 20 > 0).then("x0"))


def labels(rows, levels=20):
    names = pl.Series(f"l{level}" for level in range(levels))
    return numbers(rows, 1).with_columns(x0=names[np.random.default_rng(0).integers(levels, size=rows)])


def mixed(rows, levels=20):
    return labels(rows, levels).with_columns(numbers(rows, 3).select("x1", "x2"))


def as_many_levels(rows):
    """Dense dummies would grow with the square of the rows."""
    return labels(rows, rows // 4)


def step(name, make, *columns):
    return lambda size: getattr(ti.recipe("y ~ .", make(size)), f"step_{name}")(*columns).prep


def model(spec, make=numbers):
    def job(size):
        data = make(size)
        return lambda: spec.fit("y ~ .", data).predict(data)

    return job


def many_steps(count):
    data = numbers(5_000, 200)
    recipe = reduce(lambda rec, j: rec.step_ns(f"x{j}"), range(count), ti.recipe("y ~ .", data))
    return lambda: recipe.prep().bake(data)


def kept_columns(count):
    """One column of a result must not keep the others alive."""
    recipe = ti.recipe("y ~ .", numbers(20_000, 100)).step_normalize()
    narrowed = [
        lambda: recipe.prep().juice("x0"),
        lambda: recipe.step_select("x0").prep().juice(),
        lambda: recipe.step_rm(-ti.all_of("x0")).prep().juice(),
    ]
    return lambda: [call() for call in narrowed * count]


def refusal(neighbors):
    """A request that cannot fit must be refused before anything is allocated."""
    recipe = ti.recipe("y ~ .", numbers(200_000)).step_enn(neighbors=neighbors)

    def call():
        try:
            recipe.prep()
        except ti.TidyimbError:
            return
        raise SystemExit(f"{neighbors:,} neighbours were not refused.")

    return call


def scoring(score):
    def job(rows):
        data = numbers(rows)
        return partial(score, ti.logistic_reg().fit("y ~ .", data).augment(data), "y")

    return job


def jobs():
    """What is done, what grows, its usual size, and a function from a size to the call."""
    for names, make in [(IMPUTERS, with_gaps), (NUMERIC_STEPS, numbers), (NOMINAL_STEPS, labels)]:
        for name in names.split():
            yield f"step_{name}", "rows", 200_000, step(name, make)
    for name in ("impute_linear", "impute_knn"):
        yield f"step_{name}", "rows", 50_000, step(name, with_gaps, "x0")
    for name in SAMPLERS.split():
        yield f"step_{name}", "rows", 50_000, step(name, numbers)
    yield "step_smotenc", "rows", 50_000, step("smotenc", mixed)
    yield "step_smotenc", "levels", 500, step("smotenc", partial(mixed, 100_000))
    yield "step_smoten", "rows", 50_000, step("smoten", labels)
    yield "step_cnn", "rows", 5_000, step("cnn", numbers)
    yield "a refusal", "neighbours", 15_000, refusal
    yield "one baked column", "results", 2, kept_columns
    for name in ("impute_median", "normalize", "ns", "zv", "upsample", "smote"):
        yield f"step_{name}", "columns", 500, step(name, partial(numbers, 2_000))
    for name in ("other", "integer", "lencode_glm"):
        yield f"step_{name}", "levels", 5_000, step(name, partial(labels, 200_000))
    yield "step_ns", "steps", 20, many_steps
    for name, (spec, rows) in MODELS.items():
        yield name, "rows", rows, model(spec)
    yield "boost_tree", "levels", 500, model(ti.boost_tree(), partial(labels, 50_000))
    yield "boost_tree", "rows and levels", 4_000, model(ti.boost_tree(), as_many_levels)
    yield "vfold_cv", "rows", 200_000, lambda rows: partial(ti.vfold_cv, numbers(rows), strata="y")
    for name in ("f_meas", "roc_auc", "pr_curve"):
        yield name, "rows", 500_000, scoring(getattr(ti, name))
    resampled = partial(ti.logistic_reg().fit_resamples, "y ~ .")
    yield "fit_resamples", "rows", 20_000, lambda rows: partial(resampled, ti.vfold_cv(numbers(rows)))


def measure(call):
    """The least seconds, since fresh memory adds much to one call and not to the next, and the peak in MB."""
    call()
    peak = harness.peak_of(call)
    seconds = [harness.timed(call)[1]]
    while len(seconds) < 5 and sum(seconds) < 1:
        seconds.append(harness.timed(call)[1])
    return min(seconds), peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="run only the jobs whose name holds this text")
    match = parser.parse_args().match
    warnings.simplefilter("ignore", ti.TidyimbWarning)
    print("| Job | From | Time | Growth | Peak MB | Growth |\n|---|---|--:|--:|--:|--:|")
    too_fast = []
    for name, unit, size, job in jobs():
        if match in (title := f"{name} by {unit}"):
            (time, peak), (more_time, higher_peak) = (measure(job(each)) for each in (size, 10 * size))
            growths = more_time / time, higher_peak / max(peak, LEAST_MB)
            cells = f"{more_time:.3g} s | {growths[0]:.0f}× | {higher_peak:,.0f} | {growths[1]:.0f}×"
            print(f"| {name} | {size:,} {unit} | {cells} |", flush=True)
            time_limit = MOST_QUADRATIC_GROWTH if title in QUADRATIC_TIME else MOST_GROWTH
            memory_limit = MOST_FLAT_GROWTH if title in FLAT_MEMORY else MOST_GROWTH
            if growths[0] > time_limit or growths[1] > memory_limit:
                too_fast.append(title)
    if too_fast:
        raise SystemExit(f"Too much growth: {', '.join(too_fast)}.")
