"""Resampling and tuning."""

import tempfile
from pathlib import Path

import numpy as np
import optuna
import polars as pl
import stroke
from harness import Case, also_on_one_thread, process
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline, make_pipeline
from r_session import in_r
from simulated import numeric
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import tidyimb as ti

RATIOS, DEPTHS, TREES = [0.25, 1], [2, 4, 6], [25, 50, 100, 200]


def row_numbers(frame, outcome, v):
    """The folds of `vfold_cv(seed=1)`, as scikit-learn takes them."""
    folds = ti.vfold_cv(frame.with_row_index("row"), v=v, strata=outcome, seed=1)
    return [(split.analysis()["row"].to_numpy(), split.assessment()["row"].to_numpy()) for split in folds]


def stroke_grid(options):
    data = stroke.read(options.stroke)
    folds = ti.vfold_cv(data, v=5, strata="stroke", seed=1)
    x, y = data.drop("stroke").fill_null("unknown").to_pandas(), data["stroke"].to_numpy()
    nominal = [name for name, dtype in data.schema.items() if not dtype.is_numeric()]
    x, splits = x.astype(dict.fromkeys(nominal, "category")), row_numbers(data, "stroke", 5)

    def ours():
        recipe = stroke.RECIPE.step_smote(over_ratio=ti.tune(), seed=1)
        workflow = ti.workflow(recipe, ti.boost_tree(trees=ti.tune(), tree_depth=ti.tune()))
        grid = ti.expand_grid(over_ratio=RATIOS, tree_depth=DEPTHS, trees=TREES)
        return workflow.tune_grid(folds, grid=grid, metrics=ti.roc_auc).show_best()["mean"][0]

    def grid_search(memory):
        dummies = ColumnTransformer(
            [("dummy", OneHotEncoder(drop="first", sparse_output=False), nominal)], remainder="passthrough"
        )
        steps = {
            "dummy": dummies,
            "scale": StandardScaler(),
            "smote": SMOTE(random_state=1),
            "model": XGBClassifier(n_jobs=1),
        }
        grid = {"smote__sampling_strategy": RATIOS, "model__max_depth": DEPTHS, "model__n_estimators": TREES}
        search = GridSearchCV(
            Pipeline([*steps.items()], memory=memory),
            grid,
            scoring="roc_auc",
            cv=splits,
            n_jobs=-1,
            refit=False,
        )
        return search.fit(x, y).best_score_

    def cached_search():
        with tempfile.TemporaryDirectory() as folder:
            return grid_search(folder)

    script = Path(__file__).parent.parent / "tuning_grid.R"
    whole_r = options.rscript and process(options.rscript, script, options.stroke)
    yield Case(
        "Grid of 24 for SMOTE and boosting, 5 folds of the stroke data",
        ours,
        {"GridSearchCV with a cache": cached_search, "R, with its start": whole_r},
        lambda ours, theirs: abs(ours - float(theirs)) < 0.01,
        same_engine=True,
    )


def on_one_and_all_cores(search, *settings):
    def name(*notes):
        return f"scikit-learn ({', '.join(notes)})" if notes else "scikit-learn"

    in_turn = also_on_one_thread({name(*settings): lambda: search(1, *settings)})
    return in_turn | {name(*settings, "all cores"): lambda: search(-1, *settings)}


def similar(ours, theirs):
    return abs(ours - theirs) < 0.01


def normalize_label(rows, columns, prevalence, v):
    frame, x, y = numeric(rows, columns, prevalence)
    return ti.vfold_cv(frame, v=v, strata="y", seed=1), x, y, row_numbers(frame, "y", v)


def best(results):
    return results.show_best()["mean"][0]


def logistic():
    return LogisticRegression(C=np.inf, solver="newton-cholesky")


def resampled(options, rows, columns, prevalence):
    folds, x, y, splits = normalize_label(rows, columns, prevalence, 10)
    workflow = ti.workflow(ti.recipe("y ~ .").step_normalize().step_smote(seed=1), ti.logistic_reg())
    pipeline = make_pipeline(StandardScaler(), SMOTE(random_state=1), logistic())
    code = """set.seed(1); steps <- recipe(y ~ ., d) |> step_normalize(all_predictors()) |> step_smote(y)
        found <- fit_resamples(logistic_reg(), steps, vfold_cv(d, strata = y), metrics = metric_set(roc_auc))
        collect_metrics(found)$mean"""
    data = ti.factor(numeric(rows, columns, prevalence)[0], "y", levels=[0, 1])
    return Case(
        f"10-fold SMOTE and logistic regression, {rows:,} × {columns}",
        lambda: best(workflow.fit_resamples(folds, metrics=ti.roc_auc)),
        on_one_and_all_cores(
            lambda n: cross_val_score(pipeline, x, y, cv=splits, scoring="roc_auc", n_jobs=n).mean()
        )
        | {"R": in_r(options, code, d=data) if rows < 1000 else None},
        similar,
    )


def searched(name, workflow, grid, estimator, peers_grid, shape):
    folds, x, y, splits = normalize_label(*shape, 5)

    def search(n_jobs):
        return (
            GridSearchCV(estimator, peers_grid, scoring="roc_auc", cv=splits, n_jobs=n_jobs, refit=False)
            .fit(x, y)
            .best_score_
        )

    return Case(
        f"Grid of {grid.height} for {name}, 5 folds of {shape[0]:,} × {shape[1]}",
        lambda: best(workflow.tune_grid(folds, grid=grid, metrics=ti.roc_auc)),
        {"scikit-learn": lambda: search(1), "scikit-learn (all cores)": lambda: search(-1)},
        similar,
    )


