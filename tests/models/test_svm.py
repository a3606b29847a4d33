from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import FIXTURES, assert_same_values, from_r, score, simulated, unpack
from tidyimb.models.svm import engine as svm
from tidyimb.models.svm import platt

R = from_r("svm")
TRAIN, TEST = unpack(R["train"]), unpack(R["test"])
SPECS = {
    "svm_rbf": ti.svm_rbf(),
    "svm_poly": ti.svm_poly(degree=2, scale_factor=0.1),
    "kernlab": ti.svm_linear(engine="kernlab"),
    "LiblineaR": ti.svm_linear(),
}
every_svm = pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)


def chance(fit, data, level="b"):
    return fit.predict(data, "prob")[f".pred_{level}"].to_numpy()


def decisions(fit, data):
    return fit.extract_fit_engine().decision_values(fit.input.design.matrix(data))[:, 0]


@pytest.mark.parametrize("case", R["kernlab"], ids=lambda case: f"{case['model']} {case['formula']}")
def test_kernlabs_machines_and_its_sigma_from_the_same_seed(case):
    spec = getattr(ti, case["model"])(**dict(case["arguments"]))
    spec = spec.set_engine("kernlab", seed=7, tol=1e-6, **dict(case["engine_args"]))
    fit = spec.fit(case["formula"], TRAIN, **{"event": "sick"} if case["formula"].startswith("y") else {})
    assert decisions(fit, TEST) == pytest.approx(case["values"], abs=2e-3)
    if case["sigma"]:
        assert fit.extract_fit_engine().machines[0].kernel.gamma == pytest.approx(case["sigma"])


@pytest.mark.parametrize("case", R["liblinear"], ids=lambda case: f"type {case['type']}")
def test_liblinears_coefficients(case):
    spec = ti.svm_linear(cost=case["cost"]).set_engine(
        "LiblineaR", type=case["type"], scaled=False, epsilon=1e-6
    )
    formula = f"{'y' if case['type'] < 10 else 'amount'} ~ a + flag"
    table = spec.fit(formula, TRAIN.cast({"flag": pl.Float64})).tidy()
    assert table["term"].to_list() == ["a", "flag", "Bias"]
    assert table["estimate"].to_list() == pytest.approx(case["estimate"], rel=2e-3, abs=1e-3)


@cache
def complete(name):
    data = getattr(ti.datasets, name)().drop_nulls()
    return (
        data.filter(pl.col("Home") != "ignore", pl.col("Marital") != "divorced") if "Home" in data else data
    )


def held_out_scores(case):
    """The mean AUC and Brier score on R's splits."""
    outcome, found = case["outcome"], []
    for seed in case["seeds"]:
        split = ti.initial_split(complete(case["data"]), prop=case["prop"], strata=outcome, seed=seed)
        rec = ti.recipe(f"{outcome} ~ .")
        rec = rec.step_dummy().step_zv().step_normalize() if case["model"] == "LiblineaR" else rec
        flow = ti.workflow(rec, SPECS[case["model"]].set_args(seed=seed), event_level="first")
        rows = flow.fit(split.training()).augment(split.testing())
        found.append([score(metric(rows, outcome)) for metric in (ti.roc_auc, ti.brier_class)])
    return np.mean(found, axis=0)


@pytest.mark.parametrize("case", R["accuracy"], ids=lambda case: f"{case['data']} {case['model']}")
def test_as_accurate_as_r(case):
    auc, brier = held_out_scores(case)
    assert auc == pytest.approx(np.mean(case["auc"]), abs=0.002)
    assert case["model"] == "LiblineaR" or brier == pytest.approx(np.mean(case["brier"]), abs=0.002)


@every_svm
def test_the_class_agrees_with_the_probability_under_class_weights(spec):
    data = pl.read_csv(FIXTURES / "overlap.csv")
    plain = spec.fit("y ~ .", data).augment(data)
    by_case = spec.fit("y ~ .", data, case_weights={1: 5})
    by_engine = spec.set_args(**{spec._backend.class_weights: {1: 5}}).fit("y ~ .", data)
    for rows in (by_case.augment(data), by_engine.augment(data)):
        assert ((rows[".pred_class"] == "1") == (rows[".pred_1"] >= 0.5)).all()
        assert score(ti.recall(rows, "y")) > score(ti.recall(plain, "y"))
        assert rows[".pred_1"].mean() > plain[".pred_1"].mean() + 0.1


@every_svm
def test_the_units_of_the_columns_do_not_matter_even_beside_a_constant(spec):
    spec, data = spec.set_args(seed=1), simulated(60, 30)
    rescaled = data.with_columns(pl.col("x1") * 1024 + 7, constant=0.1)
    assert chance(spec.fit("y ~ .", rescaled), rescaled) == pytest.approx(
        chance(spec.fit("y ~ .", data), data), abs=5e-3
    )


