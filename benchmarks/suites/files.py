"""Reading clean files of each kind."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import rdata
from harness import Case
from r_session import in_r

import tidyimb as ti


def table(rows, numbers=6, labels=0):
    """Simulated: an identifier, some measurements, some columns of labels and an outcome."""
    rng = np.random.default_rng(0)
    words = pl.Series(["never smoked", "formerly smoked", "smokes", None])
    return pl.DataFrame(
        {"id": np.arange(rows)}
        | {f"x{column}": rng.normal(50, 20, rows).round(4) for column in range(numbers)}
        | {f"label{column}": words.gather(rng.integers(4, size=rows)) for column in range(labels)}
        | {"y": (rng.random(rows) < 0.02).astype(np.int64)}
    )


def same(ours, theirs):
    """R gives only the size of its own and the sum of a column."""
    if isinstance(theirs, list):
        return np.allclose([*ours.shape, ours["x0"].sum()], theirs)
    if isinstance(theirs, pd.DataFrame):
        theirs = pl.from_pandas(theirs.rename(columns=str))
    ours, theirs = (frame.cast({cs.enum() | cs.categorical(): pl.String}) for frame in (ours, theirs))
    exact = pl.exclude("^x.*$")
    return ours.select(exact).equals(theirs.select(exact)) and np.allclose(
        ours.select("^x.*$"), theirs.select("^x.*$")
    )


def reading(options, name, path, peers, r_reader=None):
    peers = {peer: partial(read, path) for peer, read in peers.items()}
    if r_reader:
        peers["R"] = in_r(options, f"d <- {r_reader}('{path.as_posix()}'); c(dim(d), sum(d$x0))")
    return Case(f"Read {name}", lambda: ti.read_data(path), peers, same, path.suffix == ".parquet")


def csv_peers(separator=",", decimal="."):
    return {
        "pandas": partial(pd.read_csv, sep=separator, decimal=decimal),
        "pandas (pyarrow)": partial(pd.read_csv, sep=separator, decimal=decimal, engine="pyarrow"),
        "Polars": partial(pl.read_csv, separator=separator, decimal_comma=decimal == ","),
    }


def cases(options):
    with tempfile.TemporaryDirectory() as folder:
        path, mixed = Path(folder, "table.csv"), table(1_000_000, labels=4)
        for name, frame, r_reader in [
            ("CSV, 1,000,000 rows of numbers", table(1_000_000), None),
            ("CSV, 1,000,000 rows of numbers and labels", mixed, None),
            ("CSV, 5,000 rows of 500 columns", table(5_000, 498), None),
            ("CSV, 300 rows", mixed[:300], "read.csv"),
        ]:
            frame.write_csv(path)
            yield reading(options, name, path, csv_peers(), r_reader)

        mixed[:200_000].write_csv(path, separator=";", decimal_comma=True)
        peers = csv_peers(";", ",")
        yield reading(options, "CSV with semicolons and decimal commas, 200,000 rows", path, peers)

        mixed.write_parquet(path := path.with_suffix(".parquet"))
        yield reading(
            options, "Parquet, 1,000,000 rows", path, {"pandas": pd.read_parquet, "Polars": pl.read_parquet}
        )

        mixed[:5_000].write_excel(path := path.with_suffix(".xlsx"))
        peers = {"pandas (calamine)": partial(pd.read_excel, engine="calamine"), "Polars": pl.read_excel}
        yield reading(options, "Excel, 5,000 rows", path, peers)

        factors = mixed[:200_000].fill_null("unknown").cast({pl.String: pl.Categorical})
        rdata.write_rds(path := path.with_suffix(".rds"), factors.to_pandas())
        yield reading(options, ".rds, 200,000 rows", path, {"rdata": rdata.read_rds}, "readRDS")
