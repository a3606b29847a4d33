"""Ctrl-C, time limits and checkpoints."""

import os
import signal
import subprocess
import sys
from functools import partial
from itertools import count
from types import MappingProxyType

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tests.tuning.probes import DATA, ROOT, assert_same_results
from tidyimb.tuning.execution import runner, workers
from tidyimb.tuning.execution.digest import digest
from tidyimb.tuning.execution.records import from_record, to_record

FOLDS = ti.vfold_cv(DATA, v=5, strata="y", seed=1)
NESTED = ti.nested_cv(DATA, *[partial(ti.vfold_cv, v=2, strata="y", seed=1)] * 2)
GLM = ti.workflow("y ~ .", ti.logistic_reg())
KNN = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
SAMPLED = ti.workflow(ti.recipe("y ~ .").step_upsample(over_ratio=ti.tune(), seed=1), ti.logistic_reg())
GRID, RATIOS = ti.expand_grid(neighbors=[1, 2, 3, 25]), ti.expand_grid(over_ratio=[0.5, 1, 9])
SET = ti.as_workflow_set(sampled=SAMPLED, glm=GLM)
BRIER = {"metrics": ti.brier_class}

SEARCHES = {
    "resamples": partial(GLM.fit_resamples, FOLDS),
    "grid": partial(SAMPLED.tune_grid, FOLDS, grid=RATIOS),
    "race": partial(SAMPLED.tune_race_anova, FOLDS, grid=RATIOS),
    "bayes": partial(SAMPLED.tune_bayes, ti.vfold_cv(DATA, v=2, seed=1), initial=2, iter=1),
    "nested": partial(SAMPLED.tune_nested, NESTED, grid=RATIOS[:2]),
    "set": partial(SET.workflow_map, resamples=FOLDS, grid=RATIOS),
    "racing set": partial(SET.workflow_map, "tune_race_win_loss", resamples=FOLDS, grid=RATIOS),
    "bayesian set": partial(SET.workflow_map, "tune_bayes", resamples=FOLDS, initial=2, iter=0),
}


class Fits:
    """Counts the fits, and stands in for Ctrl-C once `allowed` have been made."""

    def __init__(self, monkeypatch):
        self.made, self.allowed, self._run_job = 0, None, workers.run_job
        monkeypatch.setattr(workers, "run_job", self)

    def allow(self, allowed):
        self.made, self.allowed = 0, allowed

    def __call__(self, *arguments):
        if self.made == self.allowed:
            raise KeyboardInterrupt
        self.made += 1
        return self._run_job(*arguments)


@pytest.fixture
def fits(monkeypatch):
    return Fits(monkeypatch)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def control(**options):
    return ti.control_grid(workers=1, share=False, **options)


def stopped(by="Ctrl-C"):
    return pytest.warns(ti.TidyimbWarning, match=f"Stopped by {by}")


@pytest.mark.parametrize("name", SEARCHES)
def test_an_interrupted_search_goes_on_to_the_same_result_without_repeating_a_fit(name, fits, path):
    search = partial(SEARCHES[name], **BRIER)
    ti.set_seed(3)
    whole, total = search(control=control(save_pred=True)), fits.made
    ti.set_seed(3)
    fits.allow(total - 1)
    with stopped():
        part = search(control=control(save_pred=True, checkpoint=path))
    assert 0 < part.collect_metrics(summarize=False).height < whole.collect_metrics(summarize=False).height
    assert repr(part)
    ti.set_seed(None)  # the checkpoint knows where the stream stood
    fits.allow(None)
    assert_same_results(search(control=control(save_pred=True, checkpoint=path)), whole)
    assert fits.made == 1


@pytest.mark.parametrize("name", SEARCHES)
def test_ctrl_c_before_any_result_is_an_ordinary_interruption(name, fits):
    fits.allow(0)
    with pytest.raises(KeyboardInterrupt):
        SEARCHES[name](control=control())


