"""R's tidymodels as a peer, in one process that stays open, so that its start is not timed."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import polars as pl

_SERVER = """
suppressPackageStartupMessages({library(tidymodels); library(themis)})
options(warn = -1)
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  invisible(capture.output(value <- eval(parse(text = jsonlite::fromJSON(line)), globalenv())))
  cat(jsonlite::toJSON(value, digits = NA, auto_unbox = TRUE, na = "null", null = "null"), "\\n")
  flush(stdout())
}
"""


@cache
def _server(rscript):
    return subprocess.Popen(
        [rscript, "-e", _SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )


def _evaluate(rscript, code):
    server = _server(rscript)
    print(json.dumps(code), file=server.stdin, flush=True)
    if not (line := server.stdout.readline()):
        _server.cache_clear()
        raise RuntimeError(f"R failed on: {code}")
    return json.loads(line)


def in_r(options, code, **frames):
    """A peer that runs `code` and gives its value, which should be small; None without R.

    The frames are sent now, under their names, so make a case just before it runs. Text becomes factors.
    """
    if not options.rscript:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in frames.items():
            frame.write_csv(path := Path(folder, "frame.csv"), null_value="NA")
            lines = [
                f"{name} <- as_tibble(read.csv({json.dumps(str(path))}, stringsAsFactors = TRUE, check.names = FALSE))"
            ]
            for column, dtype in frame.schema.items():
                if isinstance(dtype, pl.Enum):
                    cell, levels = (
                        f"{name}[[{json.dumps(column)}]]",
                        json.dumps(dtype.categories.to_list())[1:-1],
                    )
                    lines.append(f"{cell} <- factor({cell}, levels = c({levels}))")
            _evaluate(options.rscript, "\n".join([*lines, "NULL"]))
    return lambda: _evaluate(options.rscript, code)
