"""Tree models, beside their libraries called directly with the same settings."""

import numpy as np
import simulated
import xgboost
from fitting import case, classes, close, rank_alike, tied, two_classes, with_category
from harness import Case
from imblearn.ensemble import BalancedRandomForestClassifier
from joblib import cpu_count
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tidyimb as ti

ALIKE = rank_alike(0.03)


def forest(trees):
    # A node of 11 bootstrapped rows, the smallest that ranger splits, has about 7 distinct ones.
    return RandomForestClassifier(trees, min_samples_split=7, n_jobs=-1, random_state=1)


def forest_on_codes(trees):
    def predictions(x, y, new):
        x, new = (rows.assign(x0=rows["x0"].cat.codes) for rows in (x, new))
        return forest(trees).fit(x, y).predict_proba(new)[:, 1]

    return predictions


def forests(trees, data, options=None, peer=forest, same_engine=True):
    spec = ti.rand_forest(trees=trees, seed=1)
    r = options and (
        options,
        f"set_engine(rand_forest(trees = {trees}), 'ranger', num.threads = {cpu_count()}, seed = 1)",
    )
    peers = {"scikit-learn": peer(trees)}
    if data.rows < 5_000:  # threads may cost more than they save
        peers["scikit-learn (one core)"] = peer(trees).set_params(n_jobs=1)
    return case(f"Forest of {trees} trees", spec, data, peers, ALIKE, r=r, same_engine=same_engine)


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


def booster(rounds, **parameters):
    def predictions(x, y, new):
        found = xgboost.train(parameters, xgboost.QuantileDMatrix(x, y), rounds).inplace_predict(new)
        return found if found.ndim == 1 else found[:, 1]

    return predictions


BOOSTER = booster(15, objective="binary:logistic")


def on_sparse_dummies(x, y, new):
    encoder = OneHotEncoder().fit(x[["x0"]])
    x, new = (sparse.hstack([encoder.transform(rows[["x0"]]), rows.iloc[:, 1:]], "csr") for rows in (x, new))
    return BOOSTER(x, y, new)


def boosting(data, peer=BOOSTER, agree=None, same_engine=True):
    spec, peers = ti.boost_tree(seed=1), {"xgboost": peer}
    return case("Boosted trees", spec, data, peers, agree or close(1e-3), same_engine=same_engine)


def cases(options):
    usual = two_classes(20_000, 10)
    yield forests(500, two_classes(300, 5, 0.3), options, same_engine=False)
    yield forests(20, usual, options)
    yield forests(10, two_classes(5_000, 500, 0.3))
    yield forests(10, classes(20_000, 10, 10))
    yield forests(50, tied(50_000, 5), options, same_engine=False)
    yield forests(10, with_category(20_000, 5, 5_000), peer=forest_on_codes)
    yield one_row()
    like_ours = {"eta": 1, "lambda": 0, "max_depth": 30, "subsample": 0.632, "min_child_weight": 5}
    yield case(
        "Forest of 20 trees by xgboost",
        ti.rand_forest(engine="xgboost", trees=20, seed=1),
        usual,
        {"xgboost": booster(1, num_parallel_tree=20, colsample_bynode=0.3, **like_ours)},
        ALIKE,
        same_engine=True,
    )
    yield case(
        "Balanced forest of 100 trees",
        ti.balanced_rand_forest(trees=100, seed=1),
        usual,
        {"imbalanced-learn": BalancedRandomForestClassifier(100, n_jobs=-1, random_state=1)},
        ALIKE,
    )

    yield boosting(usual)
    yield boosting(two_classes(200_000, 10).in_pandas())
    yield boosting(classes(20_000, 10, 10), booster(15, objective="multi:softprob", num_class=10))
    yield boosting(with_category(10_000, 5, 5_000), on_sparse_dummies, ALIKE, same_engine=False)

    yield case(
        "Decision tree",
        ti.decision_tree(cost_complexity=0),
        two_classes(20_000, 10, 0.3),
        {"scikit-learn": DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, max_depth=30)},
        rank_alike(0.05),  # only ours is pruned
        r=(options, "decision_tree(cost_complexity = 0)"),
        same_engine=True,
    )
    settings = {"n_estimators": 4, "n_jobs": -1, "random_state": 1}
    peers = {
        "scikit-learn (bagging)": BaggingClassifier(DecisionTreeClassifier(max_depth=30), **settings),
        "scikit-learn (a forest)": RandomForestClassifier(max_features=None, max_depth=30, **settings),
    }
    spec = ti.bag_tree(seed=1).set_args(times=4)
    yield case("4 bagged trees", spec, usual, peers, rank_alike(0.05), same_engine=True)
