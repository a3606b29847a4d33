"""`model_card`."""

import html
import re
from html.parser import HTMLParser

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, recall_score, roc_auc_score

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.report.card import card as card_module
from tidyimb.report.parts.advice import format_score, format_share


def table_of(*counts, seed):
    data = simulated(*counts, shift=1.2, seed=seed)
    row = pl.int_range(data.height)
    return data.with_columns(
        sex=pl.Series(["f", "m"] * (data.height // 2)), amount=10 + row % 7 * 30, day=row // 10
    )


TRAIN, TEST = table_of(320, 80, seed=0), table_of(240, 60, seed=1)
FIT = ti.logistic_reg().fit("y ~ x1 + x2", TRAIN)
QUICK = {"times": 40, "by": [], "explanations": False}
DRAW = card_module._draw_figures


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    """They take most of the time. A test that needs them sets `DRAW` again."""
    monkeypatch.setattr(
        card_module, "_draw_figures", lambda *_: {"curves": [], "calibration": [], "threshold": []}
    )


def card_of(fit=FIT, test=TEST, **options):
    return ti.model_card(fit, test, **(QUICK | options))


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def cells(card, name):
    """The rows of the first table with this id or class, by their first cell."""
    table = re.search(f'<table (?:id|class)="{name}">.*?</thead>(.*?)</table>', card.html, re.S)[1]
    rows = [re.findall("<t[hd].*?</t[hd]>", row, re.S) for row in re.findall("<tr.*?</tr>", table, re.S)]
    return {words(first): [*map(words, rest)] for first, *rest in rows}


def estimates(card):
    return dict(card.tidy().select(".metric", ".estimate").rows())


def test_its_figures_are_scikit_learns(tmp_path):
    fit = ti.workflow("y ~ x1 + x2", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(0.3)).fit(
        TRAIN
    )
    ti.save(fit, tmp_path / "fit", notes="Second version.")
    card = card_of(ti.load(tmp_path / "fit"), TEST.to_pandas(), path=tmp_path / "card.html", by="sex")
    p, is_event = fit.predict(TEST, "prob")[".pred_b"].to_numpy(), (TEST["y"] == "b").to_numpy()
    (tn, fp), (fn, tp) = confusion_matrix(is_event, p >= 0.3)
    assert (tmp_path / "card.html").read_text(encoding="utf-8") == card.html
    assert f"catches {tp} of the 60 that are 'b', and raises {fp} false alarms" in repr(card)
    assert "0.300 or more" in repr(card)
    assert "Second version." in card.html
    assert cells(card, "decisions") == {"called b": [str(tp), str(fp)], "called a": [str(fn), str(tn)]}
    assert cells(card, "rows")["y = b"] == ["80 (20%)", "60 (20%)"]
    assert cells(card, "scores")["AUC"][0] == f"{roc_auc_score(is_event, p):.3f}"
    assert estimates(card)["oe_ratio"] == pytest.approx(60 / p.sum())
    assert card.tidy().select(pl.col(".estimate").is_between(".lower", ".upper", "none").all()).item()
    is_male = (TEST["sex"] == "m").to_numpy()
    rows, events, recall, *_ = cells(card, "subgroups")["m"]
    assert (rows, events) == ("150", str(is_event[is_male].sum()))
    assert recall.startswith(f"{recall_score(is_event[is_male], p[is_male] >= 0.3):.3f} ")


def test_a_linear_models_effects_are_its_centred_terms():
    card, x = card_of(explanations=True), TEST.select("x1", "x2").to_numpy()
    sizes = np.abs((x - x.mean(axis=0)) * FIT.tidy()["estimate"].to_numpy()[1:]).mean(axis=0)
    found = cells(card, "columns")
    assert [float(found[name][0]) for name in ("x1", "x2")] == pytest.approx(sizes, rel=0.006)
    shares = [float(share.removesuffix("%")) for share, _ in cells(card, "shape-1").values()]
    assert shares == sorted(set(shares))


def test_users_text_stays_text(monkeypatch):
    monkeypatch.setattr(card_module, "_draw_figures", DRAW)
    odd = "<script>\"'{{ 7 * 7 }}</td>$\\frac$&amp;"

    def renamed(data):
        data = data.select("x1", *(pl.col(name) + odd for name in ("sex", "y")), "amount")
        return data.rename(lambda name: name + odd)

    post = ti.tailor().adjust_costs({"fn": f"amount{odd}", "fp": 5}, calibration=None)
    recipe = ti.recipe(renamed(TRAIN)).update_role(ti.everything(), new_role="predictor")
    fit = ti.workflow(recipe.update_role(f"y{odd}", new_role="outcome"), ti.logistic_reg(), post).fit(
        renamed(TRAIN)
    )
    texts = {name: name + odd for name in ("title", "intended_use", "limitations")}
    metric = ti.metric_tweak(f"metric{odd}", ti.f_meas)
    card = card_of(fit, renamed(TEST), by=f"sex{odd}", explanations=True, metrics=metric, **texts)

    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), text.append
    parser.feed(card.html)
    assert not {"script", "a", "link"} & {tag for tag, _ in tags}
    assert [dict(own)["src"][:15] for tag, own in tags if tag == "img"] == ["data:image/png;"] * 3
    for start in (*texts, "metric", "By sex", "x1", "called b", "f"):
        assert start + odd in text
    tags.clear()
    parser.feed(card._repr_html_())
    assert [(tag, dict(own)["srcdoc"]) for tag, own in tags] == [("iframe", card.html)]


@ignore_warnings
def test_it_holds_no_row():
    def marked(data):
        is_first = pl.int_range(data.height) < 2
        return data.with_columns(
            sex=pl.when(is_first).then(pl.lit("Rarelevel")).otherwise("sex"),
            x1=pl.when(pl.int_range(data.height) == 5).then(987.0).otherwise("x1"),
            person=pl.format("Person{}", pl.int_range(data.height) // 15),
        )

    fit = ti.workflow(ti.recipe("y ~ x1 + sex").step_dummy(), ti.logistic_reg()).fit(marked(TRAIN))
    card = card_of(fit, marked(TEST), by=["sex", "x1", "person"], group="person", explanations=True)
    assert not re.search(r"Rarelevel|Person\d|(?<![.\d])987", words(card.html))
    assert list(cells(card, "subgroups")) == ["f", "m"]
    assert "with 2 of the rows" in card.html


def test_many_subgroups_are_pooled():
    groups = cells(card_of(test=TEST.with_columns(pl.col("day").cast(str)), by="day"), "subgroups")
    assert (len(groups), groups["all others"][0]) == (13, "180")


def test_numbers_are_cut_into_bands():
    assert list(cells(card_of(by="amount", breaks=[100]), "subgroups")) == ["<100", "100+"]
    single = TEST.with_columns((pl.col("amount") / 100).cast(pl.Float32))
    assert list(cells(card_of(test=single, by="amount"), "subgroups")) == ["<0.7", "0.7 to <1.6", "1.6+"]
    sizes = [int(rows) for rows, *_ in cells(card_of(by=None), "subgroups").values()]
    assert sizes == pytest.approx([100] * 3, abs=15)


def test_costs_a_budget_and_sets_after_a_sampler():
    post = ti.tailor(folds=2).adjust_costs({"fn": "amount", "fp": 20}).adjust_budget(2, by="day")
    flow = ti.workflow(ti.recipe("y ~ x1 + x2").step_smote(), ti.logistic_reg(), post.adjust_conformal_sets())
    card = card_of(fit := flow.fit(TRAIN))
    flagged = fit.augment(TEST).filter(pl.col(".pred_class") == "b")
    saved = flagged.filter(y="b")["amount"].sum() - 20 * flagged.filter(y="a").height
    assert estimates(card)["money_saved"] == pytest.approx(saved)
    assert "min_class_coverage" in estimates(card)
    assert "expected to cost least, as far as its budget goes" in repr(card)
    assert cells(card, "rows")["all rows"] == ["400", "300"]


def test_a_stack_with_an_equivocal_zone():
    folds, stack = ti.vfold_cv(TRAIN, v=2), ti.stacks()
    for name in ("x1", "x2"):
        flow = ti.workflow(f"y ~ {name}", ti.logistic_reg())
        stack = stack.add_candidates(flow.fit_resamples(folds, control=ti.control_stack_resamples()), name)
    fit = (
        stack.blend_predictions(penalty=0.001)
        .add_tailor(ti.tailor().adjust_equivocal_zone(0.1))
        .fit_members()
    )
    card, close = (
        card_of(fit, explanations=True),
        fit.predict(TEST, "prob")[".pred_b"].is_between(0.4, 0.6).sum(),
    )
    assert f"marks {close} as too close to call" in repr(card)
    assert estimates(card)["reportable_rate"] == pytest.approx(1 - close / 300)
    assert set(cells(card, "columns")) == {"x1", "x2"}


@pytest.mark.parametrize(("event", "shown"), [(None, "c"), ("b", "b")])
def test_three_classes(event, shown):
    test = table_of(150, 100, 50, seed=1)
    fit = ti.multinom_reg().fit("y ~ x1 + x2", table_of(150, 100, 50, seed=0), event=event)
    card, scored = card_of(fit, test, by="sex", explanations=True), fit.augment(test)
    expected = recall_score(
        test["y"], scored[".pred_class"].cast(str), labels=event and [event], average="macro"
    )
    assert estimates(card)["recall"] == pytest.approx(expected)
    assert estimates(card)["oe_ratio"] == pytest.approx(
        (test["y"] == shown).sum() / scored[f".pred_{shown}"].sum()
    )
    assert cells(card, "expected")["c"] == ["50", f"{scored['.pred_c'].sum():.0f}"]
    assert f"log-ratio of “{shown}”" in card.html


def test_regression_is_scored_on_the_scale_of_its_predictions(monkeypatch):
    monkeypatch.setattr(card_module, "_draw_figures", DRAW)
    fit = ti.linear_reg().fit("log(amount) ~ x1", TRAIN)
    card = card_of(fit, by="sex", explanations=True)
    errors = TEST["amount"].log() - fit.predict(TEST)[".pred"]
    assert estimates(card)["mae"] == pytest.approx(errors.abs().mean())
    assert (card.html.count("<img"), "Decisions" in card.html) == (1, False)


def test_frequency_weights_equal_repeated_rows():
    train, test = (data.with_columns(n=pl.int_range(data.height) % 3) for data in (TRAIN, TEST))
    fit = ti.logistic_reg().fit("y ~ x1 + x2", train, case_weights=ti.frequency_weights("n"))
    assert card_of(fit, test).html == card_of(fit, TEST[np.arange(300).repeat(test["n"])]).html


def test_intervals_follow_the_fits_groups():
    visits = pl.concat([TEST.head(100).with_row_index("patient")] * 9)
    fit = ti.logistic_reg().fit("y ~ x1 + x2", TRAIN.with_row_index("patient"), group="patient")
    grouped, alone = (card_of(fit, rows, times=200) for rows in (visits, visits.drop("patient")))
    wide, narrow = (
        card.tidy().select(pl.col(".upper") - pl.col(".lower")).to_series() for card in (grouped, alone)
    )
    assert (wide > 1.5 * narrow).all()
    assert "related by 'patient', which the test rows lack" in repr(alone)
    assert "too few to give the scores a range" in repr(card_of(group="sex", by="amount"))


@ignore_warnings
def test_cautions():
    assert len(repr(card_of()).splitlines()) == 3
    balanced = ti.workflow(ti.recipe("y ~ x1 + x2").add_case_weights(), ti.logistic_reg()).fit(TRAIN)
    assert "probabilities of 'b' are too high" in repr(card_of(balanced))
    blind = repr(card_of(ti.logistic_reg().fit("y ~ 1", TRAIN), TEST.head(60), by=None, explanations=True))
    assert all(part in blind for part in ("better than guessing", "flags no test row", "scores are rough"))
    three = repr(card_of(ti.multinom_reg().fit("y ~ x1", table_of(150, 100, 50, seed=0))))
    assert ("have no 'c'" in three, "guessing" in three) == (True, False)
    gaps = TEST.with_columns(TEST["x1"].scatter(0, None), TEST["y"].scatter(1, None))
    assert "leaves out 2 test rows, of 300" in repr(card_of(test=gaps))


def test_a_fit_without_a_summary():
    card = card_of(attrs.evolve(FIT, trained_on=None), explanations=True)
    assert cells(card, "rows")["all rows"] == ["300"]
    assert set(cells(card, "columns")) == {"x1", "x2"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": TRAIN}, "training rows"),
        ({"test": TEST.drop("y")}, "needs the outcome 'y'"),
        ({"test": TEST.head(20)}, "needs over 20"),
        ({"test": TEST.filter(y="a")}, "has no 'b'"),
        ({"test": TEST.with_columns(pl.col("y").replace("a", "z"))}, "has 'z'"),
        ({"fit": ti.logistic_reg()}, "fitted"),
        ({"by": "sexx"}, "Did you mean 'sex'"),
        ({"by": "y"}, "has the outcome"),
        ({"by": None, "breaks": [1]}, "needs `by`"),
        ({"group": "patient"}, "patient"),
        ({"intended_use": ["a"]}, "text"),
        ({"metrics": "recall"}, "a metric"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ti.TidyimbError, match=message):
        card_of(**options)


@settings(max_examples=100)
@given(st.floats(1e-5, 1 - 1e-5), st.floats(1e-9, 1e9))
def test_no_small_number_reads_as_nothing(share, score):
    shown = float(format_share(share).removesuffix("%")) / 100
    assert 0 < shown < 1
    assert shown == pytest.approx(share, abs=0.0051)
    assert 0.5 <= float(format_score(score).replace(",", "")) / score <= 2


def test_a_small_difference_shows_its_size_and_none_has_no_sign():
    assert [format_score(value, "+") for value in (-0.00012, -1e-17)] == ["-0.00012", "0.000"]
