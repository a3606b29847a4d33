from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, unpack
from tests.tuning import probes
from tests.tuning.examples import assert_as_in_r

R = from_r("racing")
ROWS, GRID = unpack(R["rows"]), pl.DataFrame({"neighbors": R["neighbors"]})
KNN = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
FOLDS = ti.vfold_cv(ROWS, v=6, seed=1)
METRICS = ti.metric_set(ti.brier_class, ti.roc_auc)
OPTIONS = {"grid": GRID, "metrics": METRICS, "seed": 1}


@cache
def raced():
    control = ti.control_race(save_pred=True, extract=lambda fit: fit.event)
    return KNN.tune_race_anova(FOLDS, control=control, **OPTIONS)


def counts(results):
    return dict(results.collect_metrics(all_configs=True).select("neighbors", "n").iter_rows())


@pytest.mark.parametrize(
    ("case", "racer", "repeats", "control"),
    [
        ("anova", ti.tune_race_anova, 1, {}),
        ("repeated", ti.tune_race_anova, 2, {}),
        ("in_order", ti.tune_race_anova, 1, {"randomize": False, "burn_in": 2, "alpha": 0.2, "num_ties": 2}),
        ("win_loss", ti.tune_race_win_loss, 1, {}),
        ("win_loss_bold", ti.tune_race_win_loss, 1, {"alpha": 0.3, "num_ties": 1}),
    ],
)
def test_a_whole_race_goes_as_in_r(case, racer, repeats, control):
    folds = ti.vfold_cv(ROWS, v=10 // repeats, repeats=repeats, seed=3)
    ti.set_seed(4)
    results = racer(KNN, folds, grid=GRID, metrics=ti.brier_class, control=ti.control_race(**control))
    assert_as_in_r(results.collect_metrics(all_configs=True), R[case]["all"])
    assert_as_in_r(results.collect_metrics(), R[case]["finishers"])
    assert_as_in_r(results.show_best(), R[case]["best"])


def test_its_fits_are_those_of_the_grid_even_for_a_random_model():
    model, grid = ti.rand_forest(trees=3, min_n=ti.tune()), ti.expand_grid(min_n=[2, 30, 200])
    race = model.tune_race_anova("y ~ .", FOLDS, grid=grid, control=ti.control_race(alpha=0.9), seed=2)
    found = race.collect_metrics(summarize=False, all_configs=True)
    whole = model.tune_grid("y ~ .", FOLDS, grid=grid, seed=2).collect_metrics(summarize=False)
    assert found.height < whole.height
    assert_frame_equal(found, whole.join(found, ["id", ".config"], "semi", maintain_order="left"))


def test_results_show_only_the_finishers_unless_asked():
    race, ran = raced(), counts(raced())
    finishers = {k for k, n in ran.items() if n == 6}
    assert 0 < len(finishers) < len(ran)
    for table in (race.show_best(n=99), race.collect_metrics(type="wide"), race.collect_predictions()):
        assert set(table["neighbors"]) == finishers
    assert race.collect_predictions(all_configs=True).height == 50 * sum(ran.values())
    assert race.collect_metrics(summarize=False, type="wide", all_configs=True).height == sum(ran.values())
    assert race.collect_extracts()[".extracts"].to_list() == ["yes"] * sum(ran.values())
    assert race.select_by_pct_loss("neighbors", limit=1000)["neighbors"].item() == min(finishers)
    assert race.fit_best().extract_spec_parsnip().neighbors == race.select_best()["neighbors"].item()
    assert set(race.autoplot().data["x"]) == finishers
    assert race.filter_parameters(pl.col("neighbors") == max(finishers)).show_best().height == 1
    assert f"{len(finishers)} of 12 candidates left" in repr(race)
    with pytest.raises(ti.ArgumentError, match="dropped from the race"):
        race.collect_predictions(parameters={"neighbors": 1})
    with pytest.warns(ti.TidyimbWarning, match="race went by brier_class"):
        race.select_best("roc_auc")


def test_plot_race_draws_running_means_until_each_is_dropped():
    table = ti.plot_race(raced()).data
    ends = table.unique(".config", keep="last").sort(".config")
    expected = raced().collect_metrics(all_configs=True).filter(pl.col(".metric") == "brier_class")
    assert ends["stage"].to_list() == expected["n"].to_list()
    assert ends["mean"].to_list() == pytest.approx(expected["mean"].to_list())
    with pytest.raises(ti.ArgumentError, match="tune_race_anova"):
        ti.plot_race(KNN)


def test_a_set_races_each_workflow_as_if_alone_and_ranks_the_finishers():
    flows = ti.as_workflow_set(knn=KNN, glm=ti.workflow("y ~ .", ti.logistic_reg()))
    results = flows.workflow_map("tune_race_anova", resamples=FOLDS, **OPTIONS)
    assert counts(results.extract_workflow_set_result("knn")) == counts(raced())
    ranked = results.rank_results()
    assert set(ranked["n"]) == {6}
    assert ranked.height == results.collect_metrics().height == raced().collect_metrics().height + 2
    assert results.autoplot().data.height == ranked.height


def test_a_candidate_that_fails_is_dropped_and_its_note_is_kept():
    def fail(problem, arguments):
        if arguments["min_n"] == 2:
            raise ValueError("no")

    model = probes.slope(fail, min_n=ti.tune())
    with pytest.warns(ti.TidyimbWarning, match="3 of 15 fits failed"):
        race = model.tune_race_win_loss("y ~ .", FOLDS, grid=ti.expand_grid(min_n=[1, 2, 3]))
    assert race.show_best()["min_n"].to_list() == [1, 3]
    assert race.collect_notes()["min_n"].to_list() == [2] * 3
    with pytest.raises(ti.DataError, match="All 6 fits failed"):
        model.tune_race_anova("y ~ .", FOLDS, grid=ti.expand_grid(min_n=[2]))


@ignore_warnings
def test_the_apparent_resample_has_no_say():
    boots = ti.bootstraps(ROWS, times=4, apparent=True, seed=1)
    race = KNN.tune_race_anova(boots, grid=GRID[[0, 8]], metrics=ti.brier_class)
    assert counts(race) == {1: 3, 40: 4}
    assert "Apparent" in race.collect_metrics(summarize=False)["id"]


def test_verbose_elim_counts_the_candidates(capsys):
    KNN.tune_race_anova(FOLDS, **OPTIONS | {"grid": GRID[[0, 8]]}, control=ti.control_race(verbose_elim=True))
    assert capsys.readouterr().err == "3 resamples: 1 dropped, 1 candidate left\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KNN.tune_race_anova(ti.vfold_cv(ROWS, v=3)), "more resamples than its `burn_in` of 3"),
        (lambda: ti.logistic_reg().tune_race_anova("y ~ .", FOLDS), "nothing to race"),
        (lambda: KNN.tune_race_anova(FOLDS, burn_in=2), r"control=control_race\(burn_in="),
        (lambda: KNN.tune_race_win_loss(FOLDS, grid=ti.expand_grid(neighbors=range(1, 2002))), "2,000"),
        (lambda: ti.control_race(burn_in=1), "burn_in"),
        (lambda: ti.control_race(burnin=2), "burn_in"),
        (lambda: ti.control_race(alpha=1), "alpha"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.ArgumentError, match=message):
        call()
