"""Finding a file, telling its kind from its first bytes, and unpacking it."""

import bz2
import codecs
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, Literal

import attrs

from tidyimb.core.errors import DataError
from tidyimb.files.archives import open_member, table_in

Kind = Literal["delimited text", "Excel", "Parquet", "R data", "ARFF", "JSON Lines", "Stata", "SPSS", "SAS"]

CHUNK_BYTES = 8 * 2**20
MAX_WHOLE_BYTES = 2**30  # for the kinds that cannot stream
MAX_CELLS = MAX_WHOLE_BYTES // 8
_USUAL_LINE_BYTES = 2**16
_START_BYTES = 2**18  # an ARFF file may start with pages of comments
_ZIP = rb"PK(\x03\x04|\x05\x06)"

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_SIGNATURES: dict[bytes, Kind] = {
    rb"PAR1[\0-\x08\x0e-\x1f]": "Parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Excel",
    rb"RD[XAB][23]\r?\n|X\n\0\0\0|B\n[\x02\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": "R data",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "Stata",
    rb"\$FL[23]@\(#\)|(?s:.{40})ASCII SPSS PORT FILE|(?s:.{400,500})SPSSPORT": "SPSS",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB(RARY|V8)": "SAS",
}
_TEXT_SIGNATURES: dict[bytes, Kind] = {
    rb"(?i)(\s|%[^\r\n]*)*+@(relation|attribute)\s": "ARFF",
    rb'\s*\{[ \t]*(\}|"[^"\r\n]*"[ \t]*:)': "JSON Lines",
}
_FOREIGN = {
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(\?xml|!doctype|html)": "HTML or XML",
    rb'\s*(\{\s*"|\[\s*[{\[])': "JSON, but not JSON Lines, which has an object on each line",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalog, which holds only the labels for a .sas7bdat file",
    rb"\*\*COMPRESSED\*\*": "from SAS's PROC CPORT, which only SAS can read",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"version https://git-lfs": "a Git LFS pointer to data that have not been fetched",
}
# Not .xls, which many programs put on tab-separated text.
_PROMISED = {".parquet": "Parquet", ".xlsx": "Excel", ".rds": "R data", ".rdata": "R data", ".rda": "R data"}
_PROMISED |= {".dta": "Stata", ".sav": "SPSS", ".zsav": "SPSS", ".sas7bdat": "SAS", ".xpt": "SAS"}


@attrs.frozen
class Source:
    path: Path
    member: str | None = None  # of a zip archive
    unpack: Callable[..., Any] | None = None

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
        member = None
        if re.match(_ZIP, cls(path).start()):
            try:
                member = table_in(path)
            except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
                raise damaged("Excel or zip", error) from None
        start = cls(path, member).start()
        return cls(path, member, next((f for sign, f in _UNPACKERS.items() if re.match(sign, start)), None))

    @property
    def is_packed(self) -> bool:
        return self.unpack is not None or self.member is not None

    @property
    def suffixes(self) -> list[str]:
        return [suffix.lower() for suffix in Path(self.member or self.path).suffixes]

    def kind(self) -> Kind:
        if not (start := self.start(_START_BYTES)):
            raise DataError("The file is empty.")
        text = start.removeprefix(codecs.BOM_UTF8)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = start[2:].replace(b"\0", b"")  # the signatures are ASCII
        for signatures, content in ((_SIGNATURES, start), (_TEXT_SIGNATURES, text)):
            for signature, kind in signatures.items():
                if re.match(signature, content):
                    return kind
        for signature, description in _FOREIGN.items():
            if re.match(signature, text):
                raise DataError(f"The file is {description}. It cannot be read as a table.")
        if self.suffixes and (promised := _PROMISED.get(self.suffixes[-1])):
            raise DataError(f"The name promises {promised}, but the file starts with {start[:20]!r}.")
        return "delimited text"

    def read(self, limit: int) -> bytes:
        return b"".join(self.chunks(limit=limit))

    def start(self, size: int = 256) -> bytes:
        with closing(self.chunks(size=size)) as chunks:
            return next(chunks, b"")[:size]

    def chunks(self, *, size: int | None = None, limit: int | None = None) -> Generator[bytes, None, None]:
        """The unpacked bytes, of which there may be at most `limit`."""
        try:
            check_size(self.path.stat().st_size, limit)
            with self._open() as stream:
                # Finishing the line saves a copy when the chunk is split into rows.
                while chunk := stream.read(size or CHUNK_BYTES) + stream.readline(_USUAL_LINE_BYTES):
                    check_size(stream.tell(), limit)
                    yield chunk
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise DataError(f"The file cannot be opened: {reason}.") from None
            raise damaged("compressed", error) from None

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with (
            open_member(self.path, self.member) if self.member else self.path.open("rb") as file,
            self.unpack(file, "rb") if self.unpack else nullcontext(file) as stream,
        ):
            yield stream


def check_size(size: int, limit: int | None) -> None:
    if limit is not None and size > limit:
        raise DataError(
            f"The file holds more than {limit / 2**20:,.0f} MiB, the limit for reading one of its kind whole. "
            "scan_data() streams Parquet and delimited text of any size."
        )


def check_cells(count: int) -> None:
    """A small file can stand for a huge table, if it is sparse or compressed."""
    if count > MAX_CELLS:
        raise DataError(
            f"The table has more than {MAX_CELLS:,} cells, the limit for a file of its kind. Pass n_max=."
        )


def damaged(kind: str, error: BaseException) -> DataError:
    reason = str(error).partition("\n")[0][:200] or type(error).__name__
    return DataError(f"This {kind} file is cut short or damaged ({reason}).")
