import threading

import pytest

from tidyimb.core.threads import map_in_threads, sharing_cores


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
        map_in_threads(done.append, range(50), 2)
    assert not done
