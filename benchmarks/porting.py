"""How a folder of R course files fares in `tidyimb port`.

    python benchmarks/porting.py FOLDER                   # translate only, and rank the causes of marks
    python benchmarks/porting.py FOLDER --results CACHE   # also run each port beside R

The second form runs the files, so use it only on code that you trust, or in a container without a network. It needs
Linux, R with the files' packages, and IPython. If FOLDER has a `files.txt`, only the paths that it lists are measured.

Both languages start from `set.seed(1)`. A file has the first of these outcomes that applies:

- does not run in R, or too slow in R;
- stopped by a mark, too slow in Python, or failed in unmarked code;
- differs without a flag: some printed value lacks one of R's numbers (see porting_compare.py), and the summary flags
  neither its statement nor one whose result it uses;
- differs with a flag, which includes a value that is marked as not shown;
- same.

Prints that describe an object, such as a fit or a recipe, do not decide the outcome. They are counted apart.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from porting_compare import by_statement, describes_an_object, first_missing, numbers
from porting_run import CODE, Runner, as_r_script, serving, unsafe_call, with_markers, working_folder

from tidyimb.core.errors import DataError
from tidyimb.port import Ported, Project, port_document, port_notebook, port_script
from tidyimb.port.r.documents import with_plain_line_ends
from tidyimb.port.r.project import read_code
from tidyimb.port.r.tree import all_names, assigned_name, call_name, operands, walk

NOT_IN_R = ("does not run in R", "too slow in R")
REACHED_THE_END = ("differs without a flag", "differs with a flag", "same")
OUTCOMES = (*NOT_IN_R, "stopped by a mark", "too slow in Python", "failed in unmarked code", *REACHED_THE_END)
# These reminders are in most summaries, and seldom name the cause of a difference. So they excuse none.
HARMLESS = re.compile(
    r"100000 is written|.* (stops at|is read as the variable|is taken to be|stored as integers|first part is NA)"
    r"|a function with `\.\.\.`|a default is computed|options\(\) is dropped|system\.time"
    r"|with three or more classes|step_impute_mode|what is saved|a fit keeps no rows"
)


def course_files(folder: Path, pattern: str) -> list[Path]:
    if (listed := folder / "files.txt").exists():
        paths = [folder / line for line in listed.read_text().splitlines()]
    else:
        paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in CODE)
    return [path for path in paths if re.search(pattern, str(path.relative_to(folder)))]


def text_of(path: Path) -> str:
    return with_plain_line_ends(read_code(path)[0])


def is_script(path: Path) -> bool:
    return path.suffix.lower() == ".r"


def port(path: Path, text: str) -> Ported:
    return (port_script if is_script(path) else port_document)(text, project=Project(path.parent))


def rank_causes(folder: Path, paths: list[Path]) -> None:
    causes: dict[str, set[Path]] = defaultdict(set)
    statements: Counter[bool] = Counter()
    for path in paths:
        try:
            ported = port(path, text_of(path))
        except Exception as error:  # a bug in the translator must not lose the other files
            causes[f"not ported: {error!r}"].add(path)
            continue
        statements.update(is_translated for _, is_translated in ported.statements)
        for note in ported.notes:
            if note.kind == "untranslated":
                causes[note.text].add(path)
    counts = Counter(path for blocked in causes.values() for path in blocked)
    print("files  alone  cause")
    for cause, blocked in sorted(causes.items(), key=lambda item: (-len(item[1]), item[0])):
        alone = sum(counts[path] == 1 for path in blocked)
        print(f"{len(blocked):5}  {alone:5}  {cause[:110]}  ({min(blocked).relative_to(folder)})")
    print(f"\n{len(paths) - len(counts)} of {len(paths)} files have no mark that stops them.")
    print(f"{statements[True]:,} of {statements.total():,} statements are translated.")


def flagged_lines(ported: Ported) -> dict[int, str]:
    """The statements that the summary says may differ, and those that use their results, each with its flag."""
    notes = [note for note in ported.notes if note.kind == "difference" and not HARMLESS.match(note.text)]
    lines: dict[int, str] = {}
    names: dict[str, str] = {}
    for node, _ in ported.statements:
        read = all_names(operands(node, "<-")[-1] if call_name(node) == "<-" else node)
        flags = [names[name] for name in sorted(read & names.keys())]
        flags += [note.text for note in notes if node.span.line <= note.line <= node.span.last_line]
        if flags:
            lines[node.span.line] = flags[0]
            names |= {
                assigned_name(sides[0]): flags[0] for each in walk(node) if (sides := operands(each, "<-"))
            }
    return lines


def python_cells(path: Path, text: str) -> list[tuple[str, bool]]:
    """The code of each, and whether it may fail."""
    project = Project(path.parent)
    if is_script(path):
        return [(port_script(text, project=project).text, False)]
    cells = json.loads(port_notebook(text, project=project).text)["cells"]
    return [
        ("".join(cell["source"]), "raises-exception" in cell["metadata"].get("tags", []))
        for cell in cells
        if cell["cell_type"] == "code"
    ]


def compare(ported: Ported, in_r: str, in_python: str, counts: Counter[str]) -> tuple[str, str]:
    theirs, flagged = by_statement(in_python), flagged_lines(ported)
    shown_less = {note.line for note in ported.notes if note.kind == "display"}
    last_lines = {node.span.line: node.span.last_line for node, _ in ported.statements}
    found: dict[str, list[str]] = defaultdict(list)
    for line, printed in by_statement(in_r).items():
        if not any(numbers(printed)):
            continue
        missing = first_missing(printed, theirs.get(line, ""))
        kind = "descriptions" if describes_an_object(printed) else "values"
        counts[kind] += 1
        counts[f"equal {kind}"] += missing is None
        if missing is not None and kind == "values":
            is_noted = shown_less.intersection(range(line, last_lines.get(line, line) + 1))
            is_left_out = is_noted and not any(numbers(theirs.get(line, "")))
            flag = "not shown" if is_left_out else flagged.get(line, "")
            place = f"{line} ({missing:.7g}{f'; {flag[:40]}' * bool(flag)})"
            found["differs with a flag" if flag else "differs without a flag"].append(place)
    outcome = next((each for each in REACHED_THE_END if each in found), "same")
    return outcome, f"lines, with R's number: {', '.join(found[outcome])}" if found else ""


def measure(path: Path, folder: Path, runner: Runner, counts: Counter[str]) -> tuple[str, str]:
    """The outcome, and its reason."""
    text, project = text_of(path), Project(path.parent).root(default=folder)
    where, name = working_folder(path, text, project), str(path.relative_to(project))
    if call := unsafe_call(path, text, project):
        return "does not run in R", f"not tried, since it calls {call}()"
    try:
        marked = with_markers(path, text)
    except DataError as error:
        return "stopped by a mark", f"not read as R. {error}"
    in_r = runner.in_r(as_r_script(path, marked), project, where, name)
    if in_r.error:
        return ("too slow in R", "") if in_r.is_too_slow else ("does not run in R", in_r.error)
    try:
        ported = port(path, marked)  # the text that is run, since its seed decides some flags
        cells = [(runner.with_local_urls(code), may_fail) for code, may_fail in python_cells(path, marked)]
    except Exception as error:
        return "failed in unmarked code", f"the translator raised {error!r}"
    in_python = runner.in_python(cells, project, where)
    # Both outputs are kept, to be read side by side.
    stem = re.sub(r"\W+", "-", str(path.relative_to(folder)))
    (runner.cache / f"{stem}.R.txt").write_text(in_r.output)
    (runner.cache / f"{stem}.py.txt").write_text(in_python.output)
    if not in_python.error:
        return compare(ported, in_r.output, in_python.output, counts)
    line = [1, *by_statement(in_python.output)][-1]
    if in_python.is_too_slow:
        return "too slow in Python", f"line {line}"
    if found := re.search(r"NotImplementedError: line (\d+) of the R code", in_python.error):
        reasons = [
            each.text for each in ported.notes if (each.line, each.kind) == (int(found[1]), "untranslated")
        ]
        return "stopped by a mark", f"line {found[1]}: {' '.join(reasons)}"
    return "failed in unmarked code", f"line {line}: {in_python.error}"


def run_beside_r(options: argparse.Namespace, folder: Path, paths: list[Path]) -> None:
    options.results.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    with serving(options.downloads or options.results / "downloads") as server:
        runner = Runner(options.rscript, options.results.resolve(), server, options.seconds)
        for path in paths:
            outcome, reason = measure(path, folder, runner, counts)
            counts[outcome] += 1
            print(f"{path.relative_to(folder)}: {outcome}. {reason[:220]}", flush=True)
    print()
    for outcome in OUTCOMES:
        print(f"{counts[outcome]:4}  {outcome}")
    in_r = len(paths) - sum(counts[each] for each in NOT_IN_R)
    print(
        f"\n{sum(counts[each] for each in REACHED_THE_END)} of the {in_r} files that run in R reach their end."
    )
    for kind in ("values", "descriptions"):
        print(
            f"In those, {counts[f'equal {kind}']} of {counts[kind]} printed {kind} have all of R's numbers."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="", help="only the paths that hold this regular expression")
    parser.add_argument(
        "--results", type=Path, help="run the files, and keep their output here so that R runs once"
    )
    parser.add_argument(
        "--downloads", type=Path, help="local copies of URLs, each as HOST/PATH in this folder"
    )
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--seconds", type=int, default=120, help="CPU time for each file, in each language")
    options = parser.parse_args()
    folder = options.folder.resolve()
    paths = course_files(folder, options.match)
    if options.results:
        run_beside_r(options, folder, paths)
    else:
        rank_causes(folder, paths)


if __name__ == "__main__":
    main()
