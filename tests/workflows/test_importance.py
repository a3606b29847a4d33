import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.helpers import from_r, simulated, unpack

DATA = simulated(300, 100).with_columns(
    x2=np.random.default_rng(5).normal(size=400), g=pl.Series(list("uvwu") * 100)
)
FIT = ti.workflow(ti.recipe("y ~ .").step_dummy().step_smote(seed=1), ti.logistic_reg()).fit(DATA)


def test_a_glms_importance_is_the_size_of_its_statistic():
    case = from_r("glm")["cases"][2]
    expected = (
        unpack(case["tidy"])
        .tail(-1)
        .select("term", pl.col("statistic").abs(), positive=pl.col("statistic") > 0)
        .sort("statistic", descending=True)
    )
    fit = ti.logistic_reg().fit(case["formula"], unpack(from_r("glm")["data"]))
    assert ti.vi(fit).rows() == [
        (term, pytest.approx(value), "POS" if positive else "NEG")
        for term, value, positive in expected.rows()
    ]
    assert ti.vi(fit, scale=True)["Importance"][0] == pytest.approx(100)


def test_permuting_shuffles_raw_columns():
    table = ti.vi(FIT, data=DATA, nsim=1, seed=3)

    def auc(rows):
        return roc_auc_score(DATA["y"] == "b", FIT.predict(rows, "prob")[".pred_b"])

    shuffled = DATA.with_columns(DATA["x1"].gather(ti.sample_int(400, seed=3) - 1))
    assert table.row(0) == ("x1", pytest.approx(auc(DATA) - auc(shuffled)), None)
    assert set(table["Variable"]) == {"x1", "x2", "g"}


def test_a_metric_to_minimise_gives_positive_importance_too():
    table = ti.vi(FIT, "permute", DATA, metric=ti.brier_class)
    assert table["Variable"][0] == "x1"
    assert table["Importance"][0] > 5 * table["StDev"][0] > 0


def test_the_plot_puts_the_most_important_on_top():
    axes = ti.vip(FIT, num_features=2, data=DATA).draw().axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert (len(labels), labels[-1]) == (2, "x1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "permute"}, "needs `data`"),
        ({"data": DATA.drop("y")}, "outcome 'y'"),
        ({"method": "shap"}, "Choose from"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.vi(FIT, **arguments)


@pytest.mark.parametrize("metric", [ti.roc_auc, ti.brier_class])
def test_intervals_surround_the_same_importance(metric):
    table = ti.permutation_importance(FIT, DATA, metric, nsim=2, seed=3)
    expected = ti.vi(FIT, data=DATA, metric=metric, nsim=2, seed=3)
    assert table["variable"].to_list() == expected["Variable"].to_list()
    np.testing.assert_allclose(table["importance"], expected["Importance"])
    assert (table[".lower"] > 0).to_list() == [True, False, False]
    assert table.select(pl.col("importance").is_between(".lower", ".upper")).to_series().all()


def test_an_interval_has_the_width_that_algebra_gives():
    """Shuffling x in y = x + e raises the squared error by 2 var(x) + 2 cov(x, e), which varies by 12 / n."""
    x, e = np.random.default_rng(0).normal(size=(2, 2, 2000))
    train, test = (pl.DataFrame({"x": own, "y": own + error}) for own, error in zip(x, e, strict=True))
    squared = ti.new_numeric_metric(lambda truth, estimate, _: ((truth - estimate) ** 2).mean(), "minimize")
    found = ti.permutation_importance(ti.linear_reg().fit("y ~ x", train), test, squared, nsim=10, seed=1)
    assert found[".lower"].item() < 2 < found[".upper"].item()
    assert (found[".upper"] - found[".lower"]).item() == pytest.approx(2 * 1.96 * (12 / 2000) ** 0.5, rel=0.4)


def test_costs_keep_their_true_values():
    data, costs = DATA.with_columns(amount=pl.col("x2").exp()), {"fn": "amount", "fp": 1}
    recipe = ti.recipe("y ~ x1 + amount").step_mutate(nothing=pl.col("amount") * 0).step_rm("amount")
    model = ti.logistic_reg(penalty=0.01, mixture=0).set_engine("glmnet")
    fit = ti.workflow(recipe, model, ti.tailor().adjust_costs(costs, calibration=None)).fit(data)
    found = ti.vi(
        fit, data=data, metric=ti.metric_tweak("saved", ti.money_saved, costs=costs), nsim=1, seed=1
    )
    assert found["Importance"][0] > 0
    assert found.row(1)[:2] == ("amount", 0)


def test_copies_of_a_patient_prove_no_more():
    visits = pl.concat([DATA.head(100).with_row_index("patient")] * 9)
    alone, grouped = (
        ti.permutation_importance(FIT, visits, nsim=1, group=group, seed=1).row(0, named=True)
        for group in (None, "patient")
    )
    assert grouped[".upper"] - grouped[".lower"] > 1.5 * (alone[".upper"] - alone[".lower"])


def test_frequency_weights_equal_repeated_rows():
    counted = DATA.with_columns(n=pl.int_range(400) % 3)
    fit = ti.logistic_reg().fit("y ~ x1 + x2", counted, case_weights=ti.frequency_weights("n"))
    repeated = DATA[np.arange(400).repeat(counted["n"])]
    assert ti.vi(fit, data=counted, seed=1).equals(ti.vi(fit, data=repeated, seed=1))


def test_a_named_event_is_scored_against_the_rest():
    data = simulated(60, 60, 30, columns=1)
    fit = ti.multinom_reg().fit("y ~ .", data, event="c")
    shuffled = data.with_columns(data["x1"].gather(ti.sample_int(150, seed=3) - 1))
    before, after = (
        roc_auc_score(data["y"] == "c", fit.predict(x, "prob")[".pred_c"]) for x in (data, shuffled)
    )
    assert ti.vi(fit, data=data, nsim=1, seed=3)["Importance"][0] == pytest.approx(before - after)


def test_a_variable_that_is_not_used_surely_has_none():
    fit = ti.logistic_reg(penalty=0.08, mixture=1).set_engine("glmnet").fit("y ~ x1 + x2", DATA)
    table = ti.permutation_importance(fit, DATA, nsim=1)
    assert table.row(1) == ("x2", "roc_auc", 0, 0, 0, 0.05)


@pytest.mark.parametrize("rows", [DATA.head(0), DATA.with_columns(y=None)], ids=["empty", "no outcome"])
def test_permuting_needs_a_row_to_score(rows):
    for permute in (ti.permutation_importance, lambda fit, data: ti.vi(fit, data=data)):
        with pytest.raises(ti.DataError, match="No row of `data` has both 'y' and a prediction"):
            permute(FIT, rows)
