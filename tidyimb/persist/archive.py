"""The zip file: a header, the fit as JSON, and the arrays and models that the JSON names."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import tidyimb
from tidyimb.persist import limits, migrations
from tidyimb.persist.errors import Unreadable, reported_as_damage, require

HEADER, DOCUMENT = "tidyimb.json", "fit.json"
_MAX_HEADER_BYTES = 1 << 16
_ZIP_START, _PICKLE_START = b"PK\x03\x04", b"\x80"
_FOREIGN = "was not written by save()"


class Contents(NamedTuple):
    version: int
    release: str
    document: Any
    members: dict[str, bytes]


def pack(document: Any, members: Mapping[str, bytes]) -> dict[str, bytes]:
    header = {"format": "tidyimb", "version": migrations.FORMAT_VERSION, "release": tidyimb.__version__}
    packed = {HEADER: _json(header), DOCUMENT: _json(document), **members}
    _check_sizes({name: len(content) for name, content in packed.items()})
    return packed


def write(path: Path, members: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, so that the same fit gives the same bytes
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            # Arrays of floats hardly shrink, and trying would take most of the time.
            file.writestr(entry, content, zipfile.ZIP_DEFLATED if name == DOCUMENT else zipfile.ZIP_STORED)


def read(path: Path) -> Contents:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            raise Unreadable("is not a file." if path.exists() else "does not exist.")
        size = path.stat().st_size
        with path.open("rb") as file:
            _check_start(file)
            limits.check_limit(size, limits.MAX_BYTES, "bytes")
            with reported_as_damage():
                return _unpack(file, size)
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror or error}.") from error


def _check_start(file: IO[bytes]) -> None:
    start = file.read(len(_ZIP_START))
    if start.startswith(_PICKLE_START):
        raise Unreadable(
            f"{_FOREIGN}. It looks like a pickle, which can run code. If you trust it, unpickle it yourself "
            "and pass the fit to save()."
        )
    if not _ZIP_START.startswith(start):
        raise Unreadable(f"{_FOREIGN}: it is not a zip file.")
    if not zipfile.is_zipfile(file):
        raise Unreadable(f"is {'cut short' if start else 'empty'}. Copy or save it again.")


def _unpack(file: IO[bytes], size: int) -> Contents:
    with zipfile.ZipFile(file) as zipped:
        entries = {entry.filename: entry for entry in zipped.infolist()}
        if HEADER not in entries or entries[HEADER].file_size > _MAX_HEADER_BYTES:
            raise Unreadable(f"{_FOREIGN}: it is a zip file of something else.")
        version, release = _read_header(_extract(zipped, entries.pop(HEADER)))
        require(DOCUMENT in entries, f"{DOCUMENT} is missing")
        sizes = {name: entry.file_size for name, entry in entries.items()}
        _check_sizes(sizes)
        limits.check_limit(
            sum(sizes.values()) - sizes[DOCUMENT],
            limits.MAX_EXPANSION * size,
            "bytes of arrays once unpacked",
        )
        members = {name: _extract(zipped, entry) for name, entry in entries.items()}
    try:
        return Contents(version, release, json.loads(members.pop(DOCUMENT)), members)
    except RecursionError:
        raise limits.too_deep() from None


def _read_header(content: bytes) -> tuple[int, str]:
    header = json.loads(content)
    if not isinstance(header, dict) or header.get("format") != "tidyimb":
        raise Unreadable(f"{_FOREIGN}: it is a zip file of something else.")
    version, release = header.get("version"), str(header.get("release"))[:40]
    require(type(version) is int and version >= 1, "it has no format version")
    assert isinstance(version, int)
    if version > migrations.FORMAT_VERSION:
        raise Unreadable(
            f"has format version {version}, from tidyimb {release}, and this is tidyimb {tidyimb.__version__}, "
            f"which reads up to version {migrations.FORMAT_VERSION}. Upgrade tidyimb."
        )
    return version, release


def _check_sizes(sizes: Mapping[str, int]) -> None:
    limits.check_limit(len(sizes), limits.MAX_MEMBERS, "members")
    limits.check_limit(sizes[DOCUMENT], limits.MAX_JSON_BYTES, "bytes of JSON")
    limits.check_limit(sum(sizes.values()), limits.MAX_BYTES, "bytes once unpacked")


def _extract(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Python unpacks the other methods without a bound, whatever size the entry declares.
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown compression")
    with zipped.open(entry) as member:
        content = member.read(entry.file_size)  # its checksum is compared at the end
    require(len(content) == entry.file_size, f"{entry.filename} is cut short")
    return content


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
