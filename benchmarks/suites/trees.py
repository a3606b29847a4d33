"""Boosting and single trees, beside their libraries called directly with the same settings."""

from dataclasses import replace

import lightgbm
import xgboost
from fitting import amounts, case, classes, close, rank_alike, two_classes, with_category
from scipy import sparse
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tidyimb as ti

ALIKE = rank_alike(0.03)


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


def beside_scikit_learn_interfaces():
    """With the same settings on both sides, so that the trees are the same."""
    light, rising = ti.boost_tree(engine="lightgbm", seed=1), {"x1": 1}
    nominal = with_category(20_000, 5, 200)
    # LightGBM would take an ordered category for a number.
    nominal = replace(nominal, x=nominal.x.assign(x0=nominal.x["x0"].cat.as_unordered()))
    tables = two_classes(2_000, 10), two_classes(200_000, 10), classes(20_000, 10, 5), nominal
    for data in (*tables, amounts(20_000, 10)):
        kind = lightgbm.LGBMRegressor if data.y.dtype.kind == "f" else lightgbm.LGBMClassifier
        yield case("LightGBM", light, data, {kind.__name__: kind(verbose=-1)}, close(1e-3), same_engine=True)

    like_ours = {"n_estimators": 15, "learning_rate": 0.3, "max_depth": 6}
    yield case(
        "xgboost on categories",
        ti.boost_tree(seed=1).set_args(enable_categorical=True),
        nominal,
        {"XGBClassifier": xgboost.XGBClassifier(enable_categorical=True, **like_ours)},
        close(1e-3),
        same_engine=True,
    )
    yield case(
        "xgboost with a monotone constraint",
        ti.boost_tree(seed=1).set_args(monotone_constraints=rising),
        two_classes(20_000, 10).in_pandas(),
        {"XGBClassifier": xgboost.XGBClassifier(monotone_constraints=rising, **like_ours)},
        close(1e-3),
        same_engine=True,
    )


def cases(options):
    usual = two_classes(20_000, 10)
    like_ours = {"eta": 1, "lambda": 0, "max_depth": 30, "subsample": 0.632, "min_child_weight": 5}
    yield case(
        "Forest of 20 trees by xgboost",
        ti.rand_forest(engine="xgboost", trees=20, seed=1),
        usual,
        {"xgboost": booster(1, num_parallel_tree=20, colsample_bynode=0.3, **like_ours)},
        ALIKE,
        same_engine=True,
    )

    yield boosting(usual)
    yield boosting(two_classes(200_000, 10).in_pandas())
    yield boosting(classes(20_000, 10, 10), booster(15, objective="multi:softprob", num_class=10))
    yield boosting(with_category(10_000, 5, 5_000), on_sparse_dummies, ALIKE, same_engine=False)
    yield from beside_scikit_learn_interfaces()

    yield case(
        "Decision tree",
        ti.decision_tree(cost_complexity=0),
        two_classes(20_000, 10, 0.3),
        {"scikit-learn": DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, max_depth=30)},
        rank_alike(0.05),  # only ours is pruned
        r=(options, "decision_tree(cost_complexity = 0)"),
    )
    settings = {"n_estimators": 4, "n_jobs": -1, "random_state": 1}
    peers = {
        "scikit-learn (bagging)": BaggingClassifier(DecisionTreeClassifier(max_depth=30), **settings),
        "scikit-learn (a forest)": RandomForestClassifier(max_features=None, max_depth=30, **settings),
    }
    spec = ti.bag_tree(seed=1).set_args(times=4)
    yield case("4 bagged trees", spec, usual, peers, rank_alike(0.05))
