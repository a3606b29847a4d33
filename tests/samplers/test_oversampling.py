import numpy as np
import polars as pl
import pytest
from imblearn import combine, over_sampling, under_sampling
from scipy import stats
from scipy.spatial.distance import cdist

import tidyimb as ti
from tests.helpers import FIXTURES, arrays, assert_same_values, class_counts, sampled, simulated
from tidyimb.samplers.mixed import mixed_neighbors

OVERLAP = pl.read_csv(FIXTURES / "overlap.csv")


def new_rows(data, step, *first, **arguments):
    """The synthetic rows, each with the number of its `seed` row, which the weights carry."""
    recipe = ti.recipe("y ~ .", data.with_columns(seed=pl.row_index() + 1)).add_case_weights("seed")
    result = getattr(recipe, f"step_{step}")(*first, indicator_column="new", **arguments).prep().juice()
    return result.filter("new").with_columns(pl.col("seed") - 1).drop("new")


def steps_towards_neighbours(data, new, candidates, k):
    """For each new row, the neighbour on whose line it lies, and how far along."""
    x = arrays(data)[0]
    for point, seed in zip(new.drop("y", "seed").to_numpy(), new["seed"], strict=True):
        partners = candidates[np.argsort(cdist(x[[seed]], x[candidates])[0])[1 : k + 1]]
        gaps = (point - x[seed]) / (x[partners] - x[seed])
        best = np.ptp(gaps, axis=1).argmin()
        assert np.ptp(gaps[best]) < 1e-6
        yield partners[best], gaps[best, 0]


@pytest.mark.parametrize("neighbors", [5, 10])
def test_borderline_grows_from_the_danger_set_of_imbalanced_learn(neighbors):
    peer = over_sampling.BorderlineSMOTE(m_neighbors=neighbors)
    peer.fit_resample(*arrays(OVERLAP))
    seeds = sorted(set(new_rows(OVERLAP, "bsmote", danger_neighbors=neighbors)["seed"]))
    assert seeds == peer.in_danger_indices[1].tolist()
    assert neighbors != 5 or len(seeds) == 11


def test_borderline_2_goes_at_most_half_way_to_another_class():
    new = new_rows(OVERLAP, "bsmote", all_neighbors=True)
    partners, gaps = np.array(list(steps_towards_neighbours(OVERLAP, new, np.arange(240), 5))).T
    is_foreign = OVERLAP["y"].to_numpy()[partners.astype(int)] == 0
    assert 0.4 < gaps[is_foreign].max() <= 0.5 < gaps[~is_foreign].max()


def test_adasyn_grows_in_proportion_to_foreign_neighbours():
    x, y = arrays(OVERLAP)
    rare = np.flatnonzero(y == 1)
    foreign = (y[cdist(x[rare], x).argsort(axis=1)[:, 1:6]] == 0).sum(axis=1)
    new = new_rows(OVERLAP, "adasyn")
    assert np.abs(np.bincount(new["seed"], minlength=240)[rare] - 160 * foreign / foreign.sum()).max() < 1
    assert all(0 <= gap <= 1 for _, gap in steps_towards_neighbours(OVERLAP, new, rare, 5))


def test_svm_smote_grows_inwards_from_crowded_support_vectors_and_outwards_from_safe_ones():
    x, y = arrays(OVERLAP)
    peer = over_sampling.SVMSMOTE(random_state=0)
    peer.fit_resample(x, y)
    foreign = (y[cdist(x, x).argsort(axis=1)[:, 1:11]] == 0).sum(axis=1)
    new = new_rows(OVERLAP, "svmsmote")
    assert set(new["seed"]) == {
        row for row in peer.svm_estimator_.support_ if y[row] == 1 and foreign[row] < 10
    }
    gaps = np.array([gap for _, gap in steps_towards_neighbours(OVERLAP, new, np.flatnonzero(y == 1), 5)])
    assert ((gaps > 0) == (foreign[new["seed"]] >= 5)).all()
    assert -0.5 <= gaps.min() < 0


