"""Write tidyimb/dials/designs.npz from the R package sfd.

Usage: python tools/make_designs.py [path to Rscript]
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from tidyimb.dials.designs import PREMADE_TYPES

TARGET = Path(__file__).parent.parent / "tidyimb" / "dials" / "designs.npz"
DIMENSIONS = range(2, 16)
LARGEST = 100


def table(rscript: str, dimensions: int) -> np.ndarray:
    """One column for each point: its design's size and type, then its ranks."""
    code = f"write.csv(subset(sfd::sfd_lib[[{dimensions - 1}]], num_points <= {LARGEST}), row.names = FALSE)"
    text = subprocess.run([rscript, "-e", code], capture_output=True, check=True).stdout
    points = pl.read_csv(io.BytesIO(text)).with_columns(
        pl.col("type").cast(pl.Enum(PREMADE_TYPES)).to_physical()
    )
    # Of the designs of each size, type="any" takes the first in the alphabet.
    chosen = points.filter(pl.col("type") == pl.col("type").min().over("num_points"))
    ranks = chosen.select("num_points", "type", "^X.*$").to_numpy().T
    assert (ranks == ranks.astype(np.uint8)).all()
    return np.ascontiguousarray(ranks, np.uint8)


if __name__ == "__main__":
    rscript = sys.argv[1] if len(sys.argv) > 1 else "Rscript"
    np.savez_compressed(TARGET, **{str(count): table(rscript, count) for count in DIMENSIONS})
