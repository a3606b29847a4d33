"""Decode a file to UTF-8 with Unix line endings, in blocks of whole rows."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

from tidyimb.core.errors import DataError
from tidyimb.files.source.encoding import file_encoding
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile

MAX_LINE_BYTES = 4 * 2**20


def read_blocks(chunks: Iterable[bytes], encoding: str, *, quote: str = "", skip: int = 0) -> Iterator[bytes]:
    """UTF-8 blocks that each end with a newline outside quotes, starting after `skip` lines."""
    rest = b""
    for chunk in _to_utf8(chunks, encoding):
        *skipped, data = (rest + chunk).split(b"\n", skip) if skip else [rest + chunk]
        skip -= len(skipped)
        end = 0 if skip else _last_row_end(data, quote)
        data, rest = data[:end], data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise DataError(
                f"A line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB. Is this a table?"
            )
        if data:
            yield data
    if rest and not skip:
        yield rest.removesuffix(b"\n") + b"\n"


def read_lines(source: SourceFile, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    """Batches of lines, each with the number of its first line."""
    first_line = 1
    for block in read_blocks(source.chunks(limit=MAX_WHOLE_BYTES), encoding or file_encoding(source)):
        lines = decode_utf8(block).split("\n")[:-1]
        yield first_line, lines
        first_line += len(lines)


def decode_utf8(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _decoding_error(error, "UTF-8") from None


def count_character(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count` for a frequent character."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 passes through unchecked: the parser validates it."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    unwanted = codecs.BOM_UTF8
    try:
        for chunk in chunks:
            rest = chunk.removeprefix(unwanted)
            unwanted = b"\n" if chunk.endswith(b"\r") else b""  # a CRLF split between two chunks
            yield _normalize_newlines(rest) if b"\r" in rest else rest
    except UnicodeError as error:
        raise _decoding_error(error, encoding) from None


def _normalize_newlines(data: bytes) -> bytes:
    codes = np.frombuffer(data, np.uint8)
    if codes[-1] != ord("\r") and (codes[1:][codes[:-1] == ord("\r")] == ord("\n")).all():
        return data.replace(b"\r", b"")  # a search for one byte is ten times as fast as for two
    return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _last_row_end(data: bytes, quote: str) -> int:
    last = end = data.rfind(b"\n") + 1
    if not quote or quote.encode() not in data:
        return end
    quotes = count_character(data, quote) - data.count(quote.encode(), end)
    while quotes % 2 and end:
        if last - end > MAX_LINE_BYTES // 8:
            return last  # no cell is so long, so the unmatched quote is literal, as in 5" nail
        previous = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(quote.encode(), previous, end)
        end = previous
    return end


def _decoding_error(error: UnicodeError, encoding: str) -> DataError:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        where = f" at {error.object[max(error.start - 15, 0) : error.end + 15]!r}"
    return DataError(
        f"The text is not {encoding}{where}. Unless the file is cut short or binary, name its encoding, "
        "as in encoding='cp1252'."
    )
