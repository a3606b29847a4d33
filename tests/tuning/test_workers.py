import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress

import joblib
import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tests.tuning import probes
from tests.tuning.probes import FOLDS, ROOT, assert_same_results, slope
from tidyimb.core.threads import thread_count

GRID = ti.expand_grid(min_n=range(1, 7))


def _tune(model, **control):
    control = ti.control_grid(**{"workers": 2, "save_pred": True} | control)
    return model.set_args(min_n=ti.tune()).tune_grid("y ~ .", FOLDS, grid=GRID, control=control, seed=1)


@pytest.mark.parametrize("backend", [None, "threading", "loky"])
def test_two_workers_give_the_same_results(backend):
    with joblib.parallel_config(**({"backend": backend} if backend else {})):
        assert_same_results(probes.run_random_set(workers=2), probes.fitted_one_by_one())


def test_liblinear_fits_in_threads_do_not_share_a_generator():
    model = ti.svm_linear(cost=ti.tune()).set_engine("LiblineaR", type=3)
    folds, grid = (
        ti.vfold_cv(simulated(1500, 500, columns=8, shift=0.3), v=2, seed=1),
        ti.expand_grid(cost=[0.5, 1]),
    )
    with joblib.parallel_config(backend="threading"):
        controls = (ti.control_grid(workers=n, save_pred=True) for n in (1, 2))
        assert_same_results(
            *(model.tune_grid("y ~ .", folds, grid=grid, control=each, seed=1) for each in controls)
        )


def test_forking_is_refused():
    with joblib.parallel_config(backend="multiprocessing"), pytest.raises(ti.ArgumentError, match="forks"):
        _tune(slope())


@pytest.mark.parametrize(("count", "threads"), [(1, 8), (2, 4), (3, 2), (12, 1)])
def test_workers_divide_the_cores_between_them(count, threads, monkeypatch):
    monkeypatch.setattr("polars.thread_pool_size", lambda: 8)
    seen = set()

    def look(problem, arguments):
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        seen.add((thread_count(), max(blas, default=1)))

    with threadpool_limits(2):
        _tune(slope(look, releases_gil=True), workers=count)
    assert seen == {(threads, 1)}


def test_fits_that_release_the_gil_run_at_once():
    both = threading.Barrier(2)
    assert _tune(slope(lambda *_: both.wait(20), releases_gil=True)).collect_notes().is_empty()


def _global_state():
    import torch

    return (
        list(warnings.filters),
        warnings.showwarning,
        threadpool_info(),
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
        repr(np.random.get_state()),  # noqa: NPY002
    )


class Abort(BaseException):
    pass


def _abort(problem, arguments):
    if arguments["min_n"] == 2:
        raise Abort


@ignore_warnings
@pytest.mark.parametrize("count", [1, 2])
def test_a_run_leaves_global_state_as_it_was(count):
    probes.fitted_one_by_one()  # imports add filters and thread pools
    ti.set_seed(42)
    before, threads = _global_state(), set(threading.enumerate())
    probes.run_random_set(workers=count)
    ti.svm_rbf().fit_resamples("x3 ~ x1", FOLDS, control=ti.control_grid(workers=count))
    with pytest.raises(ti.DataError, match="All 12 fits failed"):
        _tune(slope(lambda *_: 1 / 0, releases_gil=True), workers=count)
    with pytest.raises(Abort):
        _tune(slope(_abort, releases_gil=True), workers=count)
    assert _global_state() == before
    assert ti.sample_int(10, 3).tolist() == [1, 5, 10]  # as in R
    for thread in set(threading.enumerate()) - threads:
        if not thread.name.startswith("tidyimb-pool"):  # which all calls share
            thread.join(10)
            assert not thread.is_alive()


@ignore_warnings
@pytest.mark.parametrize("category", [UserWarning, RuntimeWarning, FutureWarning])
def test_a_warning_in_a_thread_is_a_note_on_its_own_candidate(category):
    both = threading.Barrier(2)

    def warn(problem, arguments):
        both.wait(20)
        if arguments["min_n"] % 2:
            warnings.warn(f"odd: {arguments['min_n']}", category, stacklevel=1)
        both.wait(20)

    with warnings.catch_warnings(record=True):
        warnings.simplefilter("default", category)  # which alone would give each text once
        notes = _tune(slope(warn, releases_gil=True)).collect_notes()
    assert notes.select("min_n", "note").rows() == [(n, f"odd: {n}") for n in (1, 3, 5)] * 2


