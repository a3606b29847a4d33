"""The commands as whole processes, start-up included, beside short scikit-learn scripts."""

import sys
import tempfile
from pathlib import Path

import commands_sklearn
import joblib
import numpy as np
import polars as pl
from harness import Case, process
from sklearn.linear_model import LogisticRegression
from suites.files import table

import tidyimb as ti

OURS = sys.executable, "-P", "-m", "tidyimb"  # without -P, a tidyimb in the working folder would come first
THEIRS = sys.executable, commands_sklearn.__file__
# What `tidyimb compare` builds for this table.
RECIPE = (
    ti.recipe("y ~ . - id")
    .step_impute_median()
    .step_novel()
    .step_unknown()
    .step_other(threshold=0.01)
    .step_dummy()
    .step_zv()
    .step_normalize()
)


def patients(rows):
    """Simulated, with about 8% events, which two of the measurements predict."""
    noise = np.random.default_rng(1).normal(0, 20, rows)
    return table(rows, labels=4).with_columns(y=(pl.col("x0") + pl.col("x1") + noise > 150).cast(pl.Int64))


def comparing(folder):
    def areas(output):
        """The ROC AUC of each model and strategy."""
        rows = [line.split() for line in output.splitlines() if line.startswith(("logistic ", "boosting "))]
        return {(model, strategy): float(auc) for model, strategy, _, _, auc, *_ in rows[:6]}

    def agree(ours, theirs):
        return all(abs(areas(ours)[cell] - auc) < 0.02 for cell, auc in areas(theirs).items())

    patients(3_000).write_csv(path := folder / "patients.csv")
    choices = "--models", "logistic", "boosting", "--strategies", "smote", "weights"
    ours = process(*OURS, "compare", path, "--outcome", "y", *choices)
    name = "tidyimb compare, 2 models and 3 strategies on 3,000 rows"
    return Case(name, ours, {"scikit-learn": process(*THEIRS, "compare", path)}, agree)


def predicting(folder, rows, kind):
    new, ours, theirs = (folder / f"{name}.{kind.lower()}" for name in ("new", "ours", "theirs"))
    getattr(patients(rows), f"write_{kind.lower()}")(new)

    def agree(*_):
        first, second = ti.read_data(ours), ti.read_data(theirs)
        return first.shape == second.shape and (first[".pred_1"] - second[".pred_1"]).abs().mean() < 0.002

    return Case(
        f"tidyimb predict, {rows:,} rows of {kind}",
        process(*OURS, "predict", folder / "fit.tidyimb", new, "--output", ours),
        {"scikit-learn": process(*THEIRS, "predict", folder / "fit.joblib", new, theirs)},
        agree,
    )


def cases(options):
    with tempfile.TemporaryDirectory() as name:
        folder, train = Path(name), patients(10_000)
        yield comparing(folder)

        ti.save(ti.workflow(RECIPE, ti.logistic_reg()).fit(train), folder / "fit.tidyimb")
        pipeline = commands_sklearn.pipeline(LogisticRegression())
        joblib.dump(pipeline.fit(train.drop("id", "y").to_pandas(), train["y"]), folder / "fit.joblib")
        yield predicting(folder, 200_000, "CSV")
        yield predicting(folder, 1_000_000, "Parquet")
