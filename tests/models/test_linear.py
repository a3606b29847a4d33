import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tests.helpers import arrays, assert_same_values, from_r, ignore_warnings, simulated, unpack

R = from_r("linear")
DATA = unpack(R["data"])
WEIGHTS = {None: None, "weight": "weight", "count": ti.frequency_weights("count")}


def name_of(case):
    return " ".join(str(case[key]) for key in ("formula", "engine", "penalty", "weights") if case.get(key))


class TestLeastSquares:
    @ignore_warnings
    @pytest.mark.parametrize("case", R["lm"], ids=name_of)
    def test_fit_equals_r(self, case):
        fit = ti.linear_reg(engine=case["engine"]).fit(
            case["formula"], DATA, case_weights=WEIGHTS[case["weights"]]
        )
        assert_same_values(fit.tidy(conf_int=True, conf_level=0.9), unpack(case["tidy"]), rtol=1e-6)
        assert_same_values(fit.glance(), unpack(case["glance"]), rtol=1e-7)
        assert_same_values(fit.predict(DATA.head(5)), unpack(case["predictions"]), rtol=1e-8)

    def test_collinear_columns_are_named(self):
        with pytest.warns(ti.TidyimbWarning, match="'twice_a', 'constant' can be computed"):
            fit = ti.linear_reg().fit("amount ~ a + twice_a + constant", DATA)
        assert "collinear" in repr(fit)

    @pytest.mark.parametrize("engine", ["lm", "glm"])
    @pytest.mark.parametrize("y", [[1, 3, 5, 7], [0.1, 0.1, 0.1], [1, 4]], ids=str)
    def test_an_exact_fit_is_reported_and_gives_no_nan(self, engine, y):
        data = pl.DataFrame({"x": range(len(y)), "y": y})
        with pytest.warns(ti.TidyimbWarning, match="reproduces 'y' exactly"):
            fit = ti.linear_reg(engine=engine).fit("y ~ x", data)
        assert fit.predict(data)[".pred"].to_list() == pytest.approx(y)
        for table in (fit.tidy(conf_int=True), fit.glance()):
            assert table.equals(table.fill_nan(None))

    @given(st.integers(0, 1000), st.sampled_from([0, 1e9]))
    def test_an_outcome_far_from_zero_keeps_its_slope(self, seed, shift):
        x, y = np.random.default_rng(seed).integers(-99, 99, (2, 30)).astype(float)
        fit = ti.linear_reg().fit("y ~ x", pl.DataFrame({"x": x, "y": y + shift}))
        assert fit.tidy()["estimate"][1] == pytest.approx(np.polyfit(x, y, 1)[0], abs=1e-12)


class TestMultinomial:
    @pytest.mark.parametrize("case", R["multinom"], ids=name_of)
    def test_fit_equals_r(self, case):
        spec = ti.multinom_reg(penalty=case["penalty"])
        fit = spec.fit(case["formula"], DATA, case_weights=WEIGHTS[case["weights"]], event="low")
        expected = unpack(case["tidy"]).with_columns(
            pl.col("y.level").replace("1", "mid")
        )  # broom loses the label
        assert_same_values(fit.tidy(conf_int=True), expected, rtol=1e-5, atol=1e-6)
        assert_same_values(fit.glance().drop("nobs"), unpack(case["glance"]).drop("nobs"), rtol=1e-8)
        np.testing.assert_allclose(fit.predict(DATA.head(5), "prob"), case["probabilities"], atol=1e-6)

    def test_badly_scaled_columns_give_the_logistic_fit(self):
        found, expected = (
            spec.fit("two ~ year + I(year^2) + income", DATA, event="low").tidy()
            for spec in (ti.multinom_reg(), ti.logistic_reg().set_engine("glm", epsilon=1e-12))
        )
        assert_same_values(found.drop("y.level"), expected, rtol=1e-5)

    @given(st.integers(0, 1000), st.sampled_from([1e-12, 1, 1e7]))
    def test_probabilities_equal_scikit_learn_at_any_scale_of_weights(self, seed, scale):
        data, weights = (
            simulated(90, 40, 20, shift=0.5, seed=seed),
            np.random.default_rng(seed).lognormal(0, 1, 150),
        )
        x, y = arrays(data)
        peer = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10).fit(
            x, y, sample_weight=weights
        )
        fit = ti.multinom_reg().fit(
            "y ~ .", data.with_columns(w=weights * scale), case_weights="w", event="a"
        )
        np.testing.assert_allclose(fit.predict(data, "prob"), peer.predict_proba(x), atol=1e-6)

    def test_collinear_columns_are_named_and_null(self):
        with pytest.warns(ti.TidyimbWarning, match="'twice_a', 'constant' can be computed"):
            fit = ti.multinom_reg().fit("three ~ a + twice_a + constant + b", DATA)
        assert_same_values(
            fit.tidy().drop_nulls(), ti.multinom_reg().fit("three ~ a + b", DATA).tidy(), rtol=1e-6
        )

    def test_weight_decay_shares_an_effect_among_collinear_columns(self):
        with pytest.warns(ti.TidyimbWarning, match="'twice_a' can be computed.*no standard errors"):
            table = ti.multinom_reg(penalty=1).fit("three ~ a + twice_a", DATA).tidy()
        assert table["estimate"][2] == pytest.approx(2 * table["estimate"][1])
        assert table["std.error"].count() == 0

    @pytest.mark.parametrize("apart", "abc")
    def test_a_class_apart_from_the_others_is_reported(self, apart):
        data = simulated(60, 40, 20, shift=0.3).with_columns(pl.col("x1") + 12 * (pl.col("y") == apart))
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'x1'"):
            fit = ti.multinom_reg().fit("y ~ .", data)
        assert ((fit.predict(data)[".pred_class"] == apart) == (data["y"] == apart)).all()
        assert fit.tidy()["std.error"].is_finite().all()

    def test_a_level_that_lacks_a_class_is_reported(self):
        data = simulated(300, 60, 60).with_columns(g=(pl.col("y") != "c") & (pl.int_range(420) < 30))
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'gTRUE' rule out"):
            ti.multinom_reg().fit("y ~ .", data)

    def test_more_columns_than_rows(self):
        with pytest.warns(ti.TidyimbWarning):
            fit = ti.multinom_reg().fit("y ~ .", simulated(4, 2, 1, columns=12))
        assert fit.tidy()["estimate"].count() == 2 * 7

    def test_too_few_iterations_are_reported(self):
        with pytest.warns(ti.TidyimbWarning, match="did not converge in 2 iterations"):
            ti.multinom_reg().set_engine("nnet", maxit=2, trace=False).fit("three ~ a", DATA)


