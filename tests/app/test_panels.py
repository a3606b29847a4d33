import itertools
import math
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import tidyimb as ti
from tidyimb.app.boundary import boundary_legend, boundary_plot
from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.app.curves import precision_recall_plot
from tidyimb.app.fitting import Failure, fit_experiment
from tidyimb.app.panel import panel
from tidyimb.app.reactions import next_seed
from tidyimb.app.scoring import score_at
from tidyimb.app.script import script
from tidyimb.app.settings import DEFAULTS, NUMBER_CONTROLS, read_controls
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
    return read_controls({**DEFAULTS, **changes})


def fitted(**changes):
    return fit_experiment(settings(**changes)[0])


def is_drawn(**changes):
    """Whether the panel shows its three plots. If not, it must show a message and no plot."""
    html = str(panel("Imbalanced", *settings(**changes)))
    assert (html.count('role="img"'), html.count('role="alert"')) in [(3, 0), (0, 1)], changes
    assert not re.search(r"\b(nan|inf)\b", html), changes
    return 'role="alert"' not in html


def is_possible(model, strategy, percent):
    """For 100 rows, where 1% is too few events to split and 2% leaves one event to train on."""
    if percent == 1 or (strategy == "weights" and model in ("quadratic", "neighbors")):
        return False
    needs_several_events = strategy in ("smote", "adasyn") or model == "quadratic"
    return percent == 50 or not needs_several_events


@pytest.mark.parametrize("model", MODELS)
def test_every_choice_is_drawn_unless_it_is_impossible(model):
    for (strategy, shape), extreme in zip(itertools.product(STRATEGIES, SHAPES), itertools.cycle(EXTREMES)):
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
    assert re.findall(r"<b>(\d+)</b>", html) == [
        f"{count:.0f}" for count in ti.conf_mat(predictions, "class").counts.ravel()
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


@pytest.mark.parametrize(
    ("strategy", "entries"),
    [
        ("none", ["75 event", "675 other"]),
        ("weights", ["75 event", "675 other"]),
        ("smote", ["75 event", "675 other", "600 synthetic"]),
        ("upsample", ["75 event", "675 other", "75 repeated"]),
        ("downsample", ["75 event", "75 other", "600 dropped"]),
    ],
)
def test_the_legend_counts_what_a_sampler_did(strategy, entries):
    assert [text for _, text in boundary_legend(fitted(strategy=strategy))] == [*entries, "predicted event"]


def test_the_region_is_above_the_parabola_and_shrinks_as_the_threshold_rises():
    result = fitted(shape="quadratic", model="neighbors", percent=50, noise=0)
    middle = len(result.grid) // 2
    assert result.surface[-10, middle] > 0.9 > 0.1 > result.surface[middle, -10]
    low, high = (re.search(r"in (\d+)%", boundary_plot(fitted(), each)).group(1) for each in (0.1, 0.9))
    assert int(low) > int(high)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rows": 100, "percent": 1}, "With 1 event, there are too few"),
        (
            {"rows": 100, "percent": 4, "strategy": "smote"},
            "SMOTE cannot work on these training rows, with 3",
        ),
        ({"rows": 100, "percent": 2, "model": "quadratic"}, "Quadratic discriminant cannot learn"),
        ({"model": "neighbors", "strategy": "weights"}, "cannot use class weights"),
    ],
)
def test_impossible_settings_are_explained(changes, message):
    failure = fitted(**changes)
    assert isinstance(failure, Failure)
    assert message in failure.message


def test_moving_the_threshold_does_not_refit():
    panel("Imbalanced", *settings(threshold=0.5))
    fits = fit_experiment.cache_info().misses
    assert "precision is undefined" in str(panel("Imbalanced", *settings(threshold=0.99)))
    assert fit_experiment.cache_info().misses == fits


def test_a_fit_neither_reads_nor_moves_the_shared_stream():
    experiment, _ = settings(model="forest", strategy="smote", rows=200)
    results = []
    for seed in (1, 2):
        ti.set_seed(seed)
        results.append(fit_experiment.__wrapped__(experiment).predictions)
        assert ti.runif(1) == ti.runif(1, seed=seed)
    assert results[0].equals(results[1])


@pytest.mark.parametrize("name", DEFAULTS)
@pytest.mark.parametrize("value", [None, True, "<script>", "5", [1], {}, -1, 10**30, math.nan, math.inf])
def test_values_that_no_control_gives_are_refused(name, value):
    with pytest.raises(ti.TidyimbError, match="must be"):
        settings(**{name: value})


@pytest.mark.parametrize("name", NUMBER_CONTROLS)
def test_the_limits_are_those_of_the_controls(name):
    control = NUMBER_CONTROLS[name]
    for limit, outward in ((control.low, -control.step), (control.high, control.step)):
        settings(**{name: limit})
        with pytest.raises(ti.TidyimbError, match=control.label):
            settings(**{name: limit + outward})


def test_the_next_sample_is_always_a_valid_one():
    assert [next_seed(current) for current in (1, 9999, None, 2.5)] == [2, 1, 1, 1]


def test_the_precision_recall_curve_encloses_the_average_precision():
    found = fitted(model="tree", rows=300, percent=10, noise=0.6)
    svg = precision_recall_plot(found, score_at(found.predictions, 0.5))
    outline = re.search(r'class="curve" d="M([^"]*)"', svg)[1]
    x, y = np.array([point.split() for point in outline.split("L")], float).T
    recall, precision = x / 200 * 1.08 - 0.04, (1 - y / 130) * 1.08 - 0.04
    expected = average_precision_score(
        found.predictions["class"] == "event", found.predictions[".pred_event"]
    )
    assert np.trapezoid(precision, recall) == pytest.approx(expected, abs=0.002)