def test_kmeans_smote_skips_strays_and_favours_the_sparse_cluster():
    rng = np.random.default_rng(0)
    tight = rng.normal(size=(20, 2))
    x = np.vstack([rng.normal(size=(304, 2)), np.add(tight, [100, 0]), np.add(2 * tight, [0, 100])])
    data = pl.DataFrame({"x1": x[:, 0], "x2": x[:, 1], "y": ["a"] * 300 + ["b"] * 44})
    new = new_rows(data, "kmeans_smote", num_clusters=3, seed=1)
    # Twice the spread in two dimensions is four times as sparse, so 256 rows divide 51 to 205.
    assert [(new["x1"] > 90).sum(), (new["x2"] > 90).sum()] == [51, 205]


@pytest.mark.parametrize(
    ("step", "arguments", "shift"),
    [
        ("adasyn", {}, 50),
        ("bsmote", {}, 50),
        ("kmeans_smote", {"cluster_balance_threshold": 1, "num_clusters": 2}, 0),
    ],
)
def test_a_variant_with_nothing_to_focus_on_is_plain_smote_with_a_warning(step, arguments, shift):
    data = simulated(60, 20, shift=shift)
    with pytest.warns(ti.TidyimbWarning, match="Class 'b'.*plain SMOTE"):
        result = sampled(data, step, seed=1, **arguments)
    assert class_counts(result) == {"a": 60, "b": 60}
    assert step == "kmeans_smote" or result.equals(sampled(data, "smote", seed=1))


@pytest.mark.parametrize("step", ["adasyn", "bsmote"])
def test_nearly_balanced_classes_still_reach_the_target(step):
    assert class_counts(sampled(simulated(42, 40), step)) == {"a": 42, "b": 42}


def test_smotenc_votes():
    data = simulated(60, 6).sort("y").with_columns(g=pl.Series(["v"] * 60 + list("uuuuuv")), flag=True)
    new = new_rows(data, "smotenc")
    assert new["g"].to_list() == ["u"] * 54
    assert new["flag"].dtype == pl.Boolean


def test_smotenc_has_the_neighbours_of_imbalanced_learn_and_is_smote_on_numbers():
    data = simulated(200, 40).with_columns(g=np.random.default_rng(0).choice(list("uvw"), 240))
    x, y = data.drop("y").to_pandas(), data["y"].to_numpy()
    peer = over_sampling.SMOTENC(["g"], random_state=0)
    peer.fit_resample(x, y)
    rare = data.filter(y="b")
    codes = np.unique(rare["g"].to_numpy(), return_inverse=True)[1]
    found = mixed_neighbors(rare.select("x1", "x2").to_numpy(), codes[:, None], peer.median_std_["b"], 5)
    assert (found == peer.nn_k_.kneighbors(n_neighbors=5, return_distance=False)).all()
    assert sampled(data.drop("g"), "smotenc", seed=2).equals(sampled(data.drop("g"), "smote", seed=2))


@pytest.mark.parametrize("numeric_columns", [0, 2])
def test_mixed_distances_equal_brute_force_for_few_and_many_levels(numeric_columns):
    rng = np.random.default_rng(0)
    x, nominal = rng.normal(size=(400, numeric_columns)), rng.integers(0, [2, 5, 40, 300], (400, 4))
    squares = ((x[:, None] - x) ** 2).sum(axis=2) + 0.7**2 * (nominal[:, None] != nominal).sum(axis=2)
    np.fill_diagonal(squares, np.inf)
    assert (mixed_neighbors(x, nominal, 0.7, 5) == squares.argsort(axis=1, kind="stable")[:, :5]).all()


def test_smoten_takes_the_vote_of_a_row_and_its_neighbours():
    # In both columns "s" goes with the rare class only, "t" mostly, and "u" seldom.
    rows = (
        [("s", "s", "b")] * 3
        + [("t", "s", "b"), ("u", "u", "b")]
        + [("u", "u", "a")] * 14
        + [("t", "t", "a")]
    )
    data = pl.DataFrame(rows, ["g", "h", "y"], orient="row")
    new = new_rows(data, "smoten", neighbors=2)
    assert set(new.select("seed", "g", "h").rows()) == {
        (0, "s", "s"),
        (1, "s", "s"),
        (2, "s", "s"),
        (3, "s", "s"),
        (4, "u", "s"),
    }
    with pytest.raises(ti.DataError, match=r"unlike 'x'. Use step_smotenc\(\)"):
        sampled(data.with_columns(x=1), "smoten")


