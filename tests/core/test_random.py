from array import array

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import from_r
from tidyimb.core.random import Stream
from tidyimb.core.random.removal import remove_by_shifting, remove_by_swapping

R = from_r("random")


@pytest.mark.parametrize(
    "case", R["draws"], ids=lambda c: f"{c['n']}-{c['size']}-{c['replace']}-{c['weighted']}"
)
def test_draws_equal_r_and_leave_the_stream_where_r_does(case):
    n, size = int(case["n"]), int(case["size"])
    if case["weighted"]:
        stream = Stream(case["seed"])
        drawn = (stream.weighted_integers if case["replace"] else stream.weighted_distinct)(n, size) + 1
        after = stream.uniform(1)
    else:
        ti.set_seed(case["seed"])
        drawn, after = ti.sample_int(n, size, replace=case["replace"]), ti.runif(1)
    assert drawn[:12].tolist() == case["head"]
    assert drawn[-12:].tolist() == case["tail"]
    assert (drawn % 1009) @ (np.arange(1, size + 1) % 997) == case["checksum"]
    assert after[0] == pytest.approx(case["after"], abs=1e-14)


def test_uniforms_equal_r():
    ti.set_seed(2147483647)
    assert ti.runif(5, -2, 3) == pytest.approx(R["uniforms"], abs=1e-13)


@pytest.mark.parametrize("case", R["chains"], ids=lambda c: c["seed"])
def test_recipes_draw_seeds_and_ids_in_the_order_of_rs_lazy_pipe(case):
    def check(recipe, expected):
        assert recipe.tidy()["id"].to_list() == expected["ids"]
        assert [step.seed for step in recipe.steps if hasattr(step, "seed")] == expected["seeds"]
        assert ti.runif(1)[0] == pytest.approx(expected["after"], abs=1e-14)

    d = pl.DataFrame({"y": ["a", "b"], "x": [1, 2], "z": ["u", "v"]})
    ti.set_seed(case["seed"])
    check(ti.recipe("y ~ .", d).step_dummy().step_normalize().step_smote(), case["one_pipe"])
    base = ti.recipe("y ~ .", d).step_dummy().step_normalize()
    check(base.step_smote(), case["two_statements"])
    check(
        ti.recipe("y ~ .", d)
        .step_upsample()
        .update_role("z", new_role="id")
        .step_downsample()
        .step_normalize(id="mine"),
        case["two_samplers"],
    )


def test_a_recipe_in_a_dict_has_ended_its_chain():
    recipes = {"base": ti.recipe("y ~ .").step_smote()}
    assert recipes["base"].step_normalize().steps[0] == recipes["base"].steps[0]


def test_case_weights_take_nothing_from_the_stream():
    ti.set_seed(1)
    recipe = ti.recipe("y ~ .").step_dummy().step_normalize().step_smote().add_case_weights()
    assert [recipe.steps[2].seed] == R["chains"][0]["one_pipe"]["seeds"]
    assert ti.runif(1)[0] == pytest.approx(R["chains"][0]["one_pipe"]["after"], abs=1e-14)


def test_a_seed_argument_leaves_the_shared_stream_alone():
    ti.set_seed(2147483647)
    ti.sample_int(10, seed=3)
    ti.initial_split(ti.datasets.haberman(), seed=3)
    assert ti.runif(5, -2, 3) == pytest.approx(R["uniforms"], abs=1e-13)


@given(
    st.integers(0, 1000),
    st.sampled_from([1, 2, 70, 1025, 2049, 3000]),
    st.floats(0, 1),
    st.sampled_from([0.01, 1, 100]),
)
def test_removals_equal_the_plain_loops(seed, n, share, skew):
    left = np.arange(n, n - round(share * n), -1)
    positions = (
        (np.random.default_rng(seed).random(len(left)) ** skew * left).astype(int).clip(max=left - 1).tolist()
    )
    shifting, swapping, swapped = list(range(n)), list(range(n)), []
    for position in positions:
        swapped.append(swapping[position])
        swapping[position] = swapping[-1]
        swapping.pop()
    assert remove_by_swapping(np.array(positions, np.int64), n).tolist() == swapped
    assert remove_by_shifting(np.array(positions, np.int64), n).tolist() == [
        shifting.pop(p) for p in positions
    ]


def test_a_long_removal_equals_the_plain_loop():
    n, size = 150_000, 140_001
    positions = np.random.default_rng(0).integers(np.arange(n, n - size, -1))
    items = array("i", range(n))
    assert remove_by_shifting(positions, n).tolist() == [
        items.pop(position) for position in positions.tolist()
    ]


def integer_as_in_r(uniforms, n):
    bits = (n - 1).bit_length()
    while True:
        attempt = 0
        for _ in range(bits // 16 + 1):
            attempt = 65536 * attempt + int(65536 * next(uniforms))
        if attempt % 2**bits < n:
            return attempt % 2**bits


@pytest.mark.parametrize("n", [201, 256, 257, 1025, 5000, 32768, 32769, 65537])
@pytest.mark.parametrize("size", [0, 1, 201, 20_000])
def test_draws_in_a_row_equal_rs_loops(n, size):
    stream, uniforms = Stream(n), iter(Stream(n).uniform(25 * size + 50).tolist())
    assert stream.integers(n, size).tolist() == [integer_as_in_r(uniforms, n) for _ in range(size)]
    with_gaps = [(integer_as_in_r(uniforms, n), next(uniforms))[0] for _ in range(size)]
    assert stream.weighted_integers(n, size).tolist() == with_gaps
    items, taken = list(range(n)), []
    for _ in range(min(size, n)):
        taken.append(items[position := integer_as_in_r(uniforms, len(items))])
        items[position] = items[-1]
        items.pop()
    assert stream.distinct(n, len(taken)).tolist() == taken
    assert stream.uniform(1)[0] == next(uniforms)


@pytest.mark.parametrize(("n", "size"), [(0, 0), (1, 1), (90, 0), (90, 30), (5000, 3750), (5000, 5000)])
def test_parts_of_a_draw_equal_the_whole(n, size):
    part, whole = Stream(1), Stream(1)
    assert part.chosen(n, size).nonzero()[0].tolist() == sorted(whole.distinct(n, size))
    assert part.first_of_shuffle(n, size).tolist() == whole.distinct(n, n)[:size].tolist()
    snapshot = part.snapshot()
    part.uniform(1000)
    part.restore(snapshot)
    assert part.uniform(1) == whole.uniform(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.set_seed(1.5), "whole number.*1.5"),
        (lambda: ti.set_seed(2**40), "at most 2,147,483,647"),
        (lambda: ti.sample_int(3, 4), "replace=True"),
        (lambda: ti.runif(10**12), "at most"),
        (lambda: ti.runif(1, 2, 1), "`max`"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ti.ArgumentError, match=message):
        call()
