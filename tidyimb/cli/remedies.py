"""The library's messages, with the remedies that the command has in place of those that need Python."""

import re
from dataclasses import fields

from tidyimb.cli.files import ReadingFlags

_COMPARE_OPTIONS = (
    *("event", "aim", "small_classes", "group", "independent", "time", "gap"),
    *("folds", "models", "strategies", "seed", "workers", "smallest_gain", "thin_to"),
)
_OPTIONS = "|".join([*(field.name for field in fields(ReadingFlags)), *_COMPARE_OPTIONS])
# Quoted text comes first, so that a user's value which looks like an argument is left alone.
_ARGUMENT = re.compile(rf"""(?<!\w)'[^']*'|`({_OPTIONS})=?`|\b({_OPTIONS})=(?:\[([^]]*)\])?""")
_PHRASES = {
    "--col-names=False": "--no-header",
    "--col-names=True": "--header",
    "--fill=True": "--fill",
    "Group by another column, or use vfold_cv()": "Name another column with --group, or pass --independent",
    "Use time_vfold_cv(), or lower `v`": "Pass --independent, or fewer --folds",
    "collect_notes() has them all": "--report lists them",
    "Relabel it with factor()": "Relabel it in the file",
    ", or declare both with factor()": "",
    "a String with --types=": "text with --types COLUMN=text",
    "make it an Enum of the right spellings with --types=": "list the right spellings with --types COLUMN=a,b",
    "`v`": "--folds",
    ", or stratify by a column with fewer values": "",
    " Set `pool=0` to stratify rare classes too.": "",
    "Pass data_calibration.": "Get more rows of it, or leave it out of the file.",
    "give it a role with update_role()": "set it aside with --ignore",
    "Lower min_n, which for xgboost is a sum of p * (1 - p), or use more rows": "More rows would help",
    "Lower min_n, or use more rows": "More rows would help",
    "Lower learn_rate, or see that the holdout has every class.": "Try other --models.",
    " neighbours. Ask for fewer.": " neighbours.",
    " Use other settings or another sampler.": "",
    " (step_novel() gives new levels one of their own)": "",
    ": convert it first, as with pl.duration(days=...)": ", so store the column as a duration",
    ", as with .dt.total_days(fractional=True)": "",
    "scan_data() streams Parquet and delimited text of any size": "Convert it to Parquet or CSV, uncompressed",
    "was not written by save()": "is not a model that tidyimb saved",
    " If you trust it, unpickle it yourself and pass the fit to save().": "",
}
_PATTERNS = {
    r"but neighbors=\d+ needs (\d+)\. .*?step_downsample\(\)": r"but this strategy needs \1",
    r" Allow more with set_engine\(.*?\)\.": "",
    r"Use fewer predictors(?: or classes)?, or a (?:larger|lasso) penalty[ a-z]*": "Set columns aside with --ignore",
    r"Lower over_ratio=\d+": "Learn from fewer rows with --thin-to",
    r"Import the module that defines it, .*? and load the file again": "Only Python that imports it can load the file",
}
_FUNCTION_IN_FRONT = re.compile(r"\b(?:step|check|adjust)_\w+\(\): ")
# A later sentence that tells the reader to call a function. It ends at a full stop before a space, or with its line.
_PYTHON_ADVICE = re.compile(
    r"(?<=[.?] )(?:Add|Call|Fill|Impute|Pass|Put|Remove|Sample|See|Set|Try|Use)\b"
    r"(?:(?!\. ).)*?\w\(\).*?(?:\. |$)",
    re.MULTILINE,
)


def arguments_to_flags(message: str) -> str:
    """Rewrite the Python arguments in a message as command-line options, and drop advice that needs Python."""

    def flag(found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) is None:
            return found[0]
        value = "" if found[1] else "=" + ("" if found[3] is None else found[3] or "''")
        return f"--{name.replace('_', '-')}{value}"

    message = _ARGUMENT.sub(flag, message)
    for python, shell in _PHRASES.items():
        message = message.replace(python, shell)
    for pattern, shell in _PATTERNS.items():
        message = re.sub(pattern, shell, message)
    message = _PYTHON_ADVICE.sub("", _FUNCTION_IN_FRONT.sub("", message))
    return "\n".join(map(str.rstrip, message.split("\n")))
