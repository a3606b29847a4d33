"""Set-up shared by the tests and the examples in docstrings."""

import os

import polars as pl
import pytest
from hypothesis import settings

import tidyimb as ti
from tests.persist.outside import restored_registry

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _same_start(doctest_namespace):
    doctest_namespace.update(ti=ti, pl=pl)
    ti.set_seed(1)
    with restored_registry():  # some examples register steps and engines
        yield