@pytest.mark.parametrize(
    ("arguments", "counts"),
    [
        ({"perc_over": 288, "neighbors": 2}, {"a": 324, "b": 243}),
        ({"perc_over": 50, "perc_under": 300}, {"a": 120, "b": 121}),
    ],
)
def test_dmwr_counts(arguments, counts):
    data = simulated(314, 81).with_columns(g=pl.Series(list("uvwxy") * 79))
    assert class_counts(sampled(data, "dmwr_smote", **arguments)) == counts


def test_rose_adds_noise_of_silvermans_width_and_copies_levels():
    data = simulated(4000, 500).with_columns(pl.col("x2") * 10, g=(pl.row_index() % 7).cast(pl.String))
    new = new_rows(data, "rose", minority_prop=0.25, minority_smoothness=2)
    assert class_counts(new) == {"a": 6000, "b": 2000}
    assert new["g"].equals(data["g"].gather(new["seed"]))
    for level, count, smoothness in [("a", 4000, 1), ("b", 500, 2)]:
        rows = new.filter(y=level)
        width = smoothness * (4 / (4 * count)) ** (1 / 6) * data.filter(y=level)["x2"].std()
        assert (rows["x2"] - data["x2"].gather(rows["seed"])).std() == pytest.approx(width, rel=0.05)


def test_roses_noise_is_normal_and_independent():
    data = simulated(40_000, 500)
    new = new_rows(data, "rose").filter(y="a")
    first, second = ((new[name] - data[name].gather(new["seed"])).to_numpy() for name in ("x1", "x2"))
    assert stats.kstest(first / first.std(), "norm").statistic < 0.01
    for power in (1, 2):
        assert abs(np.corrcoef(first**power, second**power)[0, 1]) < 0.025


class TestImported:
    @pytest.mark.parametrize(
        "sampler",
        [
            over_sampling.ADASYN(random_state=1),
            over_sampling.RandomOverSampler(random_state=1, shrinkage=1),
            under_sampling.RandomUnderSampler(sampling_strategy={0: 50}, random_state=1),
            under_sampling.ClusterCentroids(random_state=1),
            combine.SMOTEENN(random_state=1),
        ],
        ids=lambda sampler: type(sampler).__name__,
    )
    def test_rows_are_the_librarys(self, sampler):
        result = sampled(OVERLAP, "sampler", sampler)
        assert not hasattr(sampler, "sampling_strategy_")
        x, y = sampler.fit_resample(*arrays(OVERLAP))
        assert_same_values(result.sort("a"), pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}).sort("a"))

    def test_surviving_rows_keep_their_identifiers(self):
        data = OVERLAP.with_row_index("id")
        result = (
            ti.recipe("y ~ .", data)
            .update_role("id", new_role="id")
            .step_sampler(combine.SMOTEENN())
            .prep()
            .juice()
        )
        kept = result.drop_nulls("id")
        assert 100 < kept.height < 240 < result.height
        assert kept.equals(data[kept["id"]])

    def test_nominal_predictors(self):
        data = simulated(60, 20).select("x1", pl.Series("g", list("uvwu") * 20), "x2", "y")
        result = sampled(data, "sampler", over_sampling.SMOTENC("auto", random_state=1))
        x, y = over_sampling.SMOTENC([1], random_state=1).fit_resample(
            data.drop("y").to_pandas(), data["y"].to_numpy()
        )
        assert_same_values(result, pl.from_pandas(x).with_columns(y=y.astype(str)))
        with pytest.raises(ti.DataError, match="levels of 'h' for numbers"):
            sampled(data.with_columns(h=pl.col("g").shuffle(1)), "sampler", over_sampling.SMOTENC(["g"]))

    def test_mistakes(self):
        with pytest.raises(ti.ArgumentError, match=r"such as SMOTE\(\)"):
            sampled(OVERLAP, "sampler", over_sampling.SMOTE)
        with pytest.raises(ti.ArgumentError, match="Did you mean 'k_neighbors'"):
            sampled(OVERLAP, "sampler", over_sampling.SMOTE(), neighbors=3)
        with pytest.raises(ti.DataError, match=r"step_sampler\(\): SMOTE failed"):
            sampled(simulated(20, 3), "sampler", over_sampling.SMOTE())