class TestProbabilities:
    def test_upsampled_copies_of_noise_give_no_confidence(self):
        train, test = (simulated(190, 10, columns=10, shift=0, seed=seed) for seed in (0, 1))
        fit = ti.workflow(ti.recipe("y ~ .").step_upsample(), ti.svm_rbf(cost=10)).fit(train)
        # The machine separates the training rows, so copies in other folds would put most probabilities near 0.
        assert np.median(chance(fit, test)) == pytest.approx(0.5, abs=0.2)

    @every_svm
    def test_twins_in_discrete_data_are_not_copies(self, spec):
        counts = {("u", "a"): 45, ("u", "b"): 5, ("v", "a"): 5, ("v", "b"): 20}
        data = pl.DataFrame([row for row, n in counts.items() for _ in range(n)], ["g", "y"], orient="row")
        found = chance(spec.fit("y ~ g", data), pl.DataFrame({"g": ["u", "v"]}))
        assert found == pytest.approx([0.1, 0.8], abs=0.05)

    @pytest.mark.parametrize("rare", [2, 3, 5])
    @pytest.mark.parametrize("seed", range(3))
    def test_a_tiny_class_never_turns_the_ranking_over(self, rare, seed):
        data = simulated(60, rare, shift=0.5, seed=seed)
        fit = ti.svm_rbf().fit("y ~ .", data)
        assert np.all(np.diff(chance(fit, data)[np.argsort(decisions(fit, data))]) >= 0)
        assert np.median(chance(fit, data)) < 0.2

    @every_svm
    @pytest.mark.parametrize("copies", [1, 20])
    def test_one_distinct_row_in_a_class_is_warned_of(self, spec, copies):
        data = simulated(40, 1, shift=6)
        rare = data.filter(y="b")
        with pytest.warns(ti.TidyimbWarning, match="class 'b' has too few distinct rows"):
            fit = spec.fit("y ~ .", pl.concat([data, *[rare] * (copies - 1)]))
        assert 0.3 < chance(fit, rare)[0] < 0.9

    def test_the_sigmoid_is_platts(self):
        from sklearn.calibration import _sigmoid_calibration

        rng = np.random.default_rng(0)
        positive = rng.random(80) < 0.2
        values = rng.normal(size=80) + 2 * positive
        found = platt.PlattSigmoid.learn(values, positive, np.ones(80), np.arange(80))
        assert [-found.slope, -found.intercept] == pytest.approx(
            _sigmoid_calibration(values, positive), abs=1e-4
        )

    def test_coupling_is_kernlabs(self):
        found = platt.couple(1 - np.array(R["coupling"]["pairwise"]), 3)
        assert found == pytest.approx(np.array(R["coupling"]["coupled"]))

    @given(st.lists(st.floats(0.01, 1), min_size=2, max_size=6))
    def test_coupling_recovers_consistent_probabilities(self, odds):
        p = np.array(odds) / sum(odds)
        pairwise = [p[second] / (p[first] + p[second]) for first, second in platt.class_pairs(len(p))]
        assert platt.couple(np.array([pairwise]), len(p))[0] == pytest.approx(p)

    @pytest.mark.filterwarnings("ignore:.*too few distinct rows")
    @settings(max_examples=25)
    @given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), max_size=20))
    def test_any_small_tied_data_give_probabilities(self, rows):
        data = pl.DataFrame([(0, "a"), (0, "b"), *rows], ["x", "y"], orient="row")
        table = ti.svm_rbf().fit("y ~ x", data).predict(data, "prob").to_numpy()
        assert table.min() >= 0
        assert table.sum(axis=1) == pytest.approx(1)


def test_tidy_gives_the_boundary_in_the_predictors_units():
    fit = ti.svm_linear().fit("amount ~ a + b + size", TRAIN)
    table = fit.tidy()
    assert table["term"].to_list() == ["a", "b", "size[1]", "size[2]", "Bias"]
    columns = TEST.select("a", "b", large=pl.col("size") == "large", small=pl.col("size") == "small", one=1)
    assert_same_values(
        fit.predict(TEST), pl.DataFrame({".pred": columns.to_numpy() @ table["estimate"].to_numpy()})
    )
    pairs = ti.svm_linear().fit("y ~ x1", simulated(30, 30, 30, shift=3)).tidy().filter(term="x1")
    assert pairs.select("class", "against").rows() == [("b", "a"), ("c", "a"), ("c", "b")]
    assert pairs["estimate"].min() > 0


@every_svm
def test_a_constant_outcome_and_an_absurd_row(spec):
    fit = spec.set_mode("regression").fit("amount ~ a", TRAIN.with_columns(amount=2.5))
    assert fit.predict(TEST)[".pred"].to_list() == pytest.approx([2.5] * 30)
    with pytest.warns(ti.TidyimbWarning, match="1 of 2 rows.*too large"):
        spec.fit("y ~ x1", simulated(30, 30, 30)).predict(pl.DataFrame({"x1": [1e300, 0]}))


def test_a_solver_that_gives_up_says_so_once(monkeypatch):
    monkeypatch.setattr(svm, "_MOST_LIBSVM_STEPS", 3)
    with pytest.warns(ti.TidyimbWarning, match="stopped before it converged") as caught:
        ti.svm_rbf().fit("y ~ .", simulated(400, 200))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (ti.svm_rbf(margin=0.1), "`margin` applies only to regression"),
        (ti.svm_rbf().set_args(class_weights={"B": 2}), "Did you mean 'b'"),
        (ti.svm_rbf().set_args(class_weights=[1, 2]), "must be a mapping"),
        (ti.svm_rbf().set_args(class_weights={"b": 0}), "above 0, not 0"),
        (ti.svm_rbf().set_args(prob_model=False), "can only be True"),
        (ti.svm_linear().set_args(type=11), "`type` cannot be 11"),
        (ti.svm_poly(degree=25, scale_factor=1e20), "SVC failed"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(ti.TidyimbError, match=message):
        spec.fit("y ~ .", simulated(30, 10))
