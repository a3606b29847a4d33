"""Decision trees and bagged trees."""

import subprocess
import sys

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, score, simulated
from tests.models.rpart_cases import answers, simulate
from tests.models.test_trees import bundled, event_chance, first_rows, mean_auc
from tidyimb.core.threads import sharing_cores
from tidyimb.numerics.trees.cart import search
from tidyimb.numerics.trees.cart.growth import Growth, SortedRows
from tidyimb.numerics.trees.cart.ordering import sorted_rows
from tidyimb.port import port_script

STEPS = pl.DataFrame(
    {
        "x": [1] * 10 + [2] * 10 + [3] * 20,
        "it's": ["u", "v"] * 20,
        "y": [0.0] * 10 + [4.0] * 10 + [10.0, 12.0] * 10,
    }
)


def unweighted(case):
    return simulate(case)[0].drop("w", strict=False)


def arrays_of(tree):
    trees = tree.trees
    return [each.tolist() for each in (trees.splits, trees.thresholds, trees.level_sides, trees.values)]


def sorted_case(seed, classes, rows=120):
    """Tied numbers and a factor, with gaps."""
    rng = np.random.default_rng(seed)
    x = rng.integers(6, size=(rows, 3)).astype(float)
    y = (x.sum(axis=1) + rng.integers(4, size=rows)) // 3 % (classes or 99)
    x[rng.random(x.shape) < 0.15] = np.nan
    return x, y, classes, [0, 6, 0]


@pytest.mark.parametrize("case", range(1, 37))
def test_a_tree_is_rparts_with_levels_gaps_and_weights(case):
    expected = from_r("rpart")["cases"][str(case)]
    for name, found in answers(case).items():
        np.testing.assert_allclose(found, expected[name], rtol=1e-11, atol=1e-11, err_msg=name)


@ignore_warnings
@pytest.mark.parametrize(
    ("case", "spec", "how"),
    [
        ("default", ti.decision_tree(), {}),
        ("small_cost", ti.decision_tree(cost_complexity=0.004), {}),
        ("no_cost", ti.decision_tree(cost_complexity=0, min_n=40), {}),
        ("shallow", ti.decision_tree(cost_complexity=0, tree_depth=3), {}),
        ("minbucket", ti.decision_tree(cost_complexity=0).set_engine("rpart", minbucket=25), {}),
        ("weighted", ti.decision_tree(), {"weighted": True}),
        ("regression", ti.decision_tree(), {"formula": "A ~ B + y"}),
        ("multiclass", ti.decision_tree(), {"data": bundled("hpc_data").drop("protocol", "day")}),
        ("nominal", ti.decision_tree(), {"formula": "compounds ~ protocol", "data": bundled("hpc_data")}),
    ],
)
def test_a_tree_predicts_as_rpart_does(case, spec, how):
    assert first_rows(spec, **how) == pytest.approx(from_r("trees")["rpart"][case], abs=1e-6)


@ignore_warnings
@pytest.mark.parametrize("name", ["two_class_dat", "credit_data"])
def test_bagging_has_about_rs_auc(name):
    expected = from_r("trees")["auc"][name]["bag_tree"]
    assert mean_auc(ti.bag_tree(), name, range(5)) == pytest.approx(expected, abs=0.02)


def test_a_split_that_changes_no_class_is_pruned_with_a_warning():
    data = pl.DataFrame({"x": [0] * 50 + [1] * 50, "y": ["a"] * 80 + ["b"] * 20})
    with pytest.warns(ti.TidyimbWarning, match="cost_complexity=0.*balance the classes"):
        assert event_chance(ti.decision_tree(cost_complexity=0), data, data) == pytest.approx(0.2)
    weighted = event_chance(ti.decision_tree(), data, data[[0, -1]], case_weights={"b": 3})
    assert weighted == pytest.approx([0, 60 / 90])


