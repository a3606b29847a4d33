"""On many rows, the engines written in NumPy share the work among threads."""

import numpy as np
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.core.threads import sharing_cores


@pytest.mark.parametrize(
    ("spec", "counts"),
    [
        (ti.logistic_reg(), (900, 101)),
        (ti.multinom_reg(), (500, 300, 100, 101)),
        (ti.discrim_linear(), (900, 101)),
        (ti.discrim_quad(), (500, 300, 201)),
    ],
)
def test_sharing_out_the_rows_changes_only_rounding_and_threads_change_nothing(monkeypatch, spec, counts):
    data = simulated(*counts, columns=10)

    def chances(threads):
        with sharing_cores(threads, None):
            return spec.fit("y ~ .", data).predict(data, "prob").to_numpy()

    whole = chances(1)
    monkeypatch.setattr("tidyimb.engines.least_squares._CELLS_IN_A_TASK", 1000)
    monkeypatch.setattr("tidyimb.engines.likelihoods._CELLS_FOR_THREADS", range(10**9))
    monkeypatch.setattr("tidyimb.engines.discriminant._ROWS_WORTH_THREADS", 1)
    assert np.array_equal(chances(1), chances(3))
    assert np.allclose(chances(3), whole, rtol=0, atol=1e-9)


def test_a_row_gets_the_same_score_in_any_run_of_rows(monkeypatch):
    data = simulated(900, 101, columns=20)
    fit = ti.discrim_quad().fit("y ~ .", data)
    whole = fit.predict(data, "prob")
    monkeypatch.setattr("tidyimb.engines.least_squares._CELLS_IN_A_TASK", 1000)
    assert fit.predict(data, "prob").equals(whole)
