import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tidyimb as ti
from tidyimb.core.threads import in_threads, sharing_cores


def map_in_threads(function, items, threads):
    with sharing_cores(threads, None):
        return in_threads(function, items)


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_results_keep_their_order_when_calls_are_nested(threads):
    def row(n):
        return map_in_threads(lambda m: n * m, range(30), threads)

    assert map_in_threads(row, range(30), threads) == [[n * m for m in range(30)] for n in range(30)]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_the_error_is_that_of_the_first_item_to_fail(threads):
    def fail_from_five(n):
        if n >= 5:
            raise IndexError(n)

    with pytest.raises(IndexError, match=r"^5$"):
        map_in_threads(fail_from_five, range(50), threads)


def test_two_items_run_at_once():
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(map_in_threads(lambda _: meeting.wait(), range(2), 2)) == [0, 1]


def test_a_request_to_stop_reaches_every_thread():
    stop, done = threading.Event(), []
    stop.set()
    with sharing_cores(2, stop), pytest.raises(KeyboardInterrupt):
        in_threads(done.append, range(50))
    assert not done


def test_threads_that_share_the_stream_never_get_the_same_draws():
    def draw(_):
        return np.concatenate([ti.sample_int(10**15, 5_000, replace=True) for _ in range(40)])

    with ThreadPoolExecutor(4) as pool:
        drawn = np.concatenate(list(pool.map(draw, range(4))))
    assert len(drawn) - len(np.unique(drawn)) < 5  # chance gives 0.0003 repeats
