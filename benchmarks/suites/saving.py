"""Saving and loading a fit, beside joblib with the matching scikit-learn pipeline."""

import tempfile
from pathlib import Path

import joblib
import simulated
from harness import Case
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import tidyimb as ti

ROWS, NEW_ROWS = 10_000, 5_000


def saving_and_loading(name, spec, estimator, folder):
    """What each side loads must reach the same AUC on new rows. Only `save` waits for the disk to finish."""
    frame, x, y = simulated.numeric(ROWS + NEW_ROWS, 10, 0.1)
    fit = ti.workflow(ti.recipe("y ~ .").step_normalize(), spec).fit(frame[:ROWS])
    pipeline = make_pipeline(StandardScaler(), estimator).fit(x[:ROWS], y[:ROWS])
    ours, theirs = folder / "fit.tidyimb", folder / "fit.joblib"
    ti.save(fit, ours)
    joblib.dump(pipeline, theirs)

    def agree(*_):
        scores = (
            ti.load(ours).predict(frame[ROWS:], "prob")[".pred_1"],
            joblib.load(theirs).predict_proba(x[ROWS:])[:, 1],
        )
        return abs(roc_auc_score(y[ROWS:], scores[0]) - roc_auc_score(y[ROWS:], scores[1])) < 0.03

    yield Case(
        f"Save {name}", lambda: ti.save(fit, ours), {"joblib": lambda: joblib.dump(pipeline, theirs)}, agree
    )
    yield Case(f"Load {name}", lambda: ti.load(ours), {"joblib": lambda: joblib.load(theirs)}, agree)


def cases(options):
    models = {
        "a logistic regression": (ti.logistic_reg(), LogisticRegression()),
        "200 boosted trees": (ti.boost_tree(trees=200, seed=1), XGBClassifier(n_estimators=200)),
        "a forest of 500 trees": (
            ti.rand_forest(seed=1),
            RandomForestClassifier(500, min_samples_split=7, n_jobs=-1, random_state=1),
        ),
    }
    for name, (spec, estimator) in models.items():
        if any(
            options.match.lower() in f"{verb} {name}" for verb in ("save", "load")
        ):  # fitting takes a while
            with tempfile.TemporaryDirectory() as folder:
                yield from saving_and_loading(name, spec, estimator, Path(folder))