def grids():
    ks = list(range(5, 105, 10))
    model = ti.nearest_neighbor(neighbors=ti.tune(), weight_func="rectangular").set_engine(
        "kknn", scale=False
    )
    workflow, grid = ti.workflow("y ~ .", model), pl.DataFrame({"neighbors": ks})
    yield searched("neighbours", workflow, grid, KNeighborsClassifier(), {"n_neighbors": ks}, (5000, 5, 0.3))

    workflow = ti.workflow("y ~ .", ti.rand_forest(trees=ti.tune(), mtry=ti.tune()))
    grid, peers_grid = (
        ti.expand_grid(trees=[25, 50, 100], mtry=[1, 3]),
        {"n_estimators": [25, 50, 100], "max_features": [1, 3]},
    )
    yield searched(
        "a forest", workflow, grid, RandomForestClassifier(min_samples_split=7), peers_grid, (2000, 5, 0.3)
    )


def thresholds(rows):
    """Both sides end with a fit to all the rows, since the peer cannot leave that out."""
    folds, x, y, splits = normalize_label(rows, 5, 0.3, 5)
    grid = pl.DataFrame({"threshold": np.linspace(0.05, 0.95, 19)})
    workflow = ti.workflow("y ~ .", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(ti.tune()))

    def ours():
        results = workflow.tune_grid(folds, grid=grid, metrics=ti.f_meas)
        results.fit_best()
        return best(results)

    def search(n_jobs):
        settings = {
            "scoring": "f1",
            "thresholds": grid["threshold"].to_numpy(),
            "cv": splits,
            "n_jobs": n_jobs,
        }
        return TunedThresholdClassifierCV(logistic(), **settings).fit(x, y).best_score_

    name = f"Grid of 19 for the threshold and a last fit, 5 folds of {rows:,} × 5"
    return Case(name, ours, on_one_and_all_cores(search), similar)


def penalties(rows, columns):
    folds, x, y, splits = normalize_label(rows, columns, 0.3, 5)
    grid = ti.grid_regular(ti.penalty((-4, 0)), levels=20)
    workflow = ti.workflow("y ~ .", ti.logistic_reg(penalty=ti.tune(), mixture=0, engine="glmnet"))

    def search(n_jobs, solver):
        model = LogisticRegressionCV(
            Cs=1 / (grid["penalty"].to_numpy()[::-1] * 0.8 * rows),
            l1_ratios=[0],
            solver=solver,
            cv=splits,
            scoring="roc_auc",
            n_jobs=n_jobs,
            refit=False,
            use_legacy_attributes=False,
        )
        return model.fit(x, y).scores_.mean(axis=0).max()

    return Case(
        f"Grid of 20 for a ridge penalty, 5 folds of {rows:,} × {columns}",
        lambda: best(workflow.tune_grid(folds, grid=grid, metrics=ti.roc_auc)),
        on_one_and_all_cores(search, "lbfgs") | on_one_and_all_cores(search, "newton-cholesky"),
        similar,
    )


def bayes(options):
    """Each side makes 5 first trials and 5 guided ones, in the same ranges."""
    folds, x, y, splits = normalize_label(300, 5, 0.3, 5)
    model = ti.nearest_neighbor(neighbors=ti.tune(), dist_power=ti.tune(), weight_func="rectangular")
    ranges = ti.parameters(ti.neighbors((1, 15)), ti.dist_power((1, 2)))

    def score(trial):
        peer = KNeighborsClassifier(trial.suggest_int("k", 1, 15), p=trial.suggest_float("p", 1, 2))
        return cross_val_score(
            make_pipeline(StandardScaler(), peer), x, y, cv=splits, scoring="roc_auc"
        ).mean()

    def search(sampler):
        study = optuna.create_study(direction="maximize", sampler=sampler(n_startup_trials=5, seed=1))
        study.optimize(score, n_trials=10)
        return study.best_value

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    code = """set.seed(1)
        model <- nearest_neighbor("classification", neighbors = tune(), dist_power = tune(),
            weight_func = "rectangular")
        found <- tune_bayes(model, y ~ ., vfold_cv(d, 5, strata = y), iter = 5, metrics = metric_set(roc_auc),
            param_info = parameters(neighbors(c(1, 15)), dist_power(c(1, 2))))
        show_best(found, metric = "roc_auc")$mean[1]"""
    return Case(
        "Bayesian search of 5 + 5 for neighbours, 5 folds of 300 × 5",
        lambda: best(model.tune_bayes("y ~ .", folds, iter=5, param_info=ranges, metrics=ti.roc_auc, seed=1)),
        {
            "Optuna (TPE)": lambda: search(optuna.samplers.TPESampler),
            "Optuna (Gaussian process)": lambda: search(optuna.samplers.GPSampler),
            "R": in_r(options, code, d=ti.factor(numeric(300, 5, 0.3)[0], "y", levels=[0, 1])),
        },
        lambda ours, theirs: abs(ours - theirs) < 0.02,
    )


def cases(options):
    yield resampled(options, 300, 5, 0.3)
    yield resampled(options, 50_000, 20, 0.02)
    yield from grids()
    yield thresholds(20_000)
    yield penalties(20_000, 20)
    yield bayes(options)
    if options.stroke:
        yield from stroke_grid(options)
