import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn import under_sampling as peer

import tidyimb as ti
from tests.helpers import arrays, class_counts, ignore_warnings, sampled, simulated
from tidyimb.samplers.sample import ClassLabels
from tidyimb.samplers.selection import condense, one_sided

ALIGNED = [
    ("tomek", {}, peer.TomekLinks()),
    ("tomek", {"clean": "all"}, peer.TomekLinks(sampling_strategy="all")),
    ("enn", {}, peer.EditedNearestNeighbours(kind_sel="mode")),
    ("enn", {"neighbors": 4}, peer.EditedNearestNeighbours(n_neighbors=4, kind_sel="mode")),
    ("enn", {"vote": "unanimous"}, peer.EditedNearestNeighbours()),
    ("enn", {"clean": "all"}, peer.EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode")),
    ("enn", {"times": 100, "vote": "unanimous"}, peer.RepeatedEditedNearestNeighbours()),
    ("enn", {"all_k": True, "neighbors": 5}, peer.AllKNN(n_neighbors=5, kind_sel="mode")),
    ("ncl", {}, peer.NeighbourhoodCleaningRule()),
    *(
        ("nearmiss", {"version": version}, peer.NearMiss(version=version, n_neighbors=5))
        for version in (1, 2, 3)
    ),
]


@ignore_warnings
@pytest.mark.filterwarnings("ignore:The number of the samples")
@pytest.mark.parametrize(("step", "arguments", "sampler"), ALIGNED, ids=[f"{s}{a}" for s, a, _ in ALIGNED])
@settings(max_examples=10)
@given(st.sampled_from([(200, 50), (45, 150, 90), (1500, 60)]), st.sampled_from([2, 7]), st.integers(0, 999))
def test_the_same_rows_as_imbalanced_learn(step, arguments, sampler, counts, columns, seed):
    data = simulated(*counts, columns=columns, shift=2.5 / columns**0.5, seed=seed)
    sampler.fit_resample(*arrays(data))
    assert sampled(data, step, **arguments).equals(data[np.sort(sampler.sample_indices_)])


@pytest.mark.parametrize("seed", range(3))
def test_condensing_equals_imbalanced_learn_from_the_same_starting_row(seed):
    x, y = arrays(simulated(700, 40, shift=2, seed=seed).sort("y"))
    labels = ClassLabels(["a", "b"], y, rarest=1)
    start = y == 1
    start[np.random.RandomState(seed).randint(700)] = True
    cnn, oss = peer.CondensedNearestNeighbour(random_state=seed), peer.OneSidedSelection(random_state=seed)
    for sampler, keep in [
        (cnn, condense(x, labels, start, incremental=True)),
        (oss, one_sided(x, labels, start)),
    ]:
        sampler.fit_resample(x, y)
        assert np.flatnonzero(keep).tolist() == sorted(sampler.sample_indices_)


@pytest.mark.parametrize("grain", [1, 4, 1000])
def test_condensing_follows_harts_rule_row_by_row_on_tied_data(grain):
    x, y = arrays(simulated(1500, 150, shift=1))
    x, start = (x * grain).round(), y == 1
    start[np.argmin(y)] = True
    expected = start.copy()
    for row in np.flatnonzero(~start):
        squares = ((x - x[row]) ** 2).sum(axis=1)
        expected[row] = squares[y == 1].min() <= squares[expected & (y == 0)].min()
    assert (condense(x, ClassLabels(["a", "b"], y, rarest=1), start, incremental=True) == expected).all()


def line(majority, minority):
    return pl.DataFrame(
        {"x": [*majority, *minority], "y": ["a"] * len(majority) + ["b"] * len(minority)}, strict=False
    )


@given(st.permutations([30, 10, 60, 20, 50, 40]))
def test_nearmiss_picks_by_distance_in_any_row_order(majority):
    assert sorted(sampled(line(majority, [0, 1, 2]), "nearmiss", neighbors=1).filter(y="a")["x"]) == [
        10,
        20,
        30,
    ]


def test_nearmiss_3_says_when_its_shortlist_is_short():
    with pytest.warns(ti.TidyimbWarning, match="shortlisted 3 rows.*target of 6"):
        sampled(line(range(10, 30), range(6)), "nearmiss", version=3)


def test_tomek_drops_only_the_majority_end_of_a_link():
    assert sampled(line([0, 3, 7], [7.2, 20]), "tomek")["x"].to_list() == [0, 3, 7.2, 20]
    assert sampled(line([0, 1, 2], [20, 21]), "tomek").height == 5


def test_enn_does_not_delete_a_class():
    data = pl.DataFrame({"x": range(12), "y": [0, 0, 1] * 4})
    with pytest.raises(ti.DataError, match=r"step_enn\(\): It would remove every row of class '1'"):
        sampled(data, "enn", clean="all")
    with pytest.raises(ti.DataError, match=r"step_enn\(\): It would remove every row of class '0'"):
        sampled(data, "enn", vote="unanimous")


def test_hardness_drops_the_rows_that_lie_in_the_other_class():
    data = line([*np.linspace(0, 1, 60), 10.25, 10.55], np.linspace(10, 11, 30))
    assert sampled(data, "instance_hardness", under_ratio=2).filter(y="a")["x"].max() == 1


@pytest.mark.parametrize("counts", [(150, 30), (30, 150)])
@pytest.mark.parametrize(
    ("step", "sampler"), [("enn", peer.EditedNearestNeighbours), ("tomek", peer.TomekLinks)]
)
@pytest.mark.parametrize("clean", ["majority", "all"])
def test_smote_then_cleaning(counts, step, sampler, clean):
    data = simulated(*counts)
    grown = sampled(data, "smote", seed=3)
    strategy = "all" if clean == "all" else [np.argmax(counts)]
    oracle = sampler(sampling_strategy=strategy, **({"kind_sel": "mode"} if step == "enn" else {}))
    oracle.fit_resample(*arrays(grown))
    expected = grown[np.sort(oracle.sample_indices_)]
    assert expected.height < grown.height
    assert sampled(data, f"smote_{step}", clean=clean, seed=3).equals(expected)
    in_two_steps = getattr(ti.recipe("y ~ .", data).step_smote(seed=3), f"step_{step}")(clean=clean)
    assert in_two_steps.prep().juice().equals(expected)


@pytest.mark.parametrize(
    ("step", "arguments", "message"),
    [
        ("nearmiss", {}, "Class 'b' has 3 rows.*neighbors=3 or less"),
        ("nearmiss", {"version": 4}, "`version` cannot be 4"),
        ("enn", {"neighbors": 50}, "13 rows are too few"),
        ("enn", {"times": 2, "all_k": True}, "not both"),
        ("tomek", {"clean": "both"}, "Choose from 'majority', 'all'"),
    ],
)
def test_mistakes(step, arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        sampled(simulated(10, 3), step, **arguments)


def test_a_larger_start_lets_one_sided_selection_drop_more():
    data = simulated(400, 20, shift=3)
    few, many = (class_counts(sampled(data, "oss", start=start, seed=1))["a"] for start in (1, 20))
    assert many < few < 400
