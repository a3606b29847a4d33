"""Errors and warnings as a user of the command line should see them."""

import errno
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO

from tidyimb.cli.files import Reading
from tidyimb.core.errors import TidyimbError

_MOST_WARNINGS = 5  # scoring a large file can give one for each batch
# Windows reports a closed pipe as EINVAL, or as its own error 109 or 232. Polars passes on only the text.
_CLOSED_PIPE = re.compile(r"Broken pipe|\[Errno 22\]|os error (109|232)\b")
_OPTIONS = "|".join(
    [*(field.name for field in fields(Reading)), "event", "group", "folds", "models", "strategies", "seed"]
)
# Quoted text comes first, so that a user's value which looks like an argument is left alone.
_ARGUMENT = re.compile(rf"""(?<!\w)'[^']*'|`({_OPTIONS})=?`|\b({_OPTIONS})=(?:\[([^]]*)\])?""")
_PHRASES = {
    "--col-names=False": "--no-header",
    "--col-names=True": "--header",
    "--fill=True": "--fill",
    "collect_notes() has them all": "--report lists them",
    "a String with --types=": "text with --types COLUMN=text",
    "make it an Enum of the right spellings with --types=": "list the right spellings with --types COLUMN=a,b",
}


def say(text: str) -> None:
    """For everything but results, which go to standard output."""
    write(text, sys.stderr)


def write(text: str, stream: TextIO) -> None:
    """If a reader such as `head` has had enough, the command goes on, since it may have files to write."""
    with until_closed(stream):
        print(text, file=stream, flush=True)


@contextmanager
def until_closed(stream: TextIO) -> Iterator[None]:
    """End the block quietly if the stream is a pipe that nobody reads any more."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL) and not _CLOSED_PIPE.search(str(error)):
            raise
        # Or Python would fail again when it flushes the stream at exit.
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def with_flags(message: str) -> str:
    """Python's arguments, spelt as options."""

    def flag(found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) is None:
            return found[0]
        value = "" if found[1] else "=" + ("" if found[3] is None else found[3] or "''")
        return f"--{name.replace('_', '-')}{value}"

    message = _ARGUMENT.sub(flag, message)
    for python, shell in _PHRASES.items():
        message = message.replace(python, shell)
    return message


@contextmanager
def plain_messages() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    shown: set[str] = set()

    def show(message: Warning | str, *_details: Any, **_more: Any) -> None:
        if (text := str(message)) not in shown:
            shown.add(text)
            if len(shown) <= _MOST_WARNINGS:
                say(f"Warning: {with_flags(text)}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            yield
    except TidyimbError as error:
        sys.exit(f"Error: {with_flags(str(error))}")
    except OSError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    if len(shown) > _MOST_WARNINGS:
        say(f"There were {len(shown) - _MOST_WARNINGS:,} more warnings.")
