import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import from_r
from tidyimb.core.random import Stream, own_stream, resample_seeds
from tidyimb.core.random.lecuyer import LecuyerSeed

R = from_r("lecuyer")
M1, M2 = 4294967087, 4294944443


@pytest.mark.parametrize("case", R["draws"], ids=lambda case: str(case["seed"]))
def test_draws_equal_r_and_leave_the_stream_where_r_does(case):
    n, size, stream = int(case["n"]), int(case["size"]), Stream(LecuyerSeed.of(case["seed"]))
    method = ("weighted_" if case["weighted"] else "") + ("integers" if case["replace"] else "distinct")
    drawn = getattr(stream, method)(n, size) + 1
    assert drawn[:12].tolist() == case["head"]
    assert drawn[-12:].tolist() == case["tail"]
    assert (drawn % 1009) @ (np.arange(1, size + 1) % 997) == case["checksum"]
    assert stream.uniform(1)[0] == pytest.approx(case["after"], abs=1e-14)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_resamples_get_the_substreams_that_tune_gives_them(count):
    ti.set_seed(6)
    seeds = pickle.loads(pickle.dumps(resample_seeds(count)))
    assert [[*seed.state[0], *seed.state[1]] for seed in seeds] == R["substreams"][:count]
    assert ti.runif(1) == ti.runif(1, seed=6)


def as_in_the_paper(state, count):
    x, y = map(list, state)
    for _ in range(count):
        x.append((1403580 * x[-2] - 810728 * x[-3]) % M1)
        y.append((527612 * y[-1] - 1370589 * y[-3]) % M2)
    return [((a - b) % M1 or M1) / (M1 + 1) for a, b in zip(x[3:], y[3:], strict=True)]


def triples(modulus):
    return st.tuples(*[st.integers(0, modulus - 1) | st.just(modulus - 1)] * 3)


@settings(max_examples=25)
@given(st.tuples(triples(M1), triples(M2)), st.lists(st.sampled_from([0, 1, 2, 3, 4095, 4097]), max_size=4))
def test_blocks_of_any_size_equal_the_recurrence(state, sizes):
    stream = Stream(LecuyerSeed(state))
    found = np.concatenate([stream.uniform(size) for size in [1, *sizes]])
    np.testing.assert_allclose(found, as_in_the_paper(state, len(found)), rtol=1e-15)


def test_a_seed_keeps_the_kind_of_generator():
    expected, stream = R["draws"][7]["head"], Stream(LecuyerSeed.of(1))
    stream.reseed(13)
    assert (stream.integers(62, 12) + 1).tolist() == expected
    with own_stream(LecuyerSeed.of(1)):
        assert ti.sample_int(62, 12, replace=True, seed=13).tolist() == expected
        ti.set_seed(13)
        assert ti.sample_int(62, 12, replace=True).tolist() == expected
    assert ti.sample_int(10, 3, seed=42).tolist() == [1, 5, 10]
