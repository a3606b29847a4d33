"""Seeding a scikit-learn estimator, and translating its errors."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tidyimb.core.errors import DataError, TidyimbError

GLOBAL_GENERATORS = threading.RLock()  # held while a fit uses NumPy's or liblinear's global generator


@contextmanager
def seeded(estimator: Any, seed: int) -> Iterator[None]:
    """Fill each unset `random_state` in place, and seed NumPy's global state for the length of the block.

    Some draws, such as those of TargetEncoder's folds, have no parameter and use that state.
    """
    seed = int(seed) % 2**32
    unset = [name for name, value in estimator.get_params().items() if value is None]
    estimator.set_params(**{name: seed for name in unset if name.rpartition("__")[2] == "random_state"})
    with GLOBAL_GENERATORS:
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002


@contextmanager
def translate_errors(estimator: Any) -> Iterator[None]:
    """Raise the estimator's errors as `DataError`."""
    try:
        yield
    except TidyimbError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, MemoryError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise DataError(f"{type(estimator).__name__} failed: {reason}.") from error
