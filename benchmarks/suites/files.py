"""Reading large, clean files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Case

import tidyimb as ti

ROWS = 2_000_000


def table(labels):
    """Simulated: an identifier, six measurements, an outcome and some columns of labels."""
    rng = np.random.default_rng(0)
    words = pl.Series(["never smoked", "formerly smoked", "smokes", None])
    return pl.DataFrame(
        {"id": np.arange(ROWS)}
        | {f"x{column}": rng.normal(50, 20, ROWS).round(4) for column in range(6)}
        | {f"label{column}": words.gather(rng.integers(4, size=ROWS)) for column in range(labels)}
        | {"y": (rng.random(ROWS) < 0.02).astype(np.int64)}
    )


def same(ours, theirs):
    theirs = theirs if isinstance(theirs, pl.DataFrame) else pl.from_pandas(theirs)
    return ours.drop("^x.*$").equals(theirs.drop("^x.*$")) and np.allclose(ours["x0"], theirs["x0"])


def reading(name, path, peer, read):
    title = f"Read {ROWS:,} rows of {name}, beside {peer}"
    return Case(title, lambda: ti.read_data(path), {peer: lambda: read(path)}, same)


def cases(options):
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "table.csv"), Path(folder, "table.parquet")
        for name, labels in [("numeric CSV", 0), ("mixed CSV", 4)]:
            frame = table(labels)
            frame.write_csv(csv)
            yield reading(name, csv, "pandas", pd.read_csv)
            yield reading(name, csv, "Polars", pl.read_csv)
        frame.write_parquet(parquet)
        yield reading("Parquet", parquet, "Polars", pl.read_parquet)
