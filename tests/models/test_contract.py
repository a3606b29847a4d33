"""What every model must do, with every engine."""

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.testing import check_engine


def _kinds(base=ti.ModelSpec):
    for kind in base.__subclasses__():
        yield from ([kind] if "name" in vars(kind) and kind.__module__.startswith("tidyimb") else [])
        yield from _kinds(kind)


def _make(name, engine):
    from sklearn.linear_model import LogisticRegression

    needed = {
        "sklearn_model": [LogisticRegression()],
        "undersample_ensemble": [ti.multinom_reg()],
        "balanced_bagging": [ti.multinom_reg()],
    }
    spec = getattr(ti, name)(*needed.get(name, []))
    spec = spec.set_engine(engine, seed=1) if engine else spec.set_args(seed=1)
    if name == "auto_ml":
        return spec.set_args(effort="quick", members=["linear"])
    quick = {"trees": 30, "frac_common_cov": 0.5, "frac_identity": 0} | (
        {"penalty": 0.01} if engine == "glmnet" else {}
    )
    return spec.set_args(**{key: value for key, value in quick.items() if key in spec._arguments})


for _name in ti.__all__:
    getattr(ti, _name)  # a model's class exists only once its module has loaded

SPECS = {
    f"{kind.name}-{engine}": _make(kind.name, engine)
    for kind in dict.fromkeys(_kinds())
    for engine in kind.engines or [None]
}
TWO_CLASSES_ONLY = ("logistic_reg", "isolation_forest", "aakr", "aann")
SKIPPED = {
    **dict.fromkeys(TWO_CLASSES_ONLY, ("three_classes",)),
    "null_model": ("two_classes", "three_classes", "regression"),  # it learns nothing, and is tested below
    "sklearn_model": ("regression",),  # this one wraps a classifier
}
CONSTANT = "^(constant_column|new_levels): .*(collinear or constant|what is constant)"
WARNINGS = {
    **dict.fromkeys(("logistic_reg-glm", "multinom_reg-nnet", "linear_reg-lm", "linear_reg-glm"), CONSTANT),
    **dict.fromkeys(
        ("discrim_linear-MASS", "discrim_quad-MASS", "discrim_regularized-klaR", "poisson_reg-glm"), CONSTANT
    ),
    **dict.fromkeys(("naive_Bayes-klaR", "naive_Bayes-naivebayes"), CONSTANT),
    # A member's few rows can be separated, and scikit-learn's solver wants scaled columns.
    **dict.fromkeys(("undersample_ensemble-None", "balanced_bagging-None"), (CONSTANT, "Perfect separation")),
    "sklearn_model-None": "failed to converge",
}


@pytest.mark.parametrize("name", SPECS)
def test_every_engine(name):
    spec = SPECS[name]
    check_engine(spec, skip=SKIPPED.get(spec.name, ()), allow_warnings=WARNINGS.get(name, ()))


@pytest.mark.parametrize("levels", [["b", "a"], ["a", "b"], ["c", "a", "b"]], ids="".join)
def test_the_null_model_gives_each_level_its_share(levels):
    counts = dict(zip(sorted(levels), (160, 40, 50), strict=False))
    data = ti.factor(simulated(*counts.values()), "y", levels)
    found = ti.null_model().fit("y ~ .", data, event="b").predict(data, "prob").row(0, named=True)
    assert found == pytest.approx({f".pred_{level}": count / data.height for level, count in counts.items()})


@pytest.mark.parametrize("skip", [False, True])
def test_residuals_are_on_the_scale_of_the_predictions(skip):
    data = simulated(200).with_columns(y=100 + 20 * pl.col("x1") + pl.col("x2"))
    by_recipe = ti.workflow(ti.recipe("y ~ x1").step_log("y", skip=skip), ti.linear_reg()).fit(data)
    for fit in (by_recipe, ti.linear_reg().fit("log(y) ~ x1", data)):
        rows = fit.augment(data)
        assert (rows[".pred"] + rows[".resid"]).to_list() == pytest.approx(data["y"].log().to_list())
        assert ".resid" not in fit.augment(data.drop("y"))