def test_fits_that_hold_the_gil_stay_in_the_calling_thread():
    probes.calls.clear()
    _tune(slope(), workers=None)
    assert [call[2] for call in probes.calls] == [threading.get_ident()] * 12


MIXED_SET = """
import tidyimb as ti
from tests.tuning.probes import FOLDS

start = ti.recipe("y ~ .")
recipes = {"smote": start.step_smote(), "svm": start.step_svmsmote(), "yeo": start.step_YeoJohnson()}
models = [ti.boost_tree(trees=2), ti.rand_forest(trees=2), ti.nearest_neighbor(weight_func="rank"), ti.svm_rbf(),
          ti.mlp(epochs=1), ti.naive_Bayes()]
results = ti.workflow_set(recipes, models).workflow_map(resamples=FOLDS, control=ti.control_grid(workers=6))
assert results.collect_notes().filter(type="error").is_empty(), results.collect_notes().rows()
"""

LONG_RUNS = """
import os, signal, sys, threading, joblib, tidyimb as ti
from pathlib import Path
from tests.helpers import simulated
from tests.tuning.probes import FOLDS

def press_again(ignored):
    # Python itself drops a Ctrl-C that arrives while it runs a weak reference's callback.
    if ignored.exc_type is KeyboardInterrupt:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(ignored)

sys.unraisablehook = press_again

class Announce(ti.Step):
    def prep(self, data, columns):
        Path(FOLDER, str(os.getpid())).touch()
        return ti.FittedStep()

FOLDER = sys.argv[1]
recipe = ti.recipe("y ~ .").add_step(Announce(columns="x1"))
boosting = ti.boost_tree(trees=100_000, learn_rate=1e-4)
network = ti.mlp(epochs=100_000).set_engine(ti.mlp().engine, stop_iter=100_000)
forest = ti.rand_forest(trees=100_000).set_args(max_depth=6)
many_rows = ti.vfold_cv(simulated(30_000, 10_000), v=2)  # or even these trees would be done at once
forest.set_args(trees=1).fit("y ~ .", FOLDS.data)  # compiling is not what is to be stopped
in_threads = [("threading", model) for model in (boosting, forest, network)]
for backend, model in [*in_threads, ("sequential", forest), ("loky", boosting)]:
    try:
        with joblib.parallel_config(backend=backend, n_jobs=2):
            ti.workflow(recipe, model).fit_resamples(many_rows if model is forest else FOLDS)
    except KeyboardInterrupt:
        print("stopped", flush=True)
        input()
print(ti.boost_tree().fit_resamples("y ~ .", FOLDS).collect_metrics()["n"].to_list())
"""


def test_a_fresh_process_meets_no_import_race():
    subprocess.run([sys.executable, "-c", MIXED_SET], cwd=ROOT, check=True, timeout=300)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_long_fits(tmp_path):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A background job inherits an order to ignore SIGINT.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{LONG_RUNS}"
    with psutil.Popen([sys.executable, "-c", script, tmp_path], cwd=ROOT, text=True, **pipes) as child:
        watchdog, helpers = threading.Timer(240, child.kill), []
        watchdog.start()
        try:
            for _ in range(5):
                while not any(tmp_path.iterdir()):
                    assert child.poll() is None, child.stderr.read()
                    time.sleep(0.02)
                time.sleep(0.3)
                helpers = child.children(recursive=True)
                child.send_signal(signal.SIGINT)
                assert child.stdout.readline() == "stopped\n"
                for path in tmp_path.iterdir():
                    path.unlink()
                print(file=child.stdin, flush=True)
            assert (*child.communicate(), child.returncode) == ("[2, 2, 2]\n", "", 0)
            deadline = time.monotonic() + 60  # only so that a failure cannot hang
            while any(map(_is_alive, helpers)):
                assert time.monotonic() < deadline
                time.sleep(0.02)
        finally:
            watchdog.cancel()
            for process in [child, *helpers]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