@pytest.mark.parametrize("allowed", [5, 11, 19])
def test_a_stopped_grid_is_ranked_on_the_resamples_that_all_have(allowed, fits):
    whole = KNN.tune_grid(FOLDS, grid=GRID, **BRIER).collect_metrics(summarize=False)
    fits.allow(allowed)
    with stopped():
        part = KNN.tune_grid(FOLDS, grid=GRID, control=control(), **BRIER)
    assert part.collect_metrics()["n"].sum() == allowed
    assert f"with {20 - allowed} fit" in repr(part)
    shared = whole.filter(pl.col("id").is_in(FOLDS.ids["id"][: allowed // 4].to_list()))
    expected = shared.group_by("neighbors").agg(pl.col(".estimate").mean()).sort(".estimate")
    for ranked in (part.show_best, ti.as_workflow_set(knn=part).rank_results):
        with pytest.warns(ti.TidyimbWarning, match=f"4 of 4 candidates on {allowed // 4} of 5 resamples"):
            assert ranked()["mean"].to_list() == pytest.approx(expected[".estimate"].to_list())
    with pytest.warns(ti.TidyimbWarning, match="stopped early"):
        assert part.select_best()["neighbors"].item() == 25  # the one that got least far


def test_a_candidate_that_was_never_run_is_said_to_be_left_out(fits):
    fits.allow(2)
    with stopped():
        part = KNN.tune_grid(FOLDS, grid=GRID, control=control(), **BRIER)
    with pytest.warns(ti.TidyimbWarning, match="2 of 4 candidates on 1 of 5 resamples"):
        assert part.select_best()["neighbors"].item() in (1, 2)


def test_a_bayesian_candidate_that_was_cut_short_cannot_win_and_is_finished_later(fits):
    fits.allow(14)
    with stopped():
        part = KNN.tune_bayes(FOLDS, initial=2, iter=1, control=control(), **BRIER)
    assert part.show_best()["n"].to_list() == [5, 5, 4]
    fits.allow(None)
    assert KNN.tune_bayes(FOLDS, initial=part, iter=0).show_best()["n"].to_list() == [5, 5, 5]


def test_a_caller_that_needs_every_fit_is_still_interrupted(fits):
    compare = partial(ti.compare_strategies, ti.recipe("y ~ ."), FOLDS, ti.logistic_reg(), ["weights"])
    fits.allow(7)
    with pytest.raises(KeyboardInterrupt):
        compare(control=control())
    with pytest.raises(ti.ArgumentError, match="leave `time_limit` out"):
        compare(control=control(time_limit=1))


@ignore_warnings
@pytest.mark.parametrize("name", ["resamples", "grid", "race", "nested", "racing set"])
def test_runs_out_of_time_add_up_to_the_whole(name, fits, path):
    search = partial(SEARCHES[name], seed=1, **BRIER)
    whole, total = search(control=control(save_pred=True)), fits.made
    fits.allow(None)
    for runs in range(1, total + 1):  # noqa: B007
        last = search(control=control(save_pred=True, checkpoint=path, time_limit=1e-12))
        if fits.made == total:
            break
    assert runs == (2 if name == "nested" else total)
    assert_same_results(last, whole)


def test_the_time_limit_is_in_minutes_and_keeps_threads_level(monkeypatch):
    class Clock:
        monotonic = count(step=60).__next__  # read at the start, before the first fit and after each

    monkeypatch.setattr(runner, "time", Clock)
    limited = ti.control_grid(time_limit=10.5, workers=2, share=False)
    with stopped("the time limit, so the results hold only 10 finished fits"):
        part = KNN.tune_grid(FOLDS, grid=GRID, control=limited, **BRIER)
    assert part.collect_metrics()["n"].min() >= 1


def test_a_longer_search_finds_the_fits_of_a_shorter(fits, path):
    KNN.tune_grid(FOLDS, grid=GRID[2:], control=control(checkpoint=path))
    fits.allow(None)
    found = KNN.tune_grid(FOLDS, grid=GRID, control=control(checkpoint=path))
    assert fits.made == 10
    assert_frame_equal(found.collect_metrics(), KNN.tune_grid(FOLDS, grid=GRID).collect_metrics())


def test_a_file_that_is_cut_or_garbled_anywhere_is_survived(fits, path):
    search = partial(GLM.fit_resamples, ti.vfold_cv(DATA, v=2), seed=1)
    expected = search(control=control(checkpoint=path)).collect_metrics()
    content = path.read_bytes()
    digit = content.rindex(b"0.") + 2
    garbled = content[:digit] + (b"1" if content[digit] != ord("1") else b"2") + content[digit + 1 :]
    for damaged, refits in [(b"", 2), (content[:9], 2), (content[:300], 2), (content[:-5], 1), (garbled, 1)]:
        path.write_bytes(damaged)
        fits.allow(None)
        for _ in range(2):
            assert_frame_equal(search(control=control(checkpoint=path)).collect_metrics(), expected)
        assert fits.made == refits
        assert path.read_bytes().startswith(damaged)


def _scaled(factor):
    return ti.workflow(ti.recipe("y ~ .").step_mutate(z=pl.col("x1") ** factor), ti.logistic_reg())


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        (
            {"resamples": ti.vfold_cv(DATA.with_columns(pl.col("x3").reverse()), 5, strata="y", seed=1)},
            "other data",
        ),
        ({"resamples": ti.vfold_cv(DATA, v=5, strata="y", seed=2)}, "other resamples"),
        ({"metrics": ti.accuracy}, "other metrics"),
        ({"object": _scaled(3)}, "another workflow"),
        ({"seed": 2}, "another `seed`"),
        ({"event_level": "second"}, "another workflow"),
        ({"save_pred": True}, "another `save_pred`"),
    ],
)
def test_the_checkpoint_of_another_run_is_refused_and_left_alone(changes, difference, path):
    def run(object=None, resamples=FOLDS, metrics=None, seed=1, **options):
        options = control(checkpoint=path, **options)
        ti.fit_resamples(object or _scaled(2), resamples, metrics=metrics, seed=seed, control=options)

    run()
    content = path.read_bytes()
    with pytest.raises(ti.ArgumentError, match=f"of a run with {difference}"):
        run(**changes)
    run()
    assert path.read_bytes() == content


def test_bad_places_are_refused_before_any_fit(fits, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for place, message in [
        (notes, "not a checkpoint"),
        (tmp_path, "a file"),
        (tmp_path / "a/b", "Cannot use"),
    ]:
        with pytest.raises(ti.ArgumentError, match=message):
            GLM.fit_resamples(FOLDS, control=control(checkpoint=place))
    with pytest.raises(ti.ArgumentError, match="Only a search"):
        GLM.last_fit(ti.initial_split(DATA), control=control(checkpoint=tmp_path / "new"))
    with pytest.raises(ti.ArgumentError, match="one `checkpoint`"):
        SET.option_add(id="glm", control=control(checkpoint=notes)).workflow_map(resamples=FOLDS)
    assert (fits.made, notes.read_text()) == (0, "mine")


def test_extracts_are_kept_if_they_are_data(fits, path):
    with pytest.raises(ti.ArgumentError, match="gave a WorkflowFit, but a checkpoint holds only data"):
        GLM.fit_resamples(FOLDS, control=control(checkpoint=path, extract=lambda fit: fit))
    fits.allow(None)
    first, second = (
        GLM.fit_resamples(FOLDS, control=control(checkpoint=path, extract=ti.tidy)).collect_extracts()
        for _ in range(2)
    )
    assert fits.made == 5
    assert_frame_equal(*(pl.concat(each[".extracts"]) for each in (first, second)), check_exact=True)


def test_a_failed_fit_is_tried_again(fits, path):
    for _ in range(2):
        fits.allow(None)
        with pytest.warns(ti.TidyimbWarning, match="5 of 10 fits failed"):
            ti.workflow(
                ti.recipe("y ~ .").step_smote(neighbors=ti.tune(), seed=1), ti.logistic_reg()
            ).tune_grid(FOLDS, grid=ti.expand_grid(neighbors=[2, 500]), control=control(checkpoint=path))
    assert fits.made == 5


def test_a_script_without_a_seed_is_warned_at_the_start(path):
    ti.set_seed(None)
    with pytest.warns(ti.TidyimbWarning, match=r"Call set_seed\(\) first"):
        GLM.fit_resamples(ti.vfold_cv(simulated(60, 60), v=2), control=control(checkpoint=path))


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats()
        | st.text('a\n"é')
        | st.floats().map(np.float64),
        lambda inner: (
            st.lists(inner)
            | st.tuples(inner, inner)
            | st.dictionaries(st.integers() | st.just("tuple"), inner)
        ),
        max_leaves=4,
    )
)
def test_plain_data_come_back_as_they_were(value):
    assert repr(from_record(to_record(value))) == repr(value)


