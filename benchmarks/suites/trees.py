"""Tree models, beside their libraries called directly with the same settings."""

import numpy as np
import simulated
import xgboost
from harness import Case
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import tidyimb as ti


def fitting(name, spec, peer_name, peer, rows, *, prevalence=0.05, tolerance=0.03):
    """Both sides must reach the same AUC on rows that they have not seen."""
    frame, x, y = simulated.numeric(rows + 10_000, 10, prevalence)
    train, x_train, y_train = frame[:rows], x[:rows], y[:rows]

    def agree(ours, theirs):
        is_booster = isinstance(theirs, xgboost.Booster)
        scores = theirs.inplace_predict(x[rows:]) if is_booster else theirs.predict_proba(x[rows:])[:, 1]
        our_scores = ours.predict(frame[rows:], "prob")[".pred_1"]
        return abs(roc_auc_score(y[rows:], our_scores) - roc_auc_score(y[rows:], scores)) < tolerance

    return Case(
        f"{name}, {rows:,} × 10",
        lambda: spec.set_args(seed=1).fit("y ~ .", train),
        {peer_name: lambda: peer(x_train, y_train)},
        agree,
    )


def one_row():
    frame, x, y = simulated.numeric(1_000, 10, 0.2)
    fit, peer = ti.rand_forest(seed=1).fit("y ~ .", frame), forest(500).fit(x, y).set_params(n_jobs=1)
    row = frame.head(1)
    return Case(
        "Forest of 500 trees, predicting one row",
        lambda: fit.predict(row, "prob"),
        {"scikit-learn": lambda: peer.predict_proba(x[:1])},
        lambda ours, theirs: np.isclose(ours[".pred_1"][0], theirs[0, 1], atol=0.1),
    )


def forest(trees):
    # A node of 11 bootstrapped rows, the smallest that ranger splits, has about 7 distinct ones.
    return RandomForestClassifier(trees, min_samples_split=7, n_jobs=-1, random_state=1)


def booster(rounds, **parameters):
    return lambda x, y: xgboost.train(parameters, xgboost.QuantileDMatrix(x, y), rounds)


def cases(options):
    yield fitting("Forest of 20 trees", ti.rand_forest(trees=20), "scikit-learn", forest(20).fit, 20_000)
    like_ours = {"eta": 1, "lambda": 0, "max_depth": 30, "subsample": 0.632, "min_child_weight": 5}
    yield fitting(
        "Forest of 20 trees by xgboost",
        ti.rand_forest(engine="xgboost", trees=20),
        "xgboost",
        booster(1, num_parallel_tree=20, colsample_bynode=0.3, **like_ours),
        20_000,
    )
    yield fitting(
        "Balanced forest of 100 trees",
        ti.balanced_rand_forest(trees=100),
        "imbalanced-learn",
        BalancedRandomForestClassifier(100, n_jobs=-1, random_state=1).fit,
        20_000,
    )
    for rows in (20_000, 200_000):
        yield fitting(
            "Boosted trees", ti.boost_tree(), "xgboost", booster(15, objective="binary:logistic"), rows
        )
    yield fitting(
        "Decision tree",
        ti.decision_tree(cost_complexity=0),
        "scikit-learn",
        DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, max_depth=30).fit,
        20_000,
        prevalence=0.3,
        tolerance=0.05,  # only ours is pruned
    )
    bagging = BaggingClassifier(DecisionTreeClassifier(max_depth=30), 4, n_jobs=-1, random_state=1)
    yield fitting("4 bagged trees", ti.bag_tree().set_args(times=4), "scikit-learn", bagging.fit, 20_000)
    yield one_row()