def test_a_value_on_a_cut_goes_with_the_larger_values():
    data = pl.DataFrame({"x": [2] * 20 + [4] * 10, "y": ["a"] * 20 + ["b"] * 10})
    assert event_chance(ti.decision_tree(), data, pl.DataFrame({"x": [2.9, 3]})).tolist() == [0, 1]


@pytest.mark.parametrize(("low", "high"), [(1.0, np.nextafter(1, 2)), (1e308, 1.7e308), (-1.7e308, 1.7e308)])
def test_a_cut_parts_any_two_values(low, high):
    data = pl.DataFrame({"x": [low] * 20 + [high] * 10, "y": ["a"] * 20 + ["b"] * 10})
    assert event_chance(ti.decision_tree(), data, data[[0, -1]]).tolist() == [0, 1]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_units_of_the_outcome_and_weights_change_nothing(unit):
    data = STEPS.with_columns(pl.col("y") * unit, w=unit)
    fit = ti.decision_tree("regression").fit("y ~ .", data, case_weights="w")
    assert (fit.tidy()[".pred"] / unit).to_list() == pytest.approx([0, 4, 10, 12])


def test_a_gap_follows_most_rows_and_stays_after_a_tie():
    gap, spec = pl.DataFrame({"x": [None]}, {"x": pl.Int64}), ti.decision_tree("regression", tree_depth=1)
    assert spec.fit("y ~ x", STEPS).predict(gap).item() == 6.5
    assert spec.fit("y ~ x", STEPS.slice(2)).predict(gap).item() == 11


@ignore_warnings
@given(st.integers(0, 1000), st.floats(0, 0.2))
def test_each_split_removes_its_cost_in_errors(seed, cost):
    data = simulated(40, 20, seed=seed)
    fit = ti.decision_tree(cost_complexity=cost, min_n=4).fit("y ~ .", data)
    wrong, leaves = (fit.predict(data)[".pred_class"].cast(pl.String) != data["y"]).sum(), fit.tidy().height
    assert leaves == 1 or 20 - wrong > cost * 20 * (leaves - 1)


@pytest.mark.parametrize("levels", [search.MOST_LEVELS_SEARCHED, 300])
def test_many_levels_are_grouped_by_their_classes(levels):
    codes = np.arange(10 * levels) % levels
    kinds = np.random.default_rng(0).permutation(levels) % 4
    data = pl.DataFrame({"g": codes.astype(str), "y": np.array(list("abcd"))[kinds[codes]]})
    fit = ti.decision_tree().fit("y ~ .", data)
    assert (fit.tidy().height, score(ti.accuracy(fit.augment(data), "y"))) == (4, 1)


def test_levels_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr("tidyimb.core.limits.MAX_CELLS", 50_000)
    data = pl.DataFrame({"id": np.arange(500).astype(str), "y": np.arange(500.0)})
    with pytest.raises(ti.DataError, match="identifier"):
        ti.decision_tree(cost_complexity=0, min_n=2).fit("y ~ .", data)


@given(st.lists(st.sampled_from([-1.5, 0, 2, 3, np.nan]), min_size=1, max_size=200))
def test_rows_are_sorted_with_gaps_as_zeros(values):
    order = sorted_rows(np.array(values, float))
    assert sorted(order) == list(range(len(values)))
    assert np.nan_to_num(values)[order].tolist() == sorted(np.nan_to_num(values))


@settings(max_examples=30)
@given(
    st.integers(0, 1000),
    st.sampled_from([0, 2, 3]),
    st.lists(st.tuples(st.sampled_from([0, 0.01, 0.03, 0.1, 2]), st.integers(2, 40), st.integers(1, 8))),
)
def test_pruning_does_not_depend_on_earlier_requests(seed, classes, requests):
    rows = SortedRows.of(*sorted_case(seed, classes))
    shared = Growth(rows, 2)
    for request in requests:
        assert arrays_of(shared.pruned(*request)) == arrays_of(Growth(rows, 2).pruned(*request))


