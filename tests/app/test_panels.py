import itertools
import math
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import tidyimb as ti
from tidyimb.app.boundary import boundary_legend, boundary_plot, rows_seen
from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.app.curves import precision_recall_plot, roc_plot
from tidyimb.app.fitting import Failure, fit_experiment
from tidyimb.app.panel import panel
from tidyimb.app.scoring import score_at
from tidyimb.app.script import script
from tidyimb.app.serving import warm_up
from tidyimb.app.settings import NUMBER_CONTROLS, read_controls
from tidyimb.core.errors import without_warnings

EXTREMES = [
    {"rows": 100, "percent": percent, "noise": noise, "threshold": threshold}
    for percent, noise, threshold in [
        (2, 0, 0.01),
        (50, 0.6, 0.99),
        (2, 0.6, 0.99),
        (1, 0, 0.5),
        (50, 0, 0.01),
    ]
]


def settings(**changes):
    return read_controls({name: str(value) for name, value in changes.items()})


def fitted(**changes):
    return fit_experiment(settings(**changes)[0])


def is_drawn(**changes):
    """Whether the panel shows its three plots. If not, it must show a message and no plot."""
    html = str(panel("Imbalanced", *settings(**changes)))
    assert (html.count('role="img"'), html.count('role="alert"')) in [(3, 0), (0, 1)], changes
    assert not re.search(r"\b(nan|inf)\b", html), changes
    return 'role="alert"' not in html


def is_possible(model, strategy, percent):
    """For 100 rows, where 1% and 2% are one and two events."""
    if strategy == "weights" and model in ("quadratic", "neighbors"):
        return False
    needs_several_events = strategy in ("smote", "adasyn") or model == "quadratic"
    return percent == 50 or not needs_several_events


@pytest.mark.parametrize("model", MODELS)
def test_every_choice_is_drawn_unless_it_is_impossible(model):
    # Each model starts at another shape and extreme, so that together they cover many pairs.
    start = [*MODELS].index(model)
    shapes, extremes = (itertools.islice(itertools.cycle(each), start, None) for each in (SHAPES, EXTREMES))
    for strategy, shape, extreme in zip([*STRATEGIES] * 2, shapes, extremes, strict=False):
        changes = {"model": model, "strategy": strategy, "shape": shape, **extreme}
        assert is_drawn(**changes) == is_possible(model, strategy, extreme["percent"]), changes


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_largest_and_rarest_sample_is_drawn(strategy):
    rows, seed = NUMBER_CONTROLS["rows"].high, NUMBER_CONTROLS["seed"].high
    assert is_drawn(strategy=strategy, rows=rows, percent=1, seed=seed)


@pytest.mark.parametrize(("model", "strategy"), [*zip(MODELS, reversed(STRATEGIES), strict=True)])
def test_the_code_gives_the_numbers_on_screen(model, strategy):
    experiment, threshold = settings(
        model=model, strategy=strategy, rows=300, percent=17, shape="circle", threshold=0.3, seed=8
    )
    variables = {}
    with without_warnings():
        exec(script(experiment, threshold), variables)
        predictions = variables["predictions"]
        expected = dict(variables["metrics"](predictions, "class").select(".metric", ".estimate").rows())
    assert predictions[".pred_event"].equals(fit_experiment(experiment).predictions[".pred_event"])
    html = str(panel("Imbalanced", experiment, threshold))
    assert re.findall(r"<b>([\d,]+)</b>", html) == [
        f"{count:,.0f}" for count in ti.conf_mat(predictions, "class").counts.ravel()
    ]
    shown = dict(re.findall(r'data-metric="(\w+)".*?class="value">(.*?)<', html, re.DOTALL))
    assert shown == {
        name: "–" if value is None or math.isnan(value) else f"{value:.3f}"
        for name, value in expected.items()
    }


def test_the_confusion_matrix_has_its_cells_the_right_way_round():
    truth = pl.Series(["event"] * 4 + ["other"] * 6, dtype=pl.Enum(["event", "other"]))
    probability = [0.3, 0.1, 0.1, 0.1, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1]
    scores = score_at(pl.DataFrame({"class": truth, ".pred_event": probability}), 0.3)
    assert (scores.tp, scores.fp, scores.fn, scores.tn) == (1, 2, 3, 4)


def test_recall_falls_with_prevalence_on_most_samples():
    def recall(percent, seed):
        return score_at(fitted(percent=percent, seed=seed).predictions, 0.5).metrics["recall"]

    # A fall of 0.1 is one that a class will notice. Sample 1 is the fresh page's.
    falls = [recall(10, seed) - recall(2, seed) > 0.1 for seed in range(1, 21)]
    assert falls[0]
    assert sum(falls) >= 18


def test_the_test_rows_are_new_and_as_imbalanced_as_the_training_rows():
    variables = {}
    exec(script(*settings(percent=2)), variables)
    train, test = variables["train"], variables["test"]
    assert test["class"].value_counts(sort=True).rows() == [("other", 9800), ("event", 200)]
    assert test.join(train, "x1").is_empty()


