"""saveRDS() and readRDS(), save() and load().

R cannot read what tidyimb writes, so R's files are never replaced. Frames, fits and scores go into a folder beside
the file, such as `fit.rds.saved`, and the readers take whichever of the two is newer.
"""

from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

import tidyimb as ti
from tidyimb.core.errors import error_context, warn
from tidyimb.port.runtime.data.paths import local_path
from tidyimb.port.runtime.data.r_objects import read_r_objects
from tidyimb.port.runtime.models.saved_results import SavedResults

_ONLY = "object"  # the name of what an .rds file holds
_FRAME, _FIT, _SCORES, _ABSENT = _SUFFIXES = ".parquet", ".tidyimb", ".scores", ".absent"
_READABLE = "Of R's objects, only data frames and the results of tune_grid() and fit_resamples() can be read."
_unsaved: dict[Path, Any] = {}  # what has no file format can still be read back in the same run


class _Workspace(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise ti.DataError(f"`{name}` is not among what load() could read. {_READABLE}")


class _Unreadable:
    """It fails only where it is used, which may be in a plot that can be skipped."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> Any:
        raise (AttributeError if name.startswith("_") else ti.DataError)(self._reason)

    def __repr__(self) -> str:
        return self._reason


def write_rds(value: Any, file: str) -> None:
    """Save a frame or a fit for `read_rds`."""
    save_objects({_ONLY: value}, file)


def read_rds(file: str) -> Any:
    """What `write_rds` saved, or the data frame or the tuning results in R's own file."""
    if not (objects := load_objects(file)):
        return _Unreadable(f"{file} holds another kind of object. {_READABLE}")
    [value] = objects.values()
    return value


def save_objects(objects: dict[str, Any], file: str) -> None:
    """Save frames and fits by name, for `load_objects`."""
    folder = _folder_beside(file)
    folder.mkdir(parents=True, exist_ok=True)
    written = {_save(value, folder / quote(name, safe="")) for name, value in objects.items()}
    for stale in set(_members(folder)) - written:
        stale.unlink()


def load_objects(file: str) -> dict[str, Any]:
    """What `save_objects` saved, or the data frames and the tuning results in R's own file."""
    path = Path(local_path(file)).expanduser()
    members = _members(_folder_beside(path))
    if members and not (path.exists() and path.stat().st_mtime > members[0].stat().st_mtime):
        return _Workspace({unquote(member.stem): _load(member) for member in members})
    with error_context(str(file)):
        return _Workspace(read_r_objects(path))


def file_exists(file: str) -> bool:
    """Whether there is such a file, or all that was saved under its name can be read in a later run."""
    members = _members(_folder_beside(file))
    return Path(file).expanduser().exists() or (
        bool(members) and all(each.suffix in (_FRAME, _FIT) for each in members)
    )


def _folder_beside(file: str | Path) -> Path:
    return Path(f"{file}.saved").expanduser().absolute()


def _members(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in _SUFFIXES)


def _save(value: Any, stem: Path) -> Path:
    try:
        if isinstance(value, pl.DataFrame) and pl.Object not in value.dtypes:
            value.write_parquet(path := Path(f"{stem}{_FRAME}"))
        elif type(value) is ti.TuneResults:
            metrics = value._table.study.scoring.metrics._members
            directions = {each.label: each.direction for each in metrics}
            scores = SavedResults.of(value.collect_metrics(summarize=False), directions).scores
            scores.write_parquet(path := Path(f"{stem}{_SCORES}"))
            _unsaved[path] = value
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
    if path.suffix == _SCORES and path not in _unsaved:
        return SavedResults(pl.read_parquet(path, glob=False))
    if path not in _unsaved:
        kind = path.read_text(encoding="utf-8").strip()
        raise ti.DataError(
            f"{path.parent} lacks its {kind}, since only frames, fits and scores are saved. Make it again."
        )
    return _unsaved[path]