def test_tuning_grows_one_tree_in_each_fold_and_equals_separate_fits(monkeypatch):
    data, costs, made = unweighted(18), [0.05, 0, 0.02, 0.005], []
    folds, metrics = ti.vfold_cv(data, v=3, seed=1), ti.metric_set(ti.brier_class)

    def workflow(spec):
        return ti.workflow("y ~ .", spec, event="a")

    separate = [
        workflow(ti.decision_tree(cost_complexity=c)).fit_resamples(folds, metrics=metrics) for c in costs
    ]
    monkeypatch.setattr(
        "tidyimb.numerics.trees.cart.growth.Growth", lambda *a, **k: made.append(1) or Growth(*a, **k)
    )
    tuned = workflow(ti.decision_tree(cost_complexity=ti.tune())).tune_grid(
        folds, grid=pl.DataFrame({"cost_complexity": costs}), metrics=metrics
    )
    found = dict(tuned.collect_metrics().select("cost_complexity", "mean").iter_rows())
    assert [found[cost] for cost in costs] == [each.collect_metrics()["mean"].item() for each in separate]
    assert len(made) == 3


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 4))
def test_a_bootstrap_of_counts_gives_the_tree_of_repeated_rows(seed, min_leaf):
    x, y, *rest = sorted_case(seed, 2)
    copies = np.random.default_rng(seed).integers(4, size=len(y))
    counted = Growth(SortedRows.of(x, y, *rest), min_leaf, copies=copies)
    repeated = Growth(SortedRows.of(x.repeat(copies, axis=0), y.repeat(copies), *rest), min_leaf)
    assert arrays_of(counted.pruned(0, 3 * min_leaf, 30)) == arrays_of(repeated.pruned(0, 3 * min_leaf, 30))


def test_a_seed_gives_one_bag_on_any_number_of_threads():
    def bag(seed, threads):
        with sharing_cores(threads, None):
            return arrays_of(ti.bag_tree(seed=seed).fit("y ~ .", unweighted(2)).extract_fit_engine())

    assert bag(1, 1) == bag(1, 4) != bag(2, 4)


@pytest.mark.parametrize("levels", [["a", "b"], ["b", "a"]])
def test_class_cost_favours_the_event(levels):
    train, new = ti.factor(simulated(200, 40), "y", levels), simulated(200, 40, seed=1)
    plain, costly = (
        event_chance(ti.bag_tree(min_n=30, class_cost=cost), train, new, event="b") for cost in (1, 5)
    )
    assert costly.mean() > plain.mean() + 0.1


@pytest.mark.parametrize(
    ("spec", "formula", "message"),
    [
        (ti.bag_tree(class_cost=2), "x1 ~ x2", "Regression has no classes"),
        (ti.bag_tree().set_engine("rpart", times=10**9), "y ~ .", "`times` must be"),
        (ti.decision_tree().set_engine("rpart", minbucket=0), "y ~ .", "`minbucket` must be"),
    ],
)
def test_bad_arguments_are_refused(spec, formula, message):
    with pytest.raises(ti.ArgumentError, match=message):
        spec.fit(formula, simulated(30, 20))


def test_a_tree_prints_its_rules():
    assert repr(ti.decision_tree("regression").fit("y ~ .", STEPS)).splitlines()[2:] == [
        "1 tree, with 4 leaves in all.",
        "node) split, rows, squared error, mean; * marks a leaf",
        "1) root  40 910 6.5",
        "  2) x < 2.5  20 80 2",
        "    4) x < 1.5  10 0 0 *",
        "    5) x >= 1.5  10 0 4 *",
        "  3) x >= 2.5  20 20 11",
        "    6) it's = u  10 0 10 *",
        "    7) it's = v  10 0 12 *",
    ]


