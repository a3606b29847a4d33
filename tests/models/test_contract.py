"""What every model must do, with every engine."""

import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings, score, simulated

pytestmark = ignore_warnings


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
    quick = {"trees": 30} | ({"penalty": 0.01} if engine == "glmnet" else {})
    return spec.set_args(**{key: value for key, value in quick.items() if key in spec.arguments})


for _name in ti.__all__:
    getattr(ti, _name)  # a model's class exists only once its module has loaded

SPECS = {
    f"{kind.name}-{engine}": _make(kind.name, engine)
    for kind in dict.fromkeys(_kinds())
    for engine in kind.engines or [None]
}
TWO_CLASSES_ONLY = (
    "logistic_reg",
    "isolation_forest",
    "aakr",
    "aann",
)
LEARNS_NOTHING = "null_model"


def having(mode, unless=()):
    chosen = {
        k: s for k, s in SPECS.items() if mode in s.modes and mode in s.backend.modes and s.name not in unless
    }
    return pytest.mark.parametrize("spec", chosen.values(), ids=chosen)


@cache
def classes(*counts, seed=0):
    """Unscaled columns, one of them nominal."""
    data = simulated(*counts, columns=3, shift=2, seed=seed)
    return data.with_columns(
        pl.col("x2") * 1000 + 5e4, g=np.random.default_rng(seed).choice(["u", "v", "w"], data.height)
    )


@cache
def amounts(seed=0):
    noise = np.random.default_rng(seed + 10).normal(size=200)
    return classes(200, seed=seed).with_columns(y=100 + 20 * pl.col("x1") + 10 * (pl.col("g") == "v") + noise)


def probabilities(fit, data):
    return fit.predict(data, "prob" if fit.classes else "numeric")


@having("classification")
class TestClassifier:
    @pytest.mark.parametrize("levels", [None, ["b", "a"], ["a", "b"]], ids=str)
    def test_probabilities_sum_to_one_and_follow_the_right_level(self, spec, levels):
        train, test = (
            ti.factor(d, "y", levels) if levels else d for d in (classes(160, 40), classes(160, 40, seed=1))
        )
        rows = spec.fit("y ~ .", train, event="b").augment(test)
        assert rows.columns[:3] == [".pred_class", ".pred_b", ".pred_a"]
        assert rows[".pred_b"].dtype == pl.Float64
        assert rows[".pred_b"].is_between(0, 1).all()
        assert (rows[".pred_a"] + rows[".pred_b"]).to_numpy() == pytest.approx(1, abs=1e-9)
        assert ((rows[".pred_class"] == "b") == (rows[".pred_b"] >= 0.5)).all()
        if spec.name == LEARNS_NOTHING:
            assert rows[".pred_b"].to_numpy() == pytest.approx(0.2)
        else:
            assert score(ti.roc_auc(rows, "y")) > 0.8

    def test_weights_count_or_are_refused(self, spec):
        data = simulated(160, 60, shift=0.5)
        if not spec.backend.takes_weights:
            with pytest.raises(ti.ArgumentError, match="cannot use case weights"):
                spec.fit("y ~ .", data, case_weights={"b": 9})
            return
        plain, weighted = (spec.fit("y ~ .", data, case_weights=w) for w in (None, {"b": 9}))
        new = simulated(300, 100, shift=0.5, seed=1)
        assert (
            probabilities(weighted, new)[".pred_b"].mean()
            > probabilities(plain, new)[".pred_b"].mean() + 0.02
        )

    def test_the_scale_of_importance_weights_does_not_matter(self, spec):
        if spec.backend.takes_weights:
            data = classes(160, 40)
            small, large = (
                spec.fit("y ~ .", data, case_weights={"a": w, "b": 4 * w}) for w in (2**-10, 2**10)
            )
            assert_same_values(probabilities(small, data), probabilities(large, data), atol=1e-4)


@having("classification", unless=TWO_CLASSES_ONLY)
def test_three_classes(spec):
    train, test = (ti.factor(classes(90, 60, 50, seed=seed), "y", ["c", "a", "b"]) for seed in (0, 1))
    rows = spec.fit("y ~ .", train, event="b").augment(test)
    table = rows.select(".pred_b", ".pred_c", ".pred_a").to_numpy()
    assert table.sum(axis=1) == pytest.approx(1, abs=1e-9)
    assert rows[".pred_class"].to_list() == np.array(["b", "c", "a"])[table.argmax(axis=1)].tolist()
    assert spec.name == LEARNS_NOTHING or score(ti.accuracy(rows, "y")) > 0.7


