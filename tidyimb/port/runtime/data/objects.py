"""saveRDS() and readRDS(), save() and load().

R cannot read what tidyimb writes, so R's files are never replaced. Frames and fits go into a folder beside the
file, such as `fit.rds.saved`, and the readers take whichever of the two is newer.
"""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

import tidyimb as ti
from tidyimb.core.errors import error_context, warn
from tidyimb.core.text import format_list
from tidyimb.data.row_names import ROW_NAMES
from tidyimb.files.formats.r.frames import read_r_frames
from tidyimb.files.source.file import SourceFile
from tidyimb.port.runtime.data.paths import local_path

_ONLY = "object"  # the name of what an .rds file holds
_FRAME, _FIT, _ABSENT = ".parquet", ".tidyimb", ".absent"
_unsaved: dict[Path, Any] = {}  # what has no file format can still be read back in the same run


def write_rds(value: Any, file: str) -> None:
    """Save a frame or a fit for `read_rds`."""
    save_objects({_ONLY: value}, file)


def read_rds(file: str) -> Any:
    """What `write_rds` saved, or the data frame in R's own file."""
    [value] = load_objects(file).values()
    return value


def save_objects(objects: dict[str, Any], file: str) -> None:
    """Save frames and fits by name, for `load_objects`."""
    folder = _folder_beside(file)
    folder.mkdir(parents=True, exist_ok=True)
    written = {_save(value, folder / quote(name, safe="")) for name, value in objects.items()}
    for stale in set(_members(folder)) - written:
        stale.unlink()


def load_objects(file: str) -> dict[str, Any]:
    """What `save_objects` saved, or the data frames in R's own file."""
    path = Path(local_path(file)).expanduser()
    members = _members(_folder_beside(path))
    if members and not (path.exists() and path.stat().st_mtime > members[0].stat().st_mtime):
        return {unquote(member.stem): _load(member) for member in members}
    with error_context(str(file)):
        frames, ordered = read_r_frames(SourceFile.from_path(path))
    if ordered:
        warn(
            f"{file} has the ordered factors {format_list(ordered)}, which an Enum cannot mark. For R's polynomial "
            "contrasts, name them in step_dummy(contrasts=...), or in a formula's contr.poly()."
        )
    return {name: frame.drop(ROW_NAMES, strict=False) for name, frame in frames.items()}


def file_exists(file: str) -> bool:
    """Whether there is such a file, or all that was saved under its name can be read in a later run."""
    members = _members(_folder_beside(file))
    return Path(file).expanduser().exists() or (
        bool(members) and all(each.suffix != _ABSENT for each in members)
    )


def _folder_beside(file: str | Path) -> Path:
    return Path(f"{file}.saved").expanduser().absolute()


def _members(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (_FRAME, _FIT, _ABSENT))


def _save(value: Any, stem: Path) -> Path:
    try:
        if isinstance(value, pl.DataFrame) and pl.Object not in value.dtypes:
            value.write_parquet(path := Path(f"{stem}{_FRAME}"))
        else:
            ti.save(value, path := Path(f"{stem}{_FIT}"))
    except ti.ArgumentError as error:
        warn(f"This {type(value).__name__} can be read back only while the script runs. {error}")
        (path := Path(f"{stem}{_ABSENT}")).write_text(f"{type(value).__name__}\n", encoding="utf-8")
        _unsaved[path] = value
    return path


def _load(path: Path) -> Any:
    if path.suffix == _FRAME:
        return pl.read_parquet(path, glob=False)
    if path.suffix == _FIT:
        return ti.load(path)
    if path not in _unsaved:
        kind = path.read_text(encoding="utf-8").strip()
        raise ti.DataError(
            f"{path.parent} lacks its {kind}, since only frames and fits are saved. Make it again."
        )
    return _unsaved[path]
