"""How often `drift` flags a table that has not changed, and how often it finds a change.

    POLARS_MAX_THREADS=1 python benchmarks/drift.py [--repeats 200]

A simulated table has 20 columns of ten kinds. Each repeat draws a new reference, fits any model anew, and draws new
rows. The bundled tables are cut into random halves. The script fails unless, with the default arguments:

- at most 5% of unchanged tables have any variable flagged, in every setting;
- a shift of half a standard deviation in one column of 500 new rows is found in 95% of the repeats, for every kind;
- a shift of a twentieth of a standard deviation in 200,000 rows is not flagged.

It also reports how often the interval of the prevalence holds the truth, and how many ordinary rows of the bundled
tables `tidyimb predict` would call far outside training.
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.cli.outside import FarOutside

MOST_FLAGGED, LEAST_FOUND = 0.05, 0.95
SIZES = [(100, 100), (500, 500), (2_000, 500), (20_000, 2_000)]
NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "counts": lambda rng, n: rng.poisson(4, n).astype(float),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "with gaps": lambda rng, n: np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
}
LABELS = {
    "rare flag": lambda rng, n: rng.random(n) < 0.03,
    "five levels": lambda rng, n: rng.choice(5, n, p=[0.5, 0.3, 0.15, 0.04, 0.01]).astype(str),
    "thin levels": lambda rng, n: rng.integers(200, size=n).astype(str),
    "long tail of levels": lambda rng, n: rng.zipf(1.3, n).astype(str),
}
CALIBRATED = ti.tailor(seed=1).adjust_probability_calibration()
MODELS = {
    "logistic regression, by its training rows": (ti.logistic_reg(), None),
    "forest, out of bag": (ti.rand_forest(trees=100, seed=1), None),
    "one tree with a tailor, out of fold": (ti.decision_tree(), CALIBRATED),
    "xgboost with a tailor, out of fold": (ti.boost_tree(seed=1), CALIBRATED),
    "xgboost, saved with held-out rows": (ti.boost_tree(seed=1), None),
}
BUNDLED = {"credit_data": "Status", "lending_club": "Class", "hpc_data": "class"}


def table(rng, rows):
    kinds = (NUMBERS | LABELS).items()
    return pl.DataFrame({f"{kind} {copy}": draw(rng, rows) for copy in (1, 2) for kind, draw in kinds})


def labelled(rng, rows, prevalence):
    y = rng.random(rows) < prevalence
    x = rng.normal(size=(rows, 5)) + y[:, None] * [1.5, 1, 0.5, 0, 0]
    return pl.DataFrame(x, [f"x{j}" for j in range(5)], orient="row").with_columns(y=y)


def is_flagged(reference, new, variable=None):
    found = ti.drift(reference, new)
    return (found if variable is None else found.filter(variable=variable))["drifted"].any()


def unchanged_tables(rng, repeats):
    for before, now in SIZES:
        flags = [is_flagged(table(rng, before), table(rng, now)) for _ in range(repeats)]
        yield f"simulated, {before:,} and {now:,} rows", np.mean(flags)
    for name in BUNDLED:
        data = getattr(ti.datasets, name)()
        halves = (rng.random(data.height) < 0.5 for _ in range(repeats // 2))
        yield (
            f"halves of {name}",
            np.mean([is_flagged(data.filter(half), data.filter(~half)) for half in halves]),
        )


def shifted_tables(rng, repeats):
    for kind, draw in NUMBERS.items():
        name, half_sd = f"{kind} 1", np.nanstd(draw(rng, 1_000_000)) / 2
        for before in (500, 5_000) if kind == "normal" else (500,):
            found = [
                is_flagged(table(rng, before), table(rng, 500).with_columns(pl.col(name) + half_sd), name)
                for _ in range(repeats)
            ]
            yield f"{kind}, reference of {before:,}", np.mean(found)


def fitted_models(rng, repeats, folder):
    """1,000 training rows with 10% events, and 500 new rows with 10% or 25%."""
    for name, (spec, tailor) in MODELS.items():
        results = []
        for _ in range(repeats):
            fit = ti.workflow("y ~ .", spec, tailor).fit(labelled(rng, 1_000, 0.1))
            if "saved" in name:
                ti.save(fit, folder / "fit", held_out=labelled(rng, 1_000, 0.1))
                fit = ti.load(folder / "fit")
            risen = labelled(rng, 500, 0.25)
            score, share = ti.drift(fit, risen).tail(2).to_dicts()
            covers = share["new"] is not None and share["conf.low"] <= risen["y"].mean() <= share["conf.high"]
            results.append((is_flagged(fit, labelled(rng, 500, 0.1)), score["drifted"], covers))
        yield name, *np.mean(results, axis=0)


def far_rows(rng, name, outcome, repeats):
    """The share of fits to a random half at which the other half gets the warning."""
    data, warned = getattr(ti.datasets, name)().drop_nulls(), []
    for _ in range(repeats):
        half = rng.random(data.height) < 0.5
        outside = FarOutside(ti.decision_tree(tree_depth=1).fit(f"{outcome} ~ .", data.filter(half)))
        outside.watch(data.filter(~half).lazy()).collect()
        warned.append(outside.describe() is not None)
    return np.mean(warned)


def main(repeats):
    rng, is_met = np.random.default_rng(1), True
    for name, share in unchanged_tables(rng, repeats):
        print(f"Unchanged, {name}: {share:.1%} flagged", flush=True)
        is_met &= share <= MOST_FLAGGED
    for name, share in shifted_tables(rng, repeats):
        print(f"Half a standard deviation, {name}: {share:.1%} found", flush=True)
        is_met &= share >= LEAST_FOUND
    with tempfile.TemporaryDirectory() as folder:
        for name, flagged, found, covered in fitted_models(rng, repeats // 2, Path(folder)):
            print(
                f"{name}: {flagged:.0%} of unchanged tables flagged. At a prevalence of 25%, the score drifts in "
                f"{found:.0%} and the interval holds the truth in {covered:.0%}",
                flush=True,
            )
            is_met &= flagged <= MOST_FLAGGED
    before, now = (pl.DataFrame({"x": rng.normal(mean, size=200_000)}) for mean in (0, 0.05))
    print(
        f"A twentieth of a standard deviation in 200,000 rows is flagged: {(trivial := is_flagged(before, now))}"
    )
    for name, outcome in BUNDLED.items():
        print(f"Far outside, halves of {name}: {far_rows(rng, name, outcome, repeats // 10):.0%} warned")
    return is_met and not trivial


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    warnings.simplefilter("ignore", ti.TidyimbWarning)
    sys.exit(not main(parser.parse_args().repeats))
