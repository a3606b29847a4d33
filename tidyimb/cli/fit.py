"""`tidyimb fit`: the best model that `auto_ml` finds for a table."""

from pathlib import Path
from typing import Literal

from tidyimb.cli.files import ReadingFlags
from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.cli.table import TableFlags
from tidyimb.core.errors import warn


def fit_command(
    file: Path | None = None,
    /,
    *,
    table: TableFlags = TableFlags(),  # noqa: B008  # it is frozen
    effort: Literal["quick", "default", "thorough"] = "default",
    time_limit: float | None = None,
    reading: ReadingFlags = ReadingFlags(),  # noqa: B008
) -> None:
    """Fit a blend of unlike models, choose its threshold, and score it on rows that took no part in either.

    The scores take one further fit for each fold. On a large table only one fold is scored, unless you pass --folds.

    Args:
        file: A table in CSV, Excel, Parquet, JSON Lines, ARFF, KEEL, R, Stata, SPSS or SAS format. Without one,
            the bundled credit data.
        effort: How many models are tried, and how often.
        time_limit: Seconds for all the fits together. Running models still finish, and the result then depends on
            the machine.
    """
    from tidyimb.cli.summary.fit import print_summary
    from tidyimb.report.fit.analysis import FitAnalysis, FitChoices

    title, source, shared = table.checked(file, reading)
    analysis = FitAnalysis(title, source, FitChoices(**shared, effort=effort, time_limit=time_limit))
    print_summary(analysis)
    if (caution := analysis.aim_remark) is not None:
        warn(caution)

    def page() -> str:
        from tidyimb.report.fit.page import write_page

        return write_page(analysis, arguments_to_flags)

    table.write_outputs("the model", lambda: analysis.fit, page)