@pytest.mark.parametrize(
    ("strategy", "entries", "seen"),
    [
        ("none", [], "100 events and 900 others"),
        ("weights", [], "100 events and 900 others"),
        ("smote", ["800 synthetic events"], "900 events (100 real) and 900 others"),
        ("downsample", ["800 dropped others"], "100 events and 100 others"),
    ],
)
def test_the_legend_counts_what_a_sampler_did(strategy, entries, seen):
    result, others = fitted(strategy=strategy), "100 others" if strategy == "downsample" else "900 others"
    assert [text for _, text in boundary_legend(result)] == [
        "100 events",
        others,
        *entries,
        "predicted event",
    ]
    assert rows_seen(result) == f"The model saw {seen}."


def test_events_that_upsampling_never_drew_have_their_own_mark():
    train = ti.simulate_imbalanced(200, 0.4, "linear", 0.35, seed=1)
    sampled = ti.recipe("class ~ .").step_upsample(seed=1).prep(train).bake(None)
    copies = sampled.filter(pl.col("class") == "event")["x1"].value_counts()["count"]
    assert len(copies) < 80

    result = fitted(strategy="upsample", rows=200, percent=40)
    symbols = {text: symbol for symbol, text in boundary_legend(result)}
    assert [*symbols] == [
        f"{len(copies)} events",
        "120 others",
        f"{(copies > 1).sum()} repeated events",
        f"{80 - len(copies)} dropped events",
        "predicted event",
    ]
    assert 'class="dropped-event"' in symbols[f"{80 - len(copies)} dropped events"]
    assert "dropped-other" not in boundary_plot(result, 0.5)
    assert rows_seen(result) == f"The model saw 120 events (copies of {len(copies)}) and 120 others."


def test_a_warning_is_shown_once_and_again_from_the_cache():
    few_rows = settings(model="neighbors", strategy="downsample", rows=100, percent=1)
    for _ in range(2):
        assert str(panel("Imbalanced", *few_rows)).count("uses neighbors=1 rather than 15") == 1
    assert "Warning" not in str(panel("Imbalanced", *settings()))


def test_warming_up_fits_every_model():
    fit_experiment.cache_clear()
    warm_up()
    assert fit_experiment.cache_info().currsize == len(MODELS)


def test_the_region_is_above_the_parabola_and_shrinks_as_the_threshold_rises():
    result = fitted(shape="quadratic", model="neighbors", percent=50, noise=0)
    middle = len(result.grid) // 2
    assert result.surface[-10, middle] > 0.9 > 0.1 > result.surface[middle, -10]
    low, high = (re.search(r"in (\d+)%", boundary_plot(fitted(), each)).group(1) for each in (0.1, 0.9))
    assert int(low) > int(high)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"rows": 100, "percent": 4, "strategy": "smote"},
            "SMOTE cannot work on these training rows, with 4",
        ),
        ({"rows": 100, "percent": 1, "model": "quadratic"}, "Quadratic discriminant cannot learn"),
        ({"model": "neighbors", "strategy": "weights"}, "cannot use class weights"),
    ],
)
def test_impossible_settings_are_explained(changes, message):
    failure = fitted(**changes)
    assert isinstance(failure, Failure)
    assert message in failure.message


def test_moving_the_threshold_does_not_refit():
    panel("Imbalanced", *settings(percent=1, threshold=0.5))
    fits = fit_experiment.cache_info().misses
    assert "precision is undefined" in str(panel("Imbalanced", *settings(percent=1, threshold=0.99)))
    assert fit_experiment.cache_info().misses == fits


def test_a_fit_neither_reads_nor_moves_the_shared_stream():
    experiment, _ = settings(model="forest", strategy="smote", rows=200)
    results = []
    for seed in (1, 2):
        ti.set_seed(seed)
        results.append(fit_experiment.__wrapped__(experiment).predictions)
        assert ti.runif(1) == ti.runif(1, seed=seed)
    assert results[0].equals(results[1])


@pytest.mark.parametrize("model", ["tree", "logistic"])  # a curve of few steps, and one that is thinned
@pytest.mark.parametrize(
    ("plot", "area"), [(roc_plot, roc_auc_score), (precision_recall_plot, average_precision_score)]
)
def test_a_curve_encloses_its_metric(model, plot, area):
    found = fitted(model=model, rows=300, percent=10, noise=0.6)
    outline = re.search(r'class="curve" d="M([^"]*)"', plot(found, score_at(found.predictions, 0.5)))[1]
    x, y = np.array([point.split() for point in outline.split("L")], float).T
    expected = area(found.predictions["class"] == "event", found.predictions[".pred_event"])
    drawn = np.trapezoid((1 - y / 130) * 1.08 - 0.04, x / 200 * 1.08 - 0.04)
    assert drawn == pytest.approx(expected, abs=0.002)
