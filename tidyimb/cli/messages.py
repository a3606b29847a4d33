"""Errors and warnings as a user of the command line should see them."""

import errno
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.core.errors import TidyimbError

_MAX_WARNINGS = 5  # scoring a large file can give one for each batch
# Windows reports a closed pipe as EINVAL, or as its own error 109 or 232. Polars passes on only the text.
_CLOSED_PIPE = re.compile(r"Broken pipe|\[Errno 22\]|os error (109|232)\b")


def print_status(text: str) -> None:
    """Print to standard error, which leaves standard output for results."""
    print_to(text, sys.stderr)


def print_to(text: str, stream: TextIO) -> None:
    """Ignores a pipe closed by `head` or the like, since the command may still have files to write."""
    with ignore_broken_pipe(stream):
        print(text, file=stream, flush=True)


@contextmanager
def ignore_broken_pipe(stream: TextIO) -> Iterator[None]:
    """End the block quietly if the stream is a pipe that nobody reads any more."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL) and not _CLOSED_PIPE.search(str(error)):
            raise
        # Or Python would fail again when it flushes the stream at exit.
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def cli_messages() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    shown: set[str] = set()

    def show(message: Warning | str, *_details: Any, **_more: Any) -> None:
        if (text := str(message)) not in shown:
            shown.add(text)
            if len(shown) <= _MAX_WARNINGS:
                print_status(f"Warning: {arguments_to_flags(text)}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            yield
    except TidyimbError as error:
        sys.exit(f"Error: {arguments_to_flags(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    if len(shown) > _MAX_WARNINGS:
        print_status(f"There were {len(shown) - _MAX_WARNINGS:,} more warnings.")
