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

from tidyimb.cli.files import ReadingFlags
from tidyimb.core.errors import TidyimbError

_MAX_WARNINGS = 5  # scoring a large file can give one for each batch
# Windows reports a closed pipe as EINVAL, or as its own error 109 or 232. Polars passes on only the text.
_CLOSED_PIPE = re.compile(r"Broken pipe|\[Errno 22\]|os error (109|232)\b")
_COMPARE_OPTIONS = (
    *("event", "aim", "small_classes", "group", "independent", "time", "gap"),
    *("folds", "models", "strategies", "seed", "workers", "smallest_gain"),
)
_OPTIONS = "|".join([*(field.name for field in fields(ReadingFlags)), *_COMPARE_OPTIONS])
# Quoted text comes first, so that a user's value which looks like an argument is left alone.
_ARGUMENT = re.compile(rf"""(?<!\w)'[^']*'|`({_OPTIONS})=?`|\b({_OPTIONS})=(?:\[([^]]*)\])?""")
_PHRASES = {
    "--col-names=False": "--no-header",
    "--col-names=True": "--header",
    "--fill=True": "--fill",
    "Use time_vfold_cv(), or lower `v`": "Pass --independent, or fewer --folds",
    "collect_notes() has them all": "--report lists them",
    "Relabel it with factor()": "Relabel it in the file",
    ", or declare both with factor()": "",
    "a String with --types=": "text with --types COLUMN=text",
    "make it an Enum of the right spellings with --types=": "list the right spellings with --types COLUMN=a,b",
}
_FUNCTION_IN_FRONT = re.compile(r"\b(?:step|check|adjust)_\w+\(\): ")
# A later sentence that tells the reader to call a function. It ends at a full stop before a space, or with its line.
_PYTHON_ADVICE = re.compile(
    r"(?<=[.?] )(?:Add|Call|Fill|Impute|Pass|Put|Remove|Sample|See|Set|Try|Use)\b"
    r"(?:(?!\. ).)*?\w\(\).*?(?:\. |$)",
    re.MULTILINE,
)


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


def arguments_to_flags(message: str) -> str:
    """Rewrite the Python arguments in a message as command-line options, and drop advice that needs Python."""

    def flag(found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) is None:
            return found[0]
        value = "" if found[1] else "=" + ("" if found[3] is None else found[3] or "''")
        return f"--{name.replace('_', '-')}{value}"

    message = _ARGUMENT.sub(flag, message)
    for python, shell in _PHRASES.items():
        message = message.replace(python, shell)
    message = _PYTHON_ADVICE.sub("", _FUNCTION_IN_FRONT.sub("", message))
    return "\n".join(map(str.rstrip, message.split("\n")))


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