class TestGlmnet:
    @staticmethod
    def fit(formula, penalty, mixture=None, data=DATA, weights=None, family=None, **arguments):
        family = family or {"amount": "gaussian", "two": "binomial"}.get(formula.split()[0], "multinomial")
        model = {"gaussian": ti.linear_reg, "binomial": ti.logistic_reg, "multinomial": ti.multinom_reg}[
            family
        ]
        spec = model(penalty=penalty, mixture=mixture).set_engine("glmnet", **arguments)
        return spec.fit(formula, data, case_weights=weights, event=None if family == "gaussian" else "low")

    @pytest.mark.parametrize(
        ("case", "data"),
        [
            pytest.param(case, data, id=f"{case['family']} {case['formula'].split()[0]} {key} {number}")
            for key, data in {"glmnet": DATA, "wide_glmnet": unpack(R["wide"])}.items()
            for number, case in enumerate(R[key])
        ],
    )
    def test_fit_equals_r_with_the_same_zeros(self, case, data):
        arguments = {name.replace(".", "_"): value for name, value in dict(case["arguments"]).items()}
        weights = WEIGHTS[case["weights"]]
        fit = self.fit(
            case["formula"], case["penalty"], case["mixture"], data, weights, case["family"], **arguments
        )
        found, expected = fit.tidy()["estimate"].to_numpy(), np.array(case["estimates"])
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-7)
        assert ((found == 0) == (np.abs(expected) < 1e-13)).all()
        assert fit.glance()["nulldev"].item() == pytest.approx(case["nulldev"])

    def test_the_tables_have_parsnips_columns(self):
        assert self.fit("two ~ a", 0.1).tidy().columns == ["term", "estimate", "penalty"]
        table = self.fit("three ~ a", 0.1).tidy().drop("estimate")
        assert table.columns == ["class", "term", "penalty"]
        assert table.rows()[1:3] == [("low", "a", 0.1), ("mid", "(Intercept)", 0.1)]

    def test_the_default_is_the_lasso(self):
        assert self.fit("two ~ a + b", 0.05).tidy().equals(self.fit("two ~ a + b", 0.05, 1).tidy())

    @pytest.mark.parametrize("outcome", ["amount", "two", "three"])
    def test_small_ridge_penalties_give_different_fits(self, outcome):
        sizes = [
            (self.fit(f"{outcome} ~ a", penalty, 0).tidy().filter(term="a")["estimate"] ** 2).sum()
            for penalty in (0.01, 0.001, 1e-6)
        ]
        assert sizes[0] * 1.0001 < sizes[1] < sizes[2] / 1.0001

    @pytest.mark.parametrize("penalty", [0, 1e-10])
    @pytest.mark.parametrize(
        ("outcome", "plain", "type"),
        [
            ("amount", ti.linear_reg(), None),
            ("two", ti.logistic_reg(), "prob"),
            ("three", ti.multinom_reg(), "prob"),
        ],
        ids=["amount", "two", "three"],
    )
    def test_a_vanishing_penalty_gives_the_plain_fit_despite_collinear_columns(
        self, penalty, outcome, plain, type
    ):
        found = self.fit(f"{outcome} ~ a + twice_a + constant + b", penalty)
        expected = plain.fit(f"{outcome} ~ a + b", DATA, event=found.event)
        assert_same_values(found.predict(DATA, type), expected.predict(DATA, type), rtol=1e-6, atol=1e-7)

    @given(
        st.integers(0, 1000),
        st.sampled_from([1e-8, 1e-3, 0.05]),
        st.sampled_from([0.3, 1]),
        st.sampled_from([6, 80]),
    )
    def test_no_coefficient_can_be_improved(self, seed, penalty, mixture, columns):
        """The optimality conditions, on classes that may be separable and columns that may outnumber the rows."""
        data = simulated(40, 3, columns=columns, shift=1.5, seed=seed)
        x, y = arrays(data)
        fit = ti.logistic_reg(penalty=penalty, mixture=mixture, engine="glmnet").fit("y ~ .", data)
        b = fit.tidy()["estimate"].to_numpy()[1:] * x.std(axis=0)
        residuals = y - fit.predict(data, "prob")[".pred_b"].to_numpy()
        pull = residuals @ (x - x.mean(axis=0)) / x.std(axis=0) / len(y) - penalty * (1 - mixture) * b
        assert residuals.mean() == pytest.approx(0, abs=1e-9)
        assert pull[b != 0] == pytest.approx(penalty * mixture * np.sign(b[b != 0]), abs=1e-9, rel=1e-5)
        assert (np.abs(pull) <= penalty * mixture * (1 + 1e-5) + 1e-9).all()

    def test_separation_without_a_penalty_is_reported(self):
        data = pl.DataFrame({"x": range(10), "y": [0] * 6 + [1] * 4})
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'x'"):
            ti.logistic_reg(penalty=0, engine="glmnet").fit("y ~ x", data)

    def test_a_class_of_one_row_gets_its_share_under_a_strong_penalty(self):
        data = simulated(30, 9, 1)
        fit = ti.multinom_reg(penalty=1, engine="glmnet").fit("y ~ .", data, event="a")
        assert fit.predict(data, "prob").row(0) == pytest.approx((30 / 40, 9 / 40, 1 / 40))

    def test_a_term_can_be_spared_by_name(self):
        table = self.fit("two ~ a + b", 1, penalty_factor={"b": 0}).tidy()
        alone = ti.logistic_reg().fit("two ~ b", DATA, event="low").tidy()["estimate"]
        assert table["estimate"].to_list() == pytest.approx([alone[0], 0, alone[1]])

    @pytest.mark.parametrize(
        ("formula", "arguments", "message"),
        [
            ("two ~ a", {"penalty": None}, "needs one number for `penalty`"),
            ("two ~ a + b", {"penalty_factor": [1]}, "has 1 number, but the terms are 'a', 'b'"),
            ("two ~ income", {"penalty_factor": {"incme": 1}}, "Did you mean 'income'"),
            ("two ~ a", {"penalty_factor": [-1]}, "at least 0, not -1"),
            ("two ~ a", {"penalty_factor": [0]}, "0 for every term"),
            ("two ~ a", {"standardize": "no"}, "`standardize` cannot be 'no'"),
            ("two ~ constant", {}, "Every predictor is constant: 'constant'"),
            ("two ~ I(a * 1e200)", {}, "too large or too small"),
            ("three ~ a", {"family": "binomial"}, "3 classes.*Use multinom_reg"),
            ("constant ~ a", {"family": "gaussian"}, "'constant' is always 1"),
        ],
    )
    def test_mistakes(self, formula, arguments, message):
        with pytest.raises(ti.TidyimbError, match=message):
            self.fit(formula, **{"penalty": 0.1} | arguments)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (ti.linear_reg(penalty=0.1), '"lm" is unpenalised'),
        (ti.logistic_reg(mixture=1), "cannot use mixture=1"),
        (ti.multinom_reg(penalty=0.1, mixture=0.5), "cannot use mixture=0.5"),
    ],
    ids=repr,
)
def test_arguments_that_an_engine_lacks_are_refused(spec, message):
    with pytest.raises(ti.ArgumentError, match=message):
        spec.fit("two ~ a", DATA)


@pytest.mark.parametrize(
    "spec", [ti.multinom_reg(), ti.multinom_reg(penalty=0.01, engine="glmnet")], ids=repr
)
def test_a_fit_does_not_grow_with_the_rows(spec):
    small, large = (len(pickle.dumps(spec.fit("y ~ .", simulated(n, n, n)))) for n in (80, 4000))
    assert large < small + 500  # the training summary gains its last bins


@pytest.mark.parametrize("unit", [1e200, 1e-200])
@pytest.mark.parametrize(
    "spec",
    [
        ti.logistic_reg(),
        ti.multinom_reg(),
        ti.linear_reg(),
        ti.discrim_linear(),
        ti.discrim_quad(),
        ti.naive_Bayes(),
    ],
    ids=lambda spec: spec.name,
)
def test_a_column_whose_squares_do_not_fit_a_float_is_named(spec, unit):
    with pytest.raises(ti.DataError, match="'a' are too large or too small"):
        spec.fit("y ~ a", DATA.select(pl.col("a") * unit, y=pl.col("flag").cast(pl.Int64)))
