"""Open a local file, and decompress it in chunks."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import attrs

from tidyimb.core.errors import DataError
from tidyimb.files.source.archives import find_table_member, open_member

CHUNK_BYTES = 8 * 2**20
MAX_WHOLE_BYTES = 2**30  # for the formats that cannot stream
MAX_CELLS = MAX_WHOLE_BYTES // 8
_USUAL_LINE_BYTES = 2**16
_ZIP = rb"PK(\x03\x04|\x05\x06)"

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}


@attrs.frozen
class SourceFile:
    path: Path
    member: str | None = None  # of a zip archive
    decompress: Callable[..., Any] | None = None

    @classmethod
    def from_path(cls, given: str | os.PathLike[str]) -> "SourceFile":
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
        if re.match(_ZIP, cls(path).peek()):
            try:
                member = find_table_member(path)
            except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
                raise corrupt_file_error("Excel or zip", error) from None
        start = cls(path, member).peek()
        return cls(
            path, member, next((f for sign, f in _DECOMPRESSORS.items() if re.match(sign, start)), None)
        )

    @property
    def is_compressed(self) -> bool:
        return self.decompress is not None or self.member is not None

    @property
    def suffixes(self) -> list[str]:
        return [suffix.lower() for suffix in Path(self.member or self.path).suffixes]

    def read(self, limit: int) -> bytes:
        return b"".join(self.chunks(limit=limit))

    def peek(self, size: int = 256) -> bytes:
        with closing(self.chunks(size=size)) as chunks:
            return next(chunks, b"")[:size]

    def chunks(self, *, size: int | None = None, limit: int | None = None) -> Generator[bytes, None, None]:
        """Yield the decompressed bytes, and raise if there are more than `limit`."""
        try:
            check_file_size(self.path.stat().st_size, limit)
            with self._open() as stream:
                # Finishing the line saves a copy when the chunk is split into rows.
                while chunk := stream.read(size or CHUNK_BYTES) + stream.readline(_USUAL_LINE_BYTES):
                    check_file_size(stream.tell(), limit)
                    yield chunk
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise DataError(f"The file cannot be opened: {reason}.") from None
            raise corrupt_file_error("compressed", error) from None

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with (
            open_member(self.path, self.member) if self.member else self.path.open("rb") as file,
            self.decompress(file, "rb") if self.decompress else nullcontext(file) as stream,
        ):
            yield stream


def check_file_size(size: int, limit: int | None) -> None:
    if limit is not None and size > limit:
        raise DataError(
            f"The file holds more than {limit / 2**20:,.0f} MiB, the limit for reading one of its kind whole. "
            "scan_data() streams Parquet and delimited text of any size."
        )


def check_cell_count(count: int) -> None:
    """A small file can expand to a huge table, if it is sparse or compressed."""
    if count > MAX_CELLS:
        raise DataError(
            f"The table has more than {MAX_CELLS:,} cells, the limit for a file of its kind. Pass n_max=."
        )


def corrupt_file_error(kind: str, error: BaseException) -> DataError:
    reason = str(error).partition("\n")[0][:200] or type(error).__name__
    return DataError(f"This {kind} file is cut short or damaged ({reason}).")
