"""Showing how far a run has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tidyimb.tuning.execution.control import Control

_SECONDS_BEFORE_BAR = 1


@contextmanager
def progress(total: int, unit: str, control: Control) -> Iterator[Callable[[str], None]]:
    """Gives a function to call, with a description, as each of `total` things is done."""
    if control.verbose:
        done = iter(range(1, total + 1))
        yield lambda what: print(f"{next(done)}/{total} {what}", file=sys.stderr, flush=True)
    elif _is_watched() if control.progress is None else control.progress:
        from tqdm import tqdm

        delay = 0 if control.progress else _SECONDS_BEFORE_BAR
        with tqdm(total=total, unit=unit, delay=delay, leave=False, smoothing=0, miniters=1) as bar:

            def advance(_what: str) -> None:
                bar.update()

            yield advance
    else:
        yield lambda _what: None


def _is_watched() -> bool:
    """In a terminal or a notebook, rather than a log."""
    return type(sys.stderr).__module__.startswith("ipykernel") or bool(sys.stderr and sys.stderr.isatty())
