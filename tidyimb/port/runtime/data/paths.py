"""Where a script's files are."""

import os
import shutil
from pathlib import Path

_ROOT_MARKERS = (".here", "*.Rproj", "DESCRIPTION", "_quarto.yml", "renv.lock", ".git", ".svn")


def download(url: str, to: str | None = None) -> str:
    """The path of a copy in the user's cache, or at `to`. It is fetched only the first time."""
    import pooch  # type: ignore[import-untyped]

    cached = pooch.retrieve(url, known_hash=None, path=pooch.os_cache("tidyimb"))
    return str(cached if to is None else shutil.copyfile(cached, Path(to).expanduser()))


def local_path(file: str | os.PathLike[str]) -> str:
    """R's readers take a URL wherever they take a path."""
    name = os.fspath(file)
    return download(name) if name.startswith(("http://", "https://", "ftp://")) else name


def here(*parts: str) -> str:
    """A path from the root of the project, as R's package of this name finds it."""
    return str((project_root(Path.cwd()) or Path.cwd()).joinpath(*parts))


def project_root(start: Path) -> Path | None:
    """The nearest folder, from this one up, that has a file that marks a project."""
    folders = (start, *start.parents)
    return next((each for each in folders if any(any(each.glob(name)) for name in _ROOT_MARKERS)), None)


def dir_create(path: str) -> None:
    """Make a folder, unless it is there."""
    Path(path).expanduser().mkdir(parents=True, exist_ok=True)


def dir_exists(path: str) -> bool:
    """Whether there is such a folder."""
    return Path(path).expanduser().is_dir()


def setwd(path: str) -> None:
    """Change the folder in which files are looked for."""
    os.chdir(Path(path).expanduser())
