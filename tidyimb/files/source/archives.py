"""Zip archives that hold one table."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list

_SYSTEM_FILE = re.compile(r"(?i)(^|/)(__MACOSX/|\.[^./]|thumbs\.db$|desktop\.ini$)|/$")
_DOCUMENT = re.compile(r"(?i).*\.(md|rst|pdf|docx?|rtf|html?|names|info|png|jpe?g|r|py|do|sps|sas|sas7bcat)")
_NOTES = re.compile(
    r"(?i)(.*[-_. ])?(read_?me|licen[cs]e|citation|index|names|notes|description|codebook|dictionary)(\.txt)?"
)


def find_table_member(path: Path) -> str | None:
    """The name of the archive's table, or None if the archive is a workbook."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if is_workbook(names):
        return None
    files = [name for name in names if not _SYSTEM_FILE.search(name)]
    candidates = [name for name in files if not _DOCUMENT.fullmatch(name)]
    tables = [name for name in candidates if not _NOTES.fullmatch(PurePosixPath(name).name)] or candidates
    if len(tables) > 1:
        raise DataError(f"This zip archive holds {format_list(tables, 4)}. Unpack it, and name one of them.")
    if not tables:
        raise DataError(f"This zip archive holds no table{f', only {format_list(files, 4)}' * bool(files)}.")
    return tables[0]


def is_workbook(names: list[str]) -> bool:
    return any(name.startswith("xl/") or name == "content.xml" for name in names)


@contextmanager
def open_member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        try:
            member = archive.open(name)
        except RuntimeError:  # which includes NotImplementedError
            raise DataError(
                "This zip archive has a password, or a kind of compression that Python lacks. Unpack it first."
            ) from None
        with member:
            yield member
