"""Comparing what a statement printed in R with what its port printed.

The two lay values out differently, and Python shows more rows. So the test is that each of R's numbers appears in
Python's output, in the same order, to the precision that was printed. R shows a frame's first ten rows, with all of
their columns. Row numbers, sizes and types are left out, as are list columns and names such as `Fold01`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_MARKER = re.compile(r"""^(?:\[1\] )?["']?@@ (\d+)["']?$""", re.MULTILINE)
_DESCRIPTION = "@@ description"
_NUMBER = re.compile(r"(?<![\w.])(-?)(\d+\.?\d*|\.\d+)(?: *e([+-] *\d+))?(?![\w.])")
_GAP = re.compile(r"^(│ |\t)…", re.MULTILINE)
_SHOWN_ROWS = 10
_HTML = r"<style.*?</style>|<[a-zA-Z/!][^<>\n]*>"
_R_LAYOUT = re.compile(
    rf"{_HTML}|^ *#.*|\[+\d*,?\d*\]+|^ *(\d+ )?Levels:.*|^null device\s+1|^<0 rows>.*", re.MULTILINE
)
_PYTHON_LAYOUT = re.compile(rf"{_HTML}|shape: \(.*|^Out\[\d+\]", re.MULTILINE)


@dataclass(frozen=True)
class Number:
    value: float
    error: float  # half of the last digit's unit
    is_whole: bool

    def could_be(self, python: "Number", allows_rounding: bool = False) -> bool:
        """Both drop final zeros, so a short number is not a rough one: R gives at least 3 digits, and Python 7."""
        size = max(abs(self.value), 1e-5)
        in_r = min(self.error, size * (5e-7 if self.is_whole else 5e-3))
        in_python = min(python.error, 5e-7 * max(size, 0.1))
        if allows_rounding and not python.is_whole:
            in_python = min(python.error, size * 5e-3)
        return abs(self.value - python.value) <= (in_r + in_python) * 1.000001


def by_statement(output: str) -> dict[int, str]:
    """What was printed after the marker of each line."""
    pieces = _MARKER.split(output)
    return dict(zip(map(int, pieces[1::2]), pieces[2::2], strict=True))


def numbers(text: str, layout: re.Pattern[str] = _R_LAYOUT) -> Iterator[Number]:
    for sign, digits, exponent in _NUMBER.findall(layout.sub(" ", text)):
        power = int(exponent.replace(" ", "") or 0)
        if abs(power) < 300:
            error = 0.5 * 10.0 ** (power - len(digits.partition(".")[2]))
            yield Number(float(f"{sign}{digits}e{power}"), error, digits.isdigit() and not exponent)


def without_row_numbers(text: str) -> str:
    """R's frames have them in a first column, under a heading that starts with spaces."""
    lines, columns = [], None
    for line in text.split("\n"):
        # A named vector has such a heading too, but no more cells than names.
        is_row = columns is not None and ("# A tibble" in text or len(line.split()) > columns)
        lines.append(re.sub(r"^ *\d+(?= )", "", line) if is_row else line)
        if not line:
            columns = None
        elif columns is None and re.match(r" +[^\d\s-]", line):
            columns = len(line.split())
    return "\n".join(lines)


def describes_an_object(in_r: str) -> bool:
    """As the print of a fit or a recipe does, or `glimpse`. Each language says other things about it."""
    return _DESCRIPTION in in_r or bool(
        re.search(r"^ ?\$ \S+.*[<:]|Data Summary|Min\. +:", in_r, re.MULTILINE)
    )


def first_missing(in_r: str, in_python: str) -> float | None:
    """The first of R's numbers that Python lacks. In a description only decimals count, in any order."""
    theirs = list(numbers(in_python, _PYTHON_LAYOUT))
    if describes_an_object(in_r):
        wanted = (each for each in numbers(in_r) if not each.is_whole)
        return next((each.value for each in wanted if not any(each.could_be(n, True) for n in theirs)), None)
    missing = _first_out_of_order(as_far_as_shown(without_row_numbers(in_r), in_python), theirs)
    if missing is not None and (pairs := named_values(in_r)):
        return _first_out_of_order(as_far_as_shown(pairs, in_python), theirs)
    return missing


def _first_out_of_order(in_r: str, theirs: list[Number]) -> float | None:
    remaining = iter(theirs)
    return next((each.value for each in numbers(in_r) if not any(map(each.could_be, remaining))), None)


def named_values(in_r: str) -> str:
    """A line for each name with its value, as Python has them. R prints a row of names above a row of values."""
    names, values = ([], [], *map(str.split, in_r.strip().split("\n")))[-2:]
    is_vector = len(names) == len(values) and in_r.strip().count("\n") <= 2 and "[" not in in_r
    return "\n".join(["", *map(" ".join, zip(names, values, strict=True))]) if is_vector else ""


def as_far_as_shown(in_r: str, in_python: str) -> str:
    """R's print() shows all of a vector or a plain frame. Where Polars leaves rows out, the first ten count."""
    if len(re.findall("^shape: ", in_python, re.MULTILINE)) != 1 or not _GAP.search(in_python):
        return in_r
    if "# A tibble" in in_r:
        return in_r
    if re.match(r"\s*\[1\]", in_r):
        return " ".join(_R_LAYOUT.sub(" ", in_r).split()[:_SHOWN_ROWS])
    return "\n".join(in_r.strip().split("\n")[: 1 + _SHOWN_ROWS])
