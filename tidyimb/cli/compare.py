"""`tidyimb compare`: whether any remedy for imbalance helps on a table."""

from pathlib import Path

from tidyimb.cli.files import ReadingFlags, StringList
from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.cli.table import TableFlags
from tidyimb.core.errors import warn


def compare_command(
    file: Path | None = None,
    /,
    *,
    table: TableFlags = TableFlags(),  # noqa: B008  # it is frozen
    smallest_gain: float | None = None,
    models: StringList = None,
    strategies: StringList = None,
    repeats: int | None = None,
    thin: bool = True,
    thin_to: int | None = None,
    reading: ReadingFlags = ReadingFlags(),  # noqa: B008
) -> None:
    """Find out whether any remedy for imbalance beats moving the threshold.

    The ranking and the verdict serve --aim too. Without one, average precision ranks. --save saves the winner.

    Args:
        file: A table in CSV, Excel, Parquet, JSON Lines, ARFF, KEEL, R, Stata, SPSS or SAS format. Without one,
            the bundled credit data.
        smallest_gain: The smallest gain that matters, as a share of the untreated score. By default 0.1. A strategy
            has "no gain worth having" if the data rule that out.
        models: Any of logistic, boosting and forest. By default the first two.
        strategies: Any of upsample, downsample, smote, smote_enn, adasyn and weights. By default all, except
            smote_enn and adasyn on a large table.
        repeats: The most repeats of the folds that a close comparison gets. By default 3, or 1 from 100,000 rows.
        thin: Whether fits to a large table learn from a weighted part of its large classes. Every row is scored.
        thin_to: How many rows of the largest class a fit learns from. By default, it depends on the table's size.
    """
    from tidyimb.cli.summary.compare import print_summary
    from tidyimb.report.compare.analysis import CompareAnalysis, CompareChoices
    from tidyimb.tuning.compare.default_models import DEFAULT_MODELS

    title, source, shared = table.checked(file, reading)
    choices = CompareChoices(
        **shared,
        models=models or DEFAULT_MODELS,
        strategies=strategies,
        repeats=repeats,
        smallest_gain=smallest_gain,
        thin=thin,
        thin_to=thin_to,
    )
    analysis = CompareAnalysis(title, source, choices)
    print_summary(analysis)
    if (caution := analysis.aim_remark) is not None:
        warn(caution)

    def page() -> str:
        from tidyimb.report.compare.page import write_page

        return write_page(analysis, arguments_to_flags)

    table.write_outputs("the winner", lambda: analysis.fit, page)
