"""What a comparison says when it finds neither a gain nor a loss, and how far its intervals reach."""

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated

pytestmark = ignore_warnings

NO_GAIN = "no gain worth having"


def compare(data, v=5, strategy="weights", **options):
    folds = ti.vfold_cv(data, v=v, strata="y", seed=1)
    return ti.compare_strategies(
        ti.recipe("y ~ ."), folds, {"glm": ti.logistic_reg()}, strategy, seed=1, **options
    )


def finding(comparison):
    return comparison.table.filter(pl.col("strategy") != "none")["finding"].item()


def by_fold(comparison, strategy, metric):
    scores = comparison.results_of("glm", strategy).collect_metrics(summarize=False)
    return scores.filter(pl.col(".metric") == metric)[".estimate"].to_numpy()


def test_many_rows_rule_out_a_gain_and_few_leave_it_unclear():
    many, few = (
        compare(simulated(4000, 1000)),
        [compare(simulated(80, 20, columns=8, shift=0.3, seed=seed)) for seed in range(5)],
    )
    assert finding(many) == NO_GAIN
    assert list(map(finding, few)).count("unclear") >= 4
    assert "No gain worth having: glm with weights." in many.verdict
    assert any("Too few data to tell: glm with weights." in each.verdict for each in few)
    assert many.winner == ("glm", "none")
    assert NO_GAIN in list(many.autoplot().data["finding"])


@pytest.mark.parametrize("metric", [ti.average_precision, ti.mn_log_loss])
def test_the_finding_turns_where_the_ranking_metrics_interval_meets_the_smallest_gain(metric):
    data, options = simulated(800, 200), {"metrics": metric, "max_repeats": 1}
    options["strategy"] = {"mild": lambda recipe: recipe.add_case_weights({"b": 1.05})}
    row = (found := compare(data, **options)).table.filter(strategy="mild").row(0, named=True)
    most_gain = row[".upper"] if metric.direction == "maximize" else -row[".lower"]
    share = most_gain / by_fold(found, "none", metric.name).mean()
    findings = [finding(compare(data, smallest_gain=share * k, **options)) for k in (0.99, 1.01)]
    assert findings == ["unclear", NO_GAIN]


@pytest.mark.parametrize("seed", range(3))
def test_no_bound_takes_a_score_out_of_its_range(seed):
    """Two folds leave one degree of freedom, for which t is over 25."""
    post = ti.tailor(folds=2).adjust_probability_threshold(minimize={"fn": 3, "fp": 1})
    found = compare(simulated(80, 20, seed=seed), v=2, strategy="downsample", threshold=post, max_repeats=1)
    scores, ends = found.collect_metrics(), []
    for name, most in {"average_precision": 1, "f_meas": 1, "recall": 1, "decision_cost": 3}.items():
        row = scores.filter(pl.col(".metric") == name, strategy="downsample").row(0, named=True)
        untreated = by_fold(found, "none", name).mean()
        assert -1e-12 <= untreated + row[".lower"] <= row["mean"] + 1e-12
        assert row["mean"] - 1e-12 <= untreated + row[".upper"] <= most + 1e-12
        ends.append(untreated + row[".lower"])
    assert min(ends) == pytest.approx(0)


def test_one_resample_rules_out_nothing():
    data = simulated(800, 200).sample(fraction=1, shuffle=True, seed=1)
    once = ti.mc_cv(data, times=1, seed=1)
    assert finding(ti.compare_strategies(ti.recipe("y ~ ."), once, ti.logistic_reg(), "weights")) == "unclear"
