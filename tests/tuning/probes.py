"""A user's steps and engines that show what a run does, and a set of workflows with every source of randomness."""

import os
import threading
import time
import weakref
from functools import cache
from pathlib import Path
from uuid import uuid4

import attrs
import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(110, 40, columns=3).with_columns(pl.col("x1", "x2").round(), pl.col("x3").round(1))
FOLDS = ti.vfold_cv(DATA, v=2, strata="y", seed=1)
METRICS = ti.metric_set(ti.roc_auc, ti.brier_class, ti.accuracy)
ROOT = Path(__file__).parents[2]

calls = []
prepared = weakref.WeakSet()


def count(name):
    return sum(call[0] == name for call in calls)


@attrs.frozen(kw_only=True)
class Counted(ti.Step):
    name: str
    amount: float = 0

    def prep(self, data, columns):
        return ti.FittedStep()

    def train(self, data, columns):
        fitted, rows = super().train(data, columns)
        prepared.add(rows)
        calls.append((self.name, len(prepared)))
        return fitted, rows


def counted(recipe, name, amount=0):
    return recipe.add_step(Counted(columns=ti.all_predictors(), name=name, amount=amount))


@attrs.frozen(kw_only=True)
class Jitter(ti.Step):
    def train(self, data, columns):
        noisy = [data.frame[name] + pl.Series(ti.runif(data.frame.height)) for name in columns]
        return ti.FittedStep(), data.with_frame(data.frame.with_columns(noisy))


@attrs.frozen
class SlopeFit(ti.EngineFit):
    trees: int

    def predict(self, x):
        p = 1 / (1 + np.exp(-x[:, 0] * self.trees / 10))
        return np.column_stack([1 - p, p])

    def reduced(self, size):
        return SlopeFit(size)


class Slope(ti.Engine):
    """A stand-in for a forest, which first calls `on_fit(problem, arguments)`."""

    name = "slope"

    def __init__(self, on_fit=None, *, releases_gil=False, holdout=0):
        self.on_fit, self.releases_gil, self.holdout = on_fit, releases_gil, holdout

    def size_argument(self, arguments):
        return "trees"

    def holdout_share(self, arguments, rows):
        return self.holdout

    def fit(self, problem, arguments):
        calls.append(("fit", problem.x, threading.get_ident()))
        if self.on_fit:
            self.on_fit(problem, arguments)
        return SlopeFit(arguments["trees"] or 1)


def slope(on_fit=None, *, trees=None, min_n=None, **options):
    return ti.rand_forest(trees=trees, min_n=min_n).set_engine(Slope(on_fit, **options))


@attrs.frozen
class Logbook:
    """Notes each fit in a folder, from whichever process, and takes a while over it."""

    folder: Path
    seconds: float = 0

    def __call__(self, problem, arguments):
        entry = f"{os.getpid()} {hash(problem.x.sum())}-{arguments['min_n']} {uuid4().hex}"
        (self.folder / entry).touch()
        time.sleep(self.seconds)

    def column(self, position):
        return [path.name.split()[position] for path in self.folder.iterdir()]

    @property
    def processes(self):
        return set(map(int, self.column(0)))

    @property
    def fits(self):
        return self.column(1)


@cache
def random_workflows():
    """By id: a workflow, and its grid."""
    from sklearn.ensemble import ExtraTreesClassifier

    ti.set_seed(1)
    plain, tune, grid = ti.recipe("y ~ ."), ti.tune, ti.expand_grid
    smote, noisy = plain.step_smote(), plain.add_step(Jitter(columns="x3"))
    learns = (
        ti.tailor(folds=2).adjust_probability_calibration().adjust_probability_threshold(maximize=ti.f_meas)
    )
    sampled = ti.boost_tree(trees=tune(), sample_size=0.7, mtry=2, tree_depth=tune())
    rounds = grid(trees=[2, 5], tree_depth=[1, 3])
    stopping = ti.boost_tree(trees=tune(), stop_iter=2).set_engine("xgboost", validation=0.2)
    parts = {
        "forest": (smote, ti.rand_forest(trees=tune()), learns, grid(trees=[1, 4])),
        "boost": (smote, sampled, learns, rounds),
        "focal": (plain, sampled.set_engine("xgboost", loss=ti.focal_loss()), None, rounds),
        "stopping": (smote, stopping, None, grid(trees=[3, 9])),
        "knn": (plain, ti.nearest_neighbor(neighbors=tune()), None, grid(neighbors=[1, 4, 15])),
        "mlp": (noisy, ti.mlp(epochs=2, dropout=0.2), None, None),
        "rbf": (smote, ti.svm_rbf(), None, None),
        "hinge": (plain, ti.svm_linear(cost=0.1).set_engine("LiblineaR", type=3), None, None),
        "bagged": (noisy, ti.balanced_bagging(ti.boost_tree(trees=2, min_n=0), times=3), None, None),
        "sklearn": (noisy, ti.sklearn_model(ExtraTreesClassifier(3)), None, None),
        "glm": (noisy, ti.logistic_reg(), learns, None),
    }
    return {id: (ti.workflow(*each[:3]), each[3]) for id, each in parts.items()}


def run_random_set(**control):
    workflows = ti.as_workflow_set({id: workflow for id, (workflow, _) in random_workflows().items()})
    for id, (_, grid) in random_workflows().items():
        if grid is not None:
            workflows = workflows.option_add(id=id, grid=grid)
    control = ti.control_grid(save_pred=True, **control)
    return workflows.workflow_map(resamples=FOLDS, metrics=METRICS, control=control, seed=7)


@cache
def fitted_one_by_one():
    return run_random_set(workers=1, share=False)


def assert_same_results(found, expected):
    for table in ("collect_metrics", "collect_predictions"):
        tables = (getattr(results, table)(summarize=False) for results in (found, expected))
        assert_frame_equal(*tables, check_exact=True)
    assert_frame_equal(found.collect_notes(), expected.collect_notes())
