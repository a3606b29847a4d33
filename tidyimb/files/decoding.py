"""Bytes in any encoding as UTF-8, with one kind of line end."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

from tidyimb.core.errors import DataError, warn

SAMPLE_BYTES = 2**18

# In order of preference. A few accents cannot tell one code page from the next, so only the commonest is tried.
_CANDIDATES = ["utf_32", "utf_16", "utf_8", "cp1252"]


def encoding_of(start: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(start) == SAMPLE_BYTES:  # then its end may cut a character in two
        start = start[: next((at for at in range(len(start), 0, -4) if start[at - 2 : at].isascii()), None)]
    # We ask only which candidates can decode it, so the library's scoring of the words is kept brief.
    matches = from_bytes(
        start, cp_isolation=_CANDIDATES, steps=1, chunk_size=16, threshold=100, preemptive_behaviour=False
    )
    if not (possible := {name for match in matches for name in match.could_be_from_charset}):
        raise not_text()
    if (encoding := min(possible, key=_CANDIDATES.index)) == "cp1252":
        word = next(word for word in start.replace(b",", b" ").split() if not word.isascii())
        warn(
            f"The file is not UTF-8, so it was read as Western European text, which gives "
            f"{word[:40].decode(encoding)!r}. Pass encoding='cp1252' to confirm, or name another encoding."
        )
    return encoding


def as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 passes through unchecked: the parser checks it as it goes."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    unwanted = codecs.BOM_UTF8
    try:
        for chunk in chunks:
            rest = chunk.removeprefix(unwanted)
            unwanted = b"\n" if chunk.endswith(b"\r") else b""  # a line end that is cut in two
            yield _with_newlines(rest) if b"\r" in rest else rest
    except UnicodeError as error:
        raise undecodable(error, encoding) from None


def _with_newlines(data: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    if codes[-1] != ord("\r") and (codes[1:][codes[:-1] == ord("\r")] == ord("\n")).all():
        return data.replace(b"\r", b"")  # a search for one byte is ten times as fast as for two
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def not_text() -> DataError:
    return DataError(
        "The file is binary, cut short, or text in a rare encoding. If it is text, pass encoding=."
    )


def undecodable(error: UnicodeError, encoding: str) -> DataError:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        where = f" at {error.object[max(error.start - 15, 0) : error.end + 15]!r}"
    return DataError(
        f"The text is not {encoding}{where}. Unless the file is cut short or binary, name its encoding, "
        "as in encoding='cp1252'."
    )
