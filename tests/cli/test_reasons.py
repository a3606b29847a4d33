import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.cli import main

pytestmark = pytest.mark.filterwarnings("always::tidyimb.TidyimbWarning")

DATA = simulated(150, 50, columns=3).rename({"x2": "=x2"})


def scored(folder, fit, rows, *flags):
    ti.save(fit, folder / "fit.model")
    rows.write_csv(folder / "rows.csv")
    paths = [str(folder / name) for name in ("fit.model", "rows.csv", "out.csv")]
    with pytest.raises(SystemExit) as exit:
        main(["predict", *paths[:2], "--output", paths[2], *flags])
    if exit.value.code:
        raise exit.value
    return pl.read_csv(paths[2])


def test_reasons_are_the_terms_that_raise_the_log_odds_most(tmp_path, capsys):
    fit = ti.logistic_reg().fit("y ~ .", DATA)
    DATA.write_parquet(tmp_path / "train.parquet")
    rows = DATA.head(30).with_columns(DATA["x1"].head(30).scatter(29, None))
    found = scored(tmp_path, fit, rows, "--reasons", "2", "--background", str(tmp_path / "train.parquet"))
    assert found.columns[3:8] == [".reason_1", ".contribution_1", ".reason_2", ".contribution_2", "x1"]
    x = DATA.drop("y").to_numpy()
    terms = (x - x.mean(axis=0)) * fit.tidy()["estimate"].to_numpy()[1:]
    for row, own in zip(found.head(29).rows(), terms, strict=False):
        raising = [(["x1", "'=x2", "x3"][j], pytest.approx(own[j])) for j in np.argsort(-own) if own[j] > 0]
        assert [row[3:5], row[5:7]] == [*raising, (None, None), (None, None)][:2]
    assert found.row(29)[:7] == (None,) * 7
    assert "log-odds of 'b'" in capsys.readouterr().err


def test_a_row_has_the_same_reasons_in_any_file(tmp_path):
    fit = ti.nearest_neighbor().fit("y ~ .", DATA)
    rows = DATA.filter(y="b").head(6)
    many, one = (scored(tmp_path, fit, each, "--reasons", "9") for each in (rows, rows.tail(1)))
    assert many.row(5) == one.row(0)
    assert (".reason_3" in one, ".reason_4" in one, one[".reason_1"].count()) == (True, False, 1)


def test_without_an_event_they_are_for_the_predicted_class(tmp_path):
    data = simulated(50, 50, 50, columns=1, shift=2)
    found = scored(
        tmp_path, ti.multinom_reg().fit("y ~ .", data), pl.DataFrame({"x1": [-3, 7]}), "--reasons", "1"
    )
    assert found.select(".pred_class", ".reason_1").rows() == [("a", "x1"), ("c", "x1")]


@pytest.mark.parametrize(
    ("flags", "rows", "message"),
    [
        (["--reasons", "0"], DATA, "from 1"),
        (["--reasons", "1"], DATA.rename({"y": ".reason_1"}), "already have"),
    ],
)
def test_mistakes(flags, rows, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        scored(tmp_path, ti.logistic_reg().fit("y ~ .", DATA), rows, *flags)


@pytest.mark.parametrize(
    "flow",
    [
        ti.workflow("log(size) ~ x1", ti.linear_reg()),
        ti.workflow(ti.recipe("size ~ x1").step_normalize(), ti.linear_reg()),
    ],
)
def test_a_regression_scores_a_file_that_has_its_outcome(tmp_path, flow):
    data = DATA.with_columns(size=pl.col("x3").exp())
    found = scored(tmp_path, fit := flow.fit(data), data, "--reasons", "1")
    assert found.columns == [".pred", ".reason_1", ".contribution_1", "x1", "'=x2", "x3", "y", "size"]
    np.testing.assert_allclose(found[".pred"], fit.predict(data)[".pred"])


def test_it_says_what_slow_reasons_cost(tmp_path, capsys):
    data = simulated(150, 50, columns=6)
    scored(tmp_path, ti.naive_Bayes().fit("y ~ .", data), data.head(2), "--reasons", "1")
    assert f"They take {128 * 2 * 5:,} predictions for each row" in " ".join(capsys.readouterr().err.split())