USERS_CODE = """
import functools, attrs, tidyimb as ti, polars as pl
from sklearn.ensemble import ExtraTreesClassifier
COSTS = {"miss": 5}
@functools.cache
def helper(x):
    return x + 1 if x < 9 else helper(x - 1)
@attrs.frozen(kw_only=True)
class Mine(ti.Step):
    def prep(self, data, columns):
        return [helper(each) * COSTS["miss"] for each in data]
def make(power):
    return lambda x, shift=2: x**power + shift
value = [Mine(columns="x"), functools.update_wrapper(functools.partial(make(3), 4), helper),
         ti.sklearn_model(ExtraTreesClassifier(7)),
         pl.DataFrame({"a": ["u", None]}, {"a": pl.Categorical}), ti.f_meas, ti.metric_tweak("f", ti.f_meas, beta=8)]
"""


@pytest.mark.parametrize(
    "edit", ["5/6", "x + 1/x - 1", "make(3)/make(2)", "=2/=1", "), 4/), 5", "(7)/(8)", '"u"/"v"', "=8/=9"]
)
def test_a_digest_follows_the_users_code_and_what_it_reads(edit):
    def digest_of(code):
        exec(code, variables := {"__name__": "__main__"})
        return digest(variables["value"])

    assert digest_of(USERS_CODE) == digest_of("# moved down\n" + USERS_CODE)
    assert digest_of(USERS_CODE) != digest_of(USERS_CODE.replace(*edit.split("/")))


