"""Finding a file, telling its kind from its first bytes, and unpacking it."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, Literal

import attrs

from tidyimb.core.errors import DataError

Kind = Literal["delimited text", "Excel", "Parquet", "R data"]

CHUNK_BYTES = 8 * 2**20
_USUAL_LINE_BYTES = 2**16

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_SIGNATURES: dict[bytes, Kind] = {
    rb"PAR1[\0-\x08\x0e-\x1f]": "Parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Excel",
    rb"RD[XAB][23]\r?\n|X\n\0\0\0|B\n[\x02\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": "R data",
}
_FOREIGN = {
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(\?xml|!doctype|html)": "HTML or XML",
    rb'\s*(\{\s*"|\[\s*[{\[])': "JSON",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"version https://git-lfs": "a Git LFS pointer to data that have not been fetched",
}
# Not .xls, which many programs put on tab-separated text.
_PROMISED = {".parquet": "Parquet", ".xlsx": "Excel", ".rds": "R data", ".rdata": "R data", ".rda": "R data"}


@attrs.frozen
class Source:
    path: Path
    unpack: Callable[..., Any] = open

    @classmethod
    def at(cls, given: str | os.PathLike[str]) -> "Source":
        # An absolute path keeps libraries from reading it as a URL, and survives a change of folder.
        path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111, as Path's raises for an unknown user
        try:
            if path.is_dir():
                raise DataError("This is a folder. Name one file in it.")
            if not path.exists():
                hint = " Download it first: URLs are not read." if "://" in os.fspath(given) else ""
                raise DataError(f"There is no such file.{hint}")
            if not path.is_file():
                raise DataError("This is a pipe or a device. Save its contents to a file first.")
        except OSError as error:
            raise DataError(f"The file cannot be opened: {error.strerror}.") from None
        start = cls(path).start()
        return cls(path, next((f for sign, f in _UNPACKERS.items() if re.match(sign, start)), open))

    def kind(self) -> Kind:
        if not (start := self.start()):
            raise DataError("The file is empty.")
        for signature, description in _FOREIGN.items():
            if re.match(signature, start):
                raise DataError(f"The file is {description}. Use delimited text, Excel, Parquet or R data.")
        kind = next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start)), None)
        if kind is None and (promised := _PROMISED.get(self.path.suffix.lower())):
            raise DataError(f"The name promises {promised}, but the file starts with {start[:20]!r}.")
        if kind in ("Parquet", "Excel") and self.unpack is not open:
            raise DataError(f"This is a compressed {kind} file. Unpack it first.")
        return kind or "delimited text"

    def start(self, size: int = 256) -> bytes:
        with closing(self.chunks(size=size)) as chunks:
            return next(chunks, b"")[:size]

    def chunks(self, *, size: int | None = None, limit: int | None = None) -> Generator[bytes, None, None]:
        """The unpacked bytes, of which there may be at most `limit`."""
        try:
            check_size(self.path.stat().st_size, limit)
            with self.unpack(self.path, "rb") as stream:
                while chunk := self._whole_lines(stream, size or CHUNK_BYTES):
                    check_size(stream.tell(), limit)
                    yield chunk
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise DataError(f"The file cannot be opened: {reason}.") from None
            raise damaged("compressed", error) from None

    def _whole_lines(self, stream: IO[bytes], size: int) -> bytes:
        """At least `size` bytes, ending where a line does, so that they need no more copying."""
        if self.unpack is not open:  # which cannot go back without starting again
            return stream.read(size) + stream.readline(_USUAL_LINE_BYTES)
        start = stream.tell()
        stream.seek(start + size)
        size += len(stream.readline(_USUAL_LINE_BYTES))
        stream.seek(start)
        return stream.read(size)


def check_size(size: int, limit: int | None) -> None:
    if limit is not None and size > limit:
        raise DataError(
            f"The file holds more than {limit / 2**20:,.0f} MiB, the limit for reading one of its kind whole. "
            "scan_data() streams Parquet and delimited text of any size."
        )


def damaged(kind: str, error: BaseException) -> DataError:
    reason = str(error).partition("\n")[0][:200] or type(error).__name__
    return DataError(f"This {kind} file is cut short or damaged ({reason}).")