@having("regression", unless=("sklearn_model",))
def test_regression(spec):
    rows = spec.fit("y ~ .", amounts()).augment(amounts(1))
    assert rows.columns[:2] == [".pred", ".resid"]
    assert (rows["y"] - rows[".pred"]).to_list() == pytest.approx(rows[".resid"].to_list())
    explained = 1 - (rows[".resid"] ** 2).mean() / rows["y"].var()
    assert explained > (-0.1 if spec.name == LEARNS_NOTHING else 0.6)


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
class TestEveryModel:
    @pytest.fixture
    def data(self, spec):
        return classes(160, 40) if "classification" in spec.modes else amounts()

    def test_the_same_seed_gives_the_same_fit_and_the_spec_is_unchanged(self, spec, data):
        before, unseeded = repr(spec), spec.set_args(seed=None)
        assert probabilities(spec.fit("y ~ .", data), data).equals(
            probabilities(spec.fit("y ~ .", data), data)
        )
        results = []
        for _ in range(2):
            ti.set_seed(5)
            results.append(probabilities(ti.workflow(ti.recipe("y ~ ."), unseeded).fit(data), data))
        assert results[0].equals(results[1])
        assert repr(spec) == before
        assert spec.backend.library in before

    def test_the_order_and_the_names_of_the_columns_do_not_matter(self, spec, data):
        fit, backwards = spec.fit("y ~ x1 + x2 + x3 + g", data), data.select(data.columns[::-1])
        expected = probabilities(fit, data)
        assert probabilities(fit, backwards).equals(expected)
        assert probabilities(spec.fit("y ~ x1 + x2 + x3 + g", backwards), data).equals(expected)
        odd = data.rename({"x1": "a<b", "x2": "^[c]$", "x3": "*"})
        assert probabilities(spec.fit("y ~ .", odd), odd).equals(expected)

    def test_a_row_is_predicted_alike_alone_lazily_and_after_pickling(self, spec, data):
        fit = spec.fit("y ~ .", data)
        expected = fit.augment(data)
        for rows in (0, 1):
            assert_same_values(fit.augment(data.head(rows)), expected.head(rows), rtol=1e-5, atol=1e-6)
        assert_same_values(fit.augment(data.lazy()).collect(), expected, rtol=1e-5, atol=1e-6)
        assert pickle.loads(pickle.dumps(fit)).augment(data).equals(expected)
        assert spec.name in repr(fit)

    def test_frequency_weights_equal_repeated_rows(self, spec, data):
        counts = np.arange(data.height) % 3 + 1
        counted = spec.fit("y ~ .", data.with_columns(n=counts), case_weights=ti.frequency_weights("n"))
        repeated = spec.fit("y ~ .", data[np.repeat(np.arange(data.height), counts)])
        assert_same_values(probabilities(counted, data), probabilities(repeated, data), rtol=1e-4, atol=1e-4)

    def test_missing_values_are_taken_or_named(self, spec, data):
        gappy = data.with_columns(pl.col("x1").shift(3))
        if spec.backend.missing == "refuse":
            with pytest.raises(ti.DataError, match="missing values in 'x1'.*step_impute"):
                spec.fit("y ~ .", gappy)
        found = probabilities(spec.fit("y ~ .", data if spec.backend.missing == "refuse" else gappy), gappy)
        assert found.to_series().null_count() == (0 if spec.backend.missing == "allow" else 3)

    def test_a_new_level_is_never_scored_silently(self, spec, data):
        fit = spec.fit("y ~ .", data)
        with pytest.warns(ti.TidyimbWarning, match="'g' has the new level 'z'"):
            assert (
                probabilities(fit, data.head(2).with_columns(g=pl.Series(["z", "u"])))
                .to_series()
                .null_count()
                == 1
            )

    def test_a_level_that_a_step_makes_for_new_data_is_scored(self, spec, data):
        fit = ti.workflow(ti.recipe("y ~ .").step_novel().step_unknown(), spec).fit(data)
        found = probabilities(fit, data.head(2).with_columns(g=pl.Series(["z", None])))
        assert found.to_series().is_finite().sum() == 2

    def test_a_constant_column_does_no_harm(self, spec, data):
        padded = data.with_columns(constant=3.0)
        assert probabilities(spec.fit("y ~ .", padded), padded).to_series().is_finite().sum() == data.height


@pytest.mark.parametrize("skip", [False, True])
def test_residuals_are_on_the_scale_of_the_predictions(skip):
    data = amounts()
    by_recipe = ti.workflow(ti.recipe("y ~ x1").step_log("y", skip=skip), ti.linear_reg()).fit(data)
    for fit in (by_recipe, ti.linear_reg().fit("log(y) ~ x1", data)):
        rows = fit.augment(data)
        assert (rows[".pred"] + rows[".resid"]).to_list() == pytest.approx(data["y"].log().to_list())
        assert ".resid" not in fit.augment(data.drop("y"))
