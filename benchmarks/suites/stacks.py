"""Stacks, and selecting predictors by a score."""

import numpy as np
from harness import Case
from simulated import numeric
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import tidyimb as ti

LINEAR = [
    (ti.logistic_reg(), LogisticRegression(C=1e6)),
    (ti.discrim_quad(), QuadraticDiscriminantAnalysis()),
]
FOREST = [
    (ti.rand_forest(trees=50, min_n=10), RandomForestClassifier(50, min_samples_split=10, random_state=1))
]
NEIGHBORS = [
    (ti.nearest_neighbor(neighbors=k, weight_func="rectangular"), KNeighborsClassifier(k))
    for k in (15, 30, 60)
]


def stack(title, members, rows, columns):
    """Each side makes five folds of held-out predictions, blends them, fits its members and predicts new rows."""
    frame, x, y = numeric(rows + 2_000, columns, 0.1)
    candidates = ti.stacks()
    for model, _ in members:
        candidates = candidates.add_candidates(ti.workflow("y ~ .", model))

    def ours():
        fit = candidates.blend_predictions(seed=1).fit(frame.head(rows))
        return fit.predict(frame.slice(rows), "prob")[".pred_1"]

    def theirs(jobs):
        peer = StackingClassifier(
            [(str(number), each) for number, (_, each) in enumerate(members)], n_jobs=jobs
        )
        return peer.fit(x[:rows], y[:rows]).predict_proba(x[rows:])[:, 1]

    return Case(
        f"Stack of {title}, {rows:,} × {columns}",
        ours,
        {"scikit-learn": lambda: theirs(1), "scikit-learn (all cores)": lambda: theirs(-1)},
        lambda a, b: roc_auc_score(y[rows:], a) > roc_auc_score(y[rows:], b) - 0.01,
    )


def selection(rows, columns):
    frame, x, y = numeric(rows, columns, 0.1)
    recipe, peer = (
        ti.recipe("y ~ .").step_predictor_best(prop_terms=0.1),
        SelectKBest(f_classif, k=columns // 10),
    )
    return Case(
        f"Select a tenth of the predictors by ANOVA, {rows:,} × {columns:,}",
        lambda: recipe.prep(frame).juice(),
        {"scikit-learn": lambda: peer.fit_transform(x, y)},
        lambda ours, theirs: np.array_equal(ours.drop("y").to_numpy(), theirs),
    )


def cases(options):
    yield stack("two simple models and a forest", LINEAR + FOREST, 1_000, 10)
    yield stack("two simple models and a forest", LINEAR + FOREST, 10_000, 10)
    yield stack("two simple models and three of neighbours", LINEAR + NEIGHBORS, 5_000, 10)
    yield stack("two simple models", LINEAR, 200_000, 20)
    yield selection(1_000, 50)
    yield selection(500, 10_000)
    yield selection(200_000, 100)
