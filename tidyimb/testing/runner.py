"""Run a set of checks, and report their failures together."""

import pickle
import re
import tempfile
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import polars as pl
from polars.testing import assert_frame_equal

import tidyimb as ti
from tidyimb.core.checks import OneOf


def run_checks(checks: object, title: str, skip: Collection[str], allow_warnings: Collection[str]) -> None:
    """Each method `check_<name>` is one check, and its docstring is the rule."""
    names = [name.removeprefix("check_") for name in dir(checks) if name.startswith("check_")]
    for name in _as_list(skip):
        OneOf(*names).check("skip", name)
    failures, errors = [], []
    for name in (name for name in names if name not in _as_list(skip)):
        check = getattr(checks, f"check_{name}")
        ti.set_seed(1)
        with warnings.catch_warnings(record=True) as caught:
            for category in (UserWarning, RuntimeWarning):
                warnings.simplefilter("always", category)
            try:
                check()
            except Exception as error:
                errors.append(error)
                failures.append(f"{name}: {check.__doc__} {type(error).__name__}: {error}")
        failures += [
            f"{name}: Unexpected warning: {each.message}"
            for each in caught
            if issubclass(each.category, UserWarning | RuntimeWarning)
            and not any(re.search(pattern, f"{name}: {each.message}") for pattern in _as_list(allow_warnings))
        ][:1]
    if failures:
        raise AssertionError("\n- ".join([f"{title} failed these checks:", *failures])) from next(
            iter(errors), None
        )


def _as_list(values: Collection[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def expect(condition: object, message: str) -> None:
    """Unlike `assert`, this also works under `python -O`."""
    if not condition:
        raise AssertionError(message)


def expect_error(call: Callable[[], object], kind: type[Exception], pattern: str) -> None:
    try:
        call()
    except kind as error:
        expect(re.search(pattern, str(error)), f"The message does not match {pattern!r}: {error}")
    else:
        raise AssertionError(f"No {kind.__name__} was raised.")


def expect_equal(found: pl.DataFrame, expected: pl.DataFrame, tolerance: float = 0) -> None:
    assert_frame_equal(found, expected, check_exact=not tolerance, rel_tol=tolerance, abs_tol=tolerance)


def pickled(fit: Any) -> Any:
    return pickle.loads(pickle.dumps(fit))


def reloaded(fit: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        ti.save(fit, Path(folder, "fit.tidyimb"))
        return ti.load(Path(folder, "fit.tidyimb"))
