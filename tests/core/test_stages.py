import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import attrs
import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tidyimb.core.errors import collected_warnings, error_context, warn
from tidyimb.core.keys import NOT_IN_FINGERPRINT, fingerprint
from tidyimb.core.shared_setting import shared_setting
from tidyimb.workflows.cache import StageCache


@attrs.frozen
class Spec:
    value: object
    id: str = attrs.field(default="", metadata=NOT_IN_FINGERPRINT)


class WithState(Spec):
    """attrs knows nothing of what this may hold."""


class Rows:
    def __init__(self, name=None):
        self.name = name


def test_equal_specifications_have_one_fingerprint():
    assert fingerprint(Spec({"a": [1, 2.0]}, "x")) == fingerprint(Spec({"a": [1, 2.0]}, "y"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (1, 1.0),
        (1, True),
        ([1], (1,)),
        ([[1], 2], [[1, 2]]),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        (WithState(1), WithState(1)),
        (pl.col("a"), pl.col("b")),
        (np.zeros(2), np.zeros(2)),
        (lambda: 1, lambda: 2),
    ],
)
def test_what_may_differ_has_two(first, second):
    assert len({fingerprint(Spec(first)), fingerprint(Spec(second))}) == 2


def test_a_stage_lasts_while_the_next_fit_may_want_it():
    cache = StageCache(1)
    rows = weakref.ref(cache.next_fit()(Rows, "a"))
    assert cache.next_fit()(Rows, "a") is rows()
    cache.next_fit()(Rows, "b")
    cache.next_fit()
    assert rows() is None


def test_threads_that_want_one_stage_compute_it_once():
    cache, together, made = StageCache(1), threading.Barrier(4), []

    def compute():
        made.append(Rows())
        threading.Event().wait(0.05)
        return made[-1]

    def fit(_):
        run = cache.next_fit()
        together.wait(20)
        return run(compute)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(4))) == made * 4


def test_every_fit_gets_a_stages_warnings_and_its_own_copy_of_the_error():
    cache, attempts = StageCache(1), []

    def compute():
        attempts.append(1)
        warn("careful")
        raise ti.DataError("no rows")

    for name in "ab":
        with (
            collected_warnings() as heard,
            pytest.raises(ti.DataError, match=f"^{name}: no rows$"),
            error_context(name),
        ):
            cache.next_fit()(compute)
        assert list(map(str, heard)) == ["careful"]
    assert attempts == [1]


def test_a_stage_draws_from_the_caches_seed_and_leaves_the_stream_alone():
    ti.set_seed(42)
    for cache in (StageCache(42), pickle.loads(pickle.dumps(StageCache(42)))):
        assert cache.next_fit()(lambda: ti.sample_int(10, 3).tolist()) == [1, 5, 10]  # as in R
    assert ti.sample_int(10, 3).tolist() == [1, 5, 10]


def test_overlapping_blocks_change_a_setting_once_and_restore_it_last():
    events = []

    @shared_setting
    @contextmanager
    def setting():
        events.append("set")
        yield
        events.append("restored")

    first, second = setting(), setting()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert events == ["set"]
    second.__exit__(None, None, None)
    assert events == ["set", "restored"]
