"""How much of a folder of R course files `tidyimb port` translates: python benchmarks/porting.py FOLDER

A top-level statement counts as translated only if no part of it became a line that raises. A name that the file never
makes, such as a package's data set, gets a raising line of its own before the statement. Nothing is run.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from tidyimb.port import RSyntaxError, port_document, port_script, tidymodels
from tidyimb.port.r.tree import Node, call_name, walk

# Names that tidyimb lacks must count too, and those that other packages share must not.
LACKING = re.compile(
    r"(step|check|add|update|remove|set|extract|collect|tune|control|grid|finalize|fit|cal|adjust|initial|blend)_\w+"
    r"|\w+_(cv|reg|tree|split)|stacks|translate|rolling_origin|int_pctl|mars|pls|tunable|multi_predict"
)
SHARED = {
    "summary",
    "update",
    "runif",
    "starts_with",
    "ends_with",
    "contains",
    "matches",
    "everything",
    "all_of",
}
SHARED |= {
    "any_of",
    "crossing",
    "expand_grid",
    "set_names",
    "add_row",
    "add_count",
    "add_column",
    "str_split",
}


def calls_tidymodels(node: Node) -> bool:
    names = {call_name(each) for each in walk(node)} - SHARED
    return any(tidymodels.has(name) or LACKING.fullmatch(name) for name in names)


def main(folder: Path) -> None:
    counts: Counter[str] = Counter()
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".r", ".rmd", ".qmd")):
        try:
            ported = (port_script if path.suffix.lower() == ".r" else port_document)(
                path.read_text(errors="replace")
            )
        except RSyntaxError as error:
            print(f"{path.name}: not valid R. {error}")
            continue
        counts["files"] += 1
        for node, is_translated in ported.statements:
            for group in ("all", "tidymodels")[: 1 + calls_tidymodels(node)]:
                counts[group] += 1
                counts[f"{group} translated"] += is_translated
            needs_a_name = any(
                note.line == node.span.line and "not made" in note.text for note in ported.notes
            )
            counts["undefined"] += calls_tidymodels(node) and is_translated and needs_a_name
            if calls_tidymodels(node) and not is_translated:
                lines = range(node.span.line, node.span.last_line + 1)
                reasons = [
                    note.text for note in ported.notes if note.line in lines and note.kind == "untranslated"
                ]
                print(f"{path.name}:{node.span.line}: {' '.join(reasons)[:150]}")
    for group in ("tidymodels", "all"):
        done, total = counts[f"{group} translated"], counts[group]
        print(f"{counts['files']} files, {group} statements: {done} of {total} ({done / max(total, 1):.1%})")
    print(
        f"{counts['undefined']} of the translated tidymodels statements first need a name that their file never makes"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
