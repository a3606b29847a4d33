"""Write the Parquet files in tidyimb/datasets from R's copies of the data.

Run `PYTHONPATH=tests python tools/make_datasets.py` in the repository's root. It needs Rscript on the path,
with modeldata, vcdExtra and what tests/fixtures/common.R loads.
"""

import json
import subprocess
from pathlib import Path

from helpers import FIXTURES, unpack

TARGET = Path(__file__).parent.parent / "tidyimb" / "datasets"
EXPORT = """
source("common.R")
source("bundled.R")
cat(jsonlite::toJSON(lapply(bundled, pack), auto_unbox = TRUE, digits = I(17), na = "null", null = "null"))
"""

if __name__ == "__main__":
    exported = subprocess.run(["Rscript", "-e", EXPORT], cwd=FIXTURES, stdout=subprocess.PIPE, check=True)
    for name, packed in json.loads(exported.stdout).items():
        unpack(packed).write_parquet(TARGET / f"{name}.parquet", compression_level=19, statistics=False)