def test_a_large_tree_is_printed_and_drawn_in_part():
    fit = ti.decision_tree(cost_complexity=0, min_n=2).fit(
        "y ~ x", pl.DataFrame({"x": range(256), "y": np.arange(256.0)})
    )
    assert repr(fit).count("... 16 leaves") == 16
    assert fit.autoplot().data["label"].str.contains("(16 leaves)", literal=True).sum() == 16
    assert fit.autoplot(depth=1).data["split"].to_list() == ["", "x < 127.5", "x >= 127.5"]
    with pytest.raises(ti.ArgumentError, match="depth=7 would draw 128"):
        fit.autoplot(7)


@ignore_warnings
@pytest.mark.parametrize("case", [9, 19, 29])
def test_each_rule_selects_the_rows_of_its_leaf(case):
    data = unweighted(case).drop_nulls().rename({"few": 'a "b" `c`'})
    data = data.with_columns(pl.col("many").cast(pl.String) + "'")
    fit = ti.decision_tree(cost_complexity=0, min_n=4).fit("y ~ .", data)
    predicted = fit.augment(data)
    for leaf in fit.tidy().iter_rows(named=True):
        rows = predicted.filter(pl.sql_expr(leaf.pop("rule")))
        assert rows.height == leaf["n"]
        assert all(rows[name].unique().to_list() == [leaf[name]] for name in leaf if name.startswith(".pred"))


@ignore_warnings
@pytest.mark.parametrize(("case", "cost"), [(0, 0.05), (1, 0.05), (2, 0.05), (0, 1)])
def test_each_kind_of_tree_is_drawn(case, cost):
    fit = ti.workflow("y ~ .", ti.decision_tree(cost_complexity=cost)).fit(unweighted(case))
    texts = [text.get_text() for text in fit.autoplot().draw().axes[0].texts]
    assert sum("n = " in text for text in texts) == 2 * fit.tidy().height - 1


def test_only_a_single_tree_is_drawn():
    with pytest.raises(ti.ArgumentError, match="decision_tree"):
        ti.bag_tree("regression").fit("y ~ .", STEPS).autoplot()


def test_rpart_plot_is_ported():
    code = port_script(
        "fit <- fit(decision_tree('regression'), y ~ x, data.frame(x = 1:40, y = 1:40))\n"
        "plot <- fit |> extract_fit_engine() |> rpart.plot(roundint = FALSE)"
    ).text
    names = {}
    with pl.Config():
        exec(code, names)
    assert "x < 20.5" in names["plot"].data["split"]


@pytest.mark.parametrize(
    "damage",
    [
        {"names": ("x",)},
        {"sizes": np.ones(3, np.int64)},
        {"entries": np.zeros(7, np.int64)},
        {"entries": np.arange(7) + 99},
        {"entries": np.arange(7.0)},
    ],
)
def test_rules_that_do_not_suit_their_tree_are_found(damage):
    fit = ti.decision_tree("regression").fit("y ~ .", STEPS).extract_fit_engine()
    assert fit.find_fault() is fit.trees.find_fault() is None
    assert "rules" in attrs.evolve(fit, outline=attrs.evolve(fit.outline, **damage)).find_fault()
    assert "columns" in attrs.evolve(fit, importances=np.zeros(5)).find_fault()


def test_each_kernel_is_compiled_for_one_signature():
    for data in (unweighted(2), STEPS.select("x", "y"), STEPS.select("it's", "y")):
        ti.bag_tree("regression", min_n=4.0, tree_depth=3.0).fit("y ~ .", data)
        ti.decision_tree("regression", cost_complexity=0).fit("y ~ .", data)
    assert len(search.grow._dispatcher.signatures) == 1


def test_a_specification_does_not_load_numba():
    code = "import sys, tidyimb as ti; repr(ti.bag_tree()); ti.vip; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("values", "text"), [((-1, 1), "x < 0 "), ((1.7e9, 1.7e9 + 0.04), "x < 1700000000.02 ")]
)
def test_a_cut_is_printed_between_its_two_sides(values, text):
    data = pl.DataFrame({"x": np.repeat(values, 15), "y": np.repeat(["a", "b"], 15)})
    assert text in repr(ti.decision_tree().fit("y ~ .", data))
