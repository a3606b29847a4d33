"""`tidyimb port`: translating R course code."""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tidyimb.cli.files import check_outputs
from tidyimb.cli.messages import ignore_broken_pipe, print_status
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.core.writing import write_atomically

if TYPE_CHECKING:
    from tidyimb.port import Ported, Project

_CODE = (".r", ".rmd", ".qmd")
_GENERATED = ("renv", "packrat", "_site", "_freeze", "_book")


def port(
    file: Path, /, *, output: Path | None = None, notebooks: bool = False, overwrite: bool = False
) -> None:
    """Translate R code that uses tidymodels into Python. The R code is never run.

    What cannot be translated faithfully is marked, and listed on standard error.

    Args:
        file: An .R script, an .Rmd or .qmd document, or a folder of them.
        output: Where to write the script or document. A name that ends in .ipynb gets a notebook. By default,
            standard output. For a folder, a new folder, which also gets copies of the data and other files.
        notebooks: Write notebooks, in place of scripts and Quarto documents.
        overwrite: Write into an output folder that is not empty, and replace its files.
    """
    from tidyimb.port import Project

    if file.is_dir():
        _port_folder(file, output, notebooks, overwrite)
        return
    if file.suffix.lower() not in _CODE:
        raise ArgumentError(f"The file must end in .R, .Rmd or .qmd, unlike {str(file)!r}.")
    if not file.is_file():
        raise ArgumentError(f"There is no file {str(file)!r}.")
    check_outputs({"--output": output}, [file])
    suffix = output.suffix.lower() if output else ""
    form = suffix if suffix in (".ipynb", ".qmd") else _default_form(file, notebooks)
    ported = _translate(file, form, project := Project(file.parent))
    if output is None:
        with ignore_broken_pipe(sys.stdout):
            sys.stdout.buffer.write(ported.text.encode())
            sys.stdout.flush()
    else:
        check_outputs({"--output": output}, [*project.opened])
        _write(ported, output)
    print_status(ported.summary)
    if form == ".qmd" and suffix not in ("", ".qmd"):
        print_status("This is a Quarto document. To render it without R, end its name in .qmd.")


def _default_form(file: Path, notebooks: bool) -> str:
    return ".ipynb" if notebooks else ".py" if file.suffix.lower() == ".r" else ".qmd"


def _translate(file: Path, form: str, project: "Project") -> "Ported":
    from tidyimb.port import port_document, port_notebook, port_script
    from tidyimb.port.r.project import read_code

    text, encoding = read_code(file)
    if encoding != "utf-8":
        print_status(f"The file is not UTF-8, so it was read as {encoding}.")
    if form == ".py":
        return port_script(text, project=project)
    write = port_notebook if form == ".ipynb" else port_document
    return write(text, project=project, is_script=file.suffix.lower() == ".r")


def _write(ported: "Ported", output: Path) -> None:
    with write_atomically(output) as temporary:
        temporary.write_bytes(ported.text.encode())


def _port_folder(folder: Path, output: Path | None, notebooks: bool, overwrite: bool) -> None:
    from tidyimb.port import Project

    output = _checked_folder(folder, output, overwrite)
    targets = _targets(folder, output, notebooks)
    counts: Counter[Literal["whole", "marked", "failed"]] = Counter()
    for file, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix.lower() not in _CODE:
            with write_atomically(target) as temporary:
                shutil.copyfile(file, temporary)
            continue
        print_status(f"\n{file.relative_to(folder)}")
        try:
            ported = _translate(file, target.suffix, Project(file.parent))
        except DataError as error:
            print_status(f"Not ported. {error}")
            counts["failed"] += 1
            continue
        _write(ported, target)
        print_status(ported.summary)
        counts["marked" if any(note.kind == "untranslated" for note in ported.notes) else "whole"] += 1
    if Project(folder).root(default=output) == folder.resolve():
        (output / ".here").touch()  # the root may have been marked only by .git, which is left behind
    done = pluralize(counts["whole"] + counts["marked"], "file")
    print_status(
        f"\nPorted {done} to {str(output)!r}, {counts['whole']} of them with no mark that stops the code."
    )
    if counts["failed"]:
        raise DataError(
            f"{pluralize(counts['failed'], 'file')} could not be read as R. The reasons are above."
        )


def _checked_folder(folder: Path, output: Path | None, overwrite: bool) -> Path:
    if output is None:
        raise ArgumentError("To port a folder, name a new one with --output.")
    if output.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(output.resolve()):
        raise ArgumentError("--output must be a folder that is neither inside the input, nor holds it.")
    if output.exists() and not output.is_dir():
        raise ArgumentError(f"--output needs a folder, but {str(output)!r} is a file.")
    if output.exists() and any(output.iterdir()) and not overwrite:
        raise ArgumentError(f"{str(output)!r} is not empty. Choose a new folder, or pass --overwrite.")
    return output


def _targets(folder: Path, output: Path, notebooks: bool) -> dict[Path, Path]:
    """Where each file goes. Hidden files, links and R's own caches are left behind."""
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if not _is_skipped(each)]
        paths = (Path(parent, each) for each in names if each == ".here" or not each.startswith("."))
        files += [path for path in paths if path.is_file() and not path.is_symlink()]
    code = sorted(each for each in files if each.suffix.lower() in _CODE)
    if not code:
        raise ArgumentError(f"There is no .R, .Rmd or .qmd file in {str(folder)!r}.")
    targets = {each: output / each.relative_to(folder) for each in set(files) - set(code)}
    taken = {str(each).casefold() for each in targets.values()}
    for file in sorted(code, key=lambda each: each.suffix.lower() != ".qmd"):
        form = _default_form(file, notebooks)
        target = output / file.relative_to(folder).with_suffix(form)
        while str(target).casefold() in taken:  # as with both lab.Rmd and lab.qmd
            target = target.with_name(f"{target.stem}-{file.suffix[1:]}{form}")
        taken.add(str(target).casefold())
        targets[file] = target
    for target in targets.values():
        if not target.resolve().is_relative_to(output.resolve()):
            raise ArgumentError(f"{str(target)!r} is a link that leads out of --output. Choose a new folder.")
    return dict(sorted(targets.items()))


def _is_skipped(name: str) -> bool:
    return name.startswith(".") or name.endswith("_cache") or name in _GENERATED
