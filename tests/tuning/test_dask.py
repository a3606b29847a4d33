import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import psutil
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tests.tuning import probes
from tests.tuning.probes import Logbook, assert_same_results, slope

distributed = pytest.importorskip("distributed")

FOLDS = ti.vfold_cv(simulated(4000, 1000), v=3, seed=1)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def _tune(book=None):
    control, grid = ti.control_grid(save_pred=True), ti.expand_grid(min_n=range(1, 5), trees=[1, 2])
    model = slope(book, trees=ti.tune(), min_n=ti.tune())
    return model.tune_grid("y ~ .", FOLDS, grid=grid, control=control)


def _on_cluster(run, *arguments):
    with joblib.parallel_config(backend="dask"):
        return run(*arguments)


def test_a_cluster_gives_the_same_results(client):
    assert_same_results(_on_cluster(probes.run_random_set), probes.fitted_one_by_one())


def test_both_workers_take_a_share_and_no_fit_is_repeated(client, tmp_path):
    _on_cluster(_tune, book := Logbook(tmp_path, 0.05))
    assert book.processes == set(client.run(os.getpid).values())
    assert len(book.processes) == 2
    assert len(book.fits) == len(set(book.fits)) == 12


def test_killing_a_worker_loses_nothing(client, tmp_path):
    book, victim = Logbook(tmp_path, 0.1), min(client.run(os.getpid).values())

    def kill_once_it_is_fitting():
        deadline = time.monotonic() + 60
        while victim not in book.processes and time.monotonic() < deadline:
            time.sleep(0.005)
        psutil.Process(victim).kill()

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_once_it_is_fitting)
        results = _on_cluster(_tune, book)
        killing.result()
    assert victim in book.processes
    assert_same_results(results, _tune())


def test_a_result_that_cannot_be_sent_back_is_an_error_rather_than_a_wait(client):
    control = ti.control_resamples(extract=lambda fit: threading.Lock())
    with joblib.parallel_config(backend="dask"), pytest.raises(TypeError, match="(?i)pickle|serialize"):
        slope().fit_resamples("y ~ .", FOLDS, control=control)


def test_the_rows_go_to_each_worker_once_for_a_whole_race(client, monkeypatch):
    folds, sizes = ti.vfold_cv(simulated(4000, 1000, columns=8), v=5, seed=1), []
    plugins, submit, register = client.run(_plugin_names), client.submit, client.register_plugin

    def measured(send):
        def call(*arguments, **options):
            sizes.append(len(pickle.dumps(arguments)))
            return send(*arguments, **options)

        return call

    def race():
        control, grid = ti.control_race(save_pred=True), ti.expand_grid(min_n=[1, 2])
        return slope(min_n=ti.tune()).tune_race_anova("y ~ .", folds, grid=grid, control=control, seed=1)

    monkeypatch.setattr(client, "submit", measured(submit))
    monkeypatch.setattr(client, "register_plugin", measured(register))
    assert_same_results(_on_cluster(race), race())
    rows, *tasks = (size / folds.data.estimated_size() for size in sizes)
    assert 1 < rows < 2
    assert len(tasks) >= 5
    assert max(tasks) < 0.1
    assert client.run(_plugin_names) == plugins


def _plugin_names(dask_worker):
    return set(dask_worker.plugins)
