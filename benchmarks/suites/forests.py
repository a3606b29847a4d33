"""Forests on all cores, beside scikit-learn and ranger. Large tables get fewer trees, to keep the peers' time down."""

import numpy as np
import polars as pl
import simulated
from fitting import Data, amounts, case, classes, rank_alike, tied, two_classes, with_category
from harness import Case
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE
from joblib import cpu_count
from r_session import in_r
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV

import tidyimb as ti

ALIKE = rank_alike(0.03)
RANGER = f"'ranger', num.threads = {cpu_count()}, seed = 1"


def forest(trees):
    # A node of 11 bootstrapped rows, the smallest that ranger splits, has about 7 distinct ones.
    return RandomForestClassifier(trees, min_samples_split=7, n_jobs=-1, random_state=1)


def forest_of_amounts(trees):
    return RandomForestRegressor(trees, min_samples_split=4, max_features="sqrt", n_jobs=-1, random_state=1)


def forest_on_codes(trees):
    def predictions(x, y, new):
        x, new = (rows.assign(x0=rows["x0"].cat.codes) for rows in (x, new))
        return forest(trees).fit(x, y).predict_proba(new)[:, 1]

    return predictions


def errs_alike(y, ours, theirs):
    return np.isclose(np.mean((y - ours) ** 2), np.mean((y - theirs) ** 2), rtol=0.05)


def forests(trees, data, options, peer=forest, agree=ALIKE):
    peers = {"scikit-learn": peer(trees)}
    if data.rows < 2_000:  # threads may cost more than they save
        peers["scikit-learn (one core)"] = peer(trees).set_params(n_jobs=1)
    r = options, f"set_engine(rand_forest(trees = {trees}), {RANGER})"
    return case(f"Forest of {trees} trees", ti.rand_forest(trees=trees, seed=1), data, peers, agree, r=r)


def after_smote(rows, columns):
    """Only the forest is timed, on rows that were sampled beforehand."""
    data = two_classes(rows, columns)
    x, y = SMOTE(random_state=1).fit_resample(data.x[:rows], data.y[:rows])
    size, x, y = len(y), np.vstack([x, data.x[rows:]]), np.concatenate([y, data.y[rows:]])
    frame = pl.DataFrame(x, data.frame.columns[:-1]).with_columns(y=y)
    return Data(size, frame, x, y, ", after SMOTE")


def grid(options, rows=5_000, trees=50):
    frame, x, y = simulated.numeric(rows, 10, 0.2)
    folds, mtry, min_n = ti.vfold_cv(frame, v=3, seed=1), [2, 6], [2, 10, 40]
    workflow = ti.workflow("y ~ .", ti.rand_forest(trees=trees, mtry=ti.tune(), min_n=ti.tune()))
    settings = {"max_features": mtry, "min_samples_split": [max(round(0.632 * (n + 1)), 2) for n in min_n]}
    search = GridSearchCV(
        RandomForestClassifier(trees), settings, scoring="roc_auc", cv=folds, n_jobs=-1, refit=False
    )
    in_tune = f"""
        model <- set_engine(rand_forest('classification', trees = {trees}, mtry = tune(), min_n = tune()), {RANGER})
        found <- tune_grid(model, y ~ ., vfold_cv(mutate(rows, y = factor(y)), 3), metrics = metric_set(roc_auc),
            grid = expand.grid(mtry = c{tuple(mtry)}, min_n = c{tuple(min_n)}))
        max(collect_metrics(found)$mean)"""

    def ours():
        results = workflow.tune_grid(folds, grid=ti.expand_grid(mtry=mtry, min_n=min_n), metrics=ti.roc_auc)
        return results.collect_metrics()["mean"].max()

    return Case(
        f"Forests of {trees} trees, 6 of `mtry` and `min_n` × 3 folds, {rows:,} × 10",
        ours,
        {"scikit-learn": lambda: search.fit(x, y).best_score_, "tune": in_r(options, in_tune, rows=frame)},
        lambda ours, theirs: abs(ours - theirs) < 0.01,
    )


def one_row():
    frame, x, y = simulated.numeric(1_000, 10, 0.2)
    fit, peer = ti.rand_forest(seed=1).fit("y ~ .", frame), forest(500).fit(x, y).set_params(n_jobs=1)
    row = frame.head(1)
    return Case(
        "Forest of 500 trees, only predicting one row",
        lambda: fit.predict(row, "prob"),
        {"scikit-learn": lambda: peer.predict_proba(x[:1])},
        lambda ours, theirs: np.isclose(ours[".pred_1"][0], theirs[0, 1], atol=0.1),
    )


def cases(options):
    yield forests(500, two_classes(1_000, 5, 0.3), options)
    yield forests(100, two_classes(20_000, 10), options)
    yield forests(20, two_classes(100_000, 20), options)
    yield forests(4, two_classes(1_000_000, 10), options, agree=rank_alike(0.06))
    yield forests(100, two_classes(2_000, 2_000, 0.3), options, agree=rank_alike(0.06))
    yield forests(100, tied(50_000, 5), options)
    yield forests(100, with_category(20_000, 5, 1_000), options, forest_on_codes)
    yield forests(50, classes(20_000, 10, 10), options)
    yield forests(50, amounts(20_000, 10), options, forest_of_amounts, errs_alike)
    yield forests(50, after_smote(20_000, 10), options)
    yield grid(options)
    yield one_row()
    yield case(
        "Balanced forest of 100 trees",
        ti.balanced_rand_forest(trees=100, seed=1),
        two_classes(20_000, 10),
        {"imbalanced-learn": BalancedRandomForestClassifier(100, n_jobs=-1, random_state=1)},
        ALIKE,
    )
