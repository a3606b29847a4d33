"""The data sets of R's packages that no Python package holds, read from the package's own archive."""

import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import polars as pl

from tidyimb.core.errors import DataError, error_context
from tidyimb.core.text import suggestion
from tidyimb.data.row_names import ROW_NAMES
from tidyimb.files.formats.r.frames import read_r_frames
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile, check_file_size
from tidyimb.port.runtime.data.paths import local_path
from tidyimb.port.runtime.data.readers import read_table

_DATA_FILE = re.compile(r"[^/]+/data/(?P<stem>[^/]+)\.(?P<kind>rda|rdata|csv|tab|txt)(\.(gz|bz2|xz))?", re.I)


def package_data(name: str, archive: str, row_names: str | None = None) -> pl.DataFrame:
    """The data frame of this `name` in an R package. Nothing in the package is run.

    Args:
        name: The data set, as R spells it.
        archive: The address or the path of the package's source, as a .tar.gz. It is downloaded only once.
        row_names: The name for a first column that holds R's row names. By default they are left out.
    """
    with error_context(archive):
        try:
            with tarfile.open(local_path(archive)) as package:
                frame = _find(name, package)
        except (tarfile.TarError, EOFError) as error:
            raise DataError(f"This is not the archive of an R package: {error}") from None
    if row_names is None:
        return frame.drop(ROW_NAMES, strict=False)
    labels = frame.get_column(ROW_NAMES, default=pl.int_range(1, frame.height + 1, eager=True))
    return frame.drop(ROW_NAMES, strict=False).insert_column(0, labels.cast(pl.String).alias(row_names))


def _find(name: str, package: tarfile.TarFile) -> pl.DataFrame:
    """A data set is in the file of its name, or else shares a workspace with others."""
    files = {
        found["stem"]: (member, found["kind"].lower())
        for member in package
        if member.isfile() and (found := _DATA_FILE.fullmatch(member.name))
    }
    for stem in [name] if name in files else files:
        try:
            frames = _frames_in(package, *files[stem], stem)
        except DataError:
            if stem == name:
                raise
            continue
        if name in frames:
            return frames[name]
    raise DataError(f"The package has no data frame {name!r}. {suggestion(name, files)}")


def _frames_in(
    package: tarfile.TarFile, member: tarfile.TarInfo, kind: str, stem: str
) -> dict[str, pl.DataFrame]:
    check_file_size(member.size, MAX_WHOLE_BYTES)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "data")).open("wb") as copy:
            shutil.copyfileobj(package.extractfile(member), copy)  # type: ignore[arg-type]
        if kind in ("rda", "rdata"):
            return read_r_frames(SourceFile.from_path(path))[0]
        separator = ";" if kind == "csv" else ""  # as R's data() reads them
        return {
            stem: read_table(str(path), header=True, sep=separator, comment_char="#", strings_as_factors=True)
        }