@pytest.mark.parametrize("view", [MappingProxyType, dict.keys, dict.values, dict.items])
def test_a_digest_follows_what_a_view_of_a_dict_shows(view):
    assert digest(view({"a": 1})) == digest(view({"a": 1})) != digest(view({"b": 2}))


KILLED = """
import os, signal, sys, attrs, polars as pl, tidyimb as ti
from tests.tuning.probes import DATA

@attrs.frozen(kw_only=True)
class Mine(ti.Step):
    def prep(self, data, columns):
        print("fit", flush=True)
        os.environ["LIVES"] = str(int(os.environ["LIVES"]) - 1)
        if os.environ["LIVES"] == "-1":
            os.kill(os.getpid(), signal.SIGKILL)
        return ti.FittedStep()

ti.set_seed(5)
data = DATA.with_columns(pl.col("y").cast(pl.Categorical))
recipe = ti.recipe("y ~ .", data).step_mutate(z=pl.col("x1") ** 2).step_smote(over_ratio=ti.tune())
flow = ti.workflow(recipe.add_step(Mine(columns=pl.selectors.numeric())), ti.logistic_reg())
control = ti.control_race(checkpoint=sys.argv[1], save_pred=True, extract=lambda fit: fit.event)
race = flow.tune_race_anova(ti.vfold_cv(data, v=6), grid=ti.expand_grid(over_ratio=[0.5, 1, 9]),
                            metrics=ti.brier_class, control=control)
print(race.collect_metrics(all_configs=True).rows(), race.collect_predictions().rows(), ti.runif(1))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_process_goes_on_where_it_stopped(tmp_path):
    def run(name, lives):
        command, variables = [sys.executable, "-c", KILLED, tmp_path / name], {"LIVES": str(lives)}
        child = subprocess.run(
            command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True, timeout=300
        )
        assert child.stderr == ""
        return child.returncode, child.stdout.count("fit\n"), child.stdout.replace("fit\n", "")

    _, total, expected = run("whole", 99)
    assert run("killed", 10) == (-signal.SIGKILL, 11, "")
    assert run("killed", 99) == (0, total - 10, expected)
