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
