"""The separator, quote and escapes of a CSV file."""

import csv
import io
import re
from collections.abc import Iterator

import attrs

from tidyimb.core.errors import DataError
from tidyimb.files.layout.header import TextRow
from tidyimb.files.options import ReadOptions

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 30, 8_000
_SEP_LINE = re.compile(r'(?i)"?sep=([ -~\t])"?[,;\t]*\n')


@attrs.frozen
class Dialect:
    separator: str
    quote: str  # empty for none
    # As from R's write.table, which puts a backslash before a quote and before nothing else.
    has_escapes: bool

    def rows(self, text: str, first_line: int = 1) -> Iterator[TextRow]:
        """Unlike Polars, this allows padded and literal quotes, and keeps each row's length and line number."""
        if self.quote and self.has_escapes:
            text = text.replace(f"\\{self.quote}", self.quote * 2)
        if self.quote and f"{self.quote} " in text and self.separator != " ":
            quoted = f"(?:{self.quote}[^{self.quote}]*{self.quote})++"
            text = re.sub(f"(?m)({quoted})(?: +(?={re.escape(self.separator)}|$))?", r"\1", text)
        reader = csv.reader(
            io.StringIO(text),
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = first_line
        try:
            for cells in reader:
                yield TextRow.of(line, cells)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise DataError(
                f"Line {line:,} has a quotation mark that is not closed at the end of its cell, or a huge cell "
                f"({error}). The file may be cut short. If such marks are ordinary text in it, pass quote=''."
            ) from None


def declared_separator(text: str) -> str | None:
    """The separator that a first line such as `sep=;` names."""
    return hint[1] if (hint := _SEP_LINE.match(text)) else None


def find_dialect(text: str, separator: str | None, options: ReadOptions, *, allow_spaces: bool) -> Dialect:
    lines = [line for line in text.split("\n", 10 * _SAMPLE_LINES)[:-1] if line.strip() and line[0] != "#"]
    width = max(map(len, lines[:_SAMPLE_LINES]), default=1)
    sample = "\n".join(lines[: min(max(_SAMPLE_CHARACTERS // width, 3), _SAMPLE_LINES)]) or text
    candidates = [separator] if separator else [*",;\t|", *" " * allow_spaces]
    present = [mark for mark in candidates if mark in sample]  # each costs a pass over the cells
    # With nothing to detect, skip CleverCSV, whose import takes as long as reading a million rows.
    if present == [","] and "'" not in sample and "\\" not in sample:
        return Dialect(",", '"' if options.quote is None else options.quote, has_escapes=False)
    from clevercsv import Detector

    found = Detector().detect(sample.replace("\0", ""), delimiters=present or candidates)
    if found is None and separator is None:
        raise DataError(
            f"It is unclear what separates the cells of {sample[:60]!r}. Name it with separator=."
        )
    separator = separator or (found and found.delimiter) or ","
    # Double quotes may first appear late in a file.
    quote = "'" if found and found.quotechar == "'" and '"' not in text else '"'
    has_escapes = found is not None and found.escapechar == "\\"
    return Dialect(separator, quote if options.quote is None else options.quote, has_escapes)
