"""Choose the encoding of a text file."""

import codecs
from contextlib import suppress

from tidyimb.core.errors import DataError, warn
from tidyimb.files.source.file import SourceFile

_SAMPLE_BYTES = 2**18


def choose_encoding(data: bytes, *, is_complete: bool) -> str | None:
    """Follow a byte-order mark, else try UTF-8 and Windows-1252. Statistical detectors misread short UTF-8."""
    candidates = ["utf-8", "cp1252"]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        candidates = ["utf-32", "utf-16"]
    for encoding in candidates:
        with suppress(UnicodeError):
            codecs.getincrementaldecoder(encoding)().decode(data, final=is_complete)
            return encoding
    return None


def file_encoding(source: SourceFile) -> str:
    sample = source.peek(_SAMPLE_BYTES)
    if (encoding := choose_encoding(sample, is_complete=len(sample) < _SAMPLE_BYTES)) is None:
        raise not_text_error()
    if encoding == "cp1252":
        word = next(word for word in sample.replace(b",", b" ").split() if not word.isascii())
        warn(
            f"The file is not UTF-8, so it was read as Western European text, which gives "
            f"{word[:40].decode(encoding)!r}. Pass encoding='cp1252' to confirm, or name another encoding."
        )
    return encoding


def not_text_error() -> DataError:
    return DataError(
        "The file is binary, cut short, or text in a rare encoding. If it is text, pass encoding=."
    )
