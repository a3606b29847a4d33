"""Bytes in any encoding as UTF-8, with one kind of line end."""

import codecs
from collections.abc import Iterable, Iterator

import attrs

from tidyimb.core.errors import DataError, warn

# In order of preference. A few accents cannot tell one code page from the next, so only the commonest is tried.
_NARROW = ["utf_16", "utf_32", "utf_8", "cp1252"]
_WIDE = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"]
_SAMPLE_BYTES = 2**16


@attrs.define
class Decoder:
    """Remembers the encoding once it is known, as a file is read more than once."""

    encoding: str | None

    def text(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """UTF-8 passes through unchecked: the parser checks it as it goes."""
        return _with_plain_line_ends(self._as_utf8(chunks))

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        decoder = None
        for position, chunk in enumerate(chunks):
            # ASCII reads the same in every candidate, so the first accent settles the matter, however late.
            if self.encoding is None and (not chunk.isascii() or (position == 0 and b"\0" in chunk[:64])):
                chunk += next(chunks, b"")  # in case that accent is cut in two
                self.encoding = _detect(chunk)
            if self.encoding and codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig"):
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                chunk = _recode(decoder, chunk, self.encoding)
            yield chunk.removeprefix(codecs.BOM_UTF8) if position == 0 else chunk
        if decoder and self.encoding:
            yield _recode(decoder, b"", self.encoding)


def _with_plain_line_ends(chunks: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in chunks:
        rest = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def undecodable(error: UnicodeError, encoding: str) -> DataError:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        where = f" at {error.object[max(error.start - 15, 0) : error.end + 15]!r}"
    return DataError(
        f"The text is not {encoding}{where}. Unless the file is cut short or binary, name its encoding, "
        "as in encoding='cp1252'."
    )


def _detect(chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    is_wide = chunk[:64].count(0) > len(chunk[:64]) / 8
    # The last line may end within a character.
    lines = [] if is_wide else chunk.splitlines()
    telling = [line for line in lines[:-1] if not line.isascii()][:1_000] or lines[-1:]
    has_mark = chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    sample = chunk[:64] if is_wide or has_mark else b"\n".join(telling)
    candidates = _WIDE if is_wide else _NARROW
    matches = from_bytes(sample, cp_isolation=candidates, threshold=100, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    encoding = next((name for name in candidates if name in possible), None)
    if is_wide and encoding in ("utf_16_le", "utf_16_be"):
        encoding = matches[0].encoding
    if encoding is None or (encoding == "cp1252" and b"\0" in chunk[:_SAMPLE_BYTES]):
        raise DataError("The file is binary, or text in a rare encoding. If it is text, pass encoding=.")
    if encoding == "cp1252":
        word = next(word for word in sample.replace(b",", b" ").split() if not word.isascii())
        warn(
            f"The file is not UTF-8, so it was read as Western European text, which gives "
            f"{word[:40].decode(encoding)!r}. Pass encoding='cp1252' to confirm, or name another encoding."
        )
    return encoding


def _recode(decoder: codecs.IncrementalDecoder, chunk: bytes, encoding: str) -> bytes:
    try:
        return decoder.decode(chunk, final=not chunk).encode()
    except UnicodeError as error:
        raise undecodable(error, encoding) from None
