"""`tidyimb compare`: whether any remedy for imbalance helps on a table."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tidyimb.cli.files import ReadingFlags, StringList, check_outputs
from tidyimb.cli.messages import print_status
from tidyimb.cli.remedies import arguments_to_flags
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.writing import write_atomically


def compare_command(
    file: Path | None = None,
    /,
    *,
    outcome: str | None = None,
    event: str | None = None,
    aim: str | None = None,
    smallest_gain: float | None = None,
    report: Path | None = None,
    save: Path | None = None,
    ignore: StringList = None,
    keep: StringList = None,
    small_classes: Literal["drop", "pool"] | None = None,
    group: str | None = None,
    independent: Annotated[bool, Parameter(negative=())] = False,
    time: str | None = None,
    gap: float = 0,
    models: StringList = None,
    strategies: StringList = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int = 1,
    workers: int | None = None,
    thin: bool = True,
    thin_to: int | None = None,
    reading: ReadingFlags = ReadingFlags(),  # noqa: B008  # it is frozen
) -> None:
    """Find out whether any remedy for imbalance beats moving the threshold.

    Args:
        file: A table in CSV, Excel, Parquet, JSON Lines, ARFF, KEEL, R, Stata, SPSS or SAS format. Without one,
            the bundled credit data.
        outcome: The column of classes.
        event: The class to find. By default the rarer one, or 1, or an R factor's first level. Among three or
            more classes, it is scored against the rest; without it, scores are averages over the classes.
        aim: What the threshold, the ranking and the verdict serve. One of f1; cost=10, if a miss costs as much as ten
            false alarms; precision=80% or recall=90%, for at least that; alerts=5% or alerts=20/1000, for at most
            so many. By default, average precision ranks and the threshold serves F1.
        smallest_gain: The smallest gain that matters, as a share of the untreated score. By default 0.1. A strategy
            has "no gain worth having" if the data rule that out.
        report: Write the results as a web page.
        save: Fit the winner to all the rows, and save it for `tidyimb predict`.
        ignore: Columns to set aside, besides identifiers.
        keep: Columns to use as predictors although they look like identifiers, or like names of groups.
        small_classes: What to do with classes of under 5 rows: leave their rows out, or make one class of them.
        group: A column whose rows must stay in one fold, such as the patient. By default, one is looked for.
        independent: Take every row for a case of its own: look for no groups, and for no copies.
        time: A column of dates, timestamps or numbers. Each fold then learns from earlier rows than it scores.
        gap: With --time, how long an outcome takes to become known: in days, or in the units of a column of numbers.
        models: Any of logistic, boosting and forest. By default the first two.
        strategies: Any of upsample, downsample, smote, smote_enn, adasyn and weights. By default all, except
            smote_enn and adasyn on a large table.
        folds: By default 5, or fewer if groups or periods with events are scarce.
        repeats: The most repeats of the folds that a close comparison gets. By default 3, or 1 from 100,000 rows.
        seed: For the folds, the samplers and the models.
        workers: How many fits run at once. By default one for each core, or fewer if that saves much memory.
        thin: Whether fits to a large table learn from a weighted part of its large classes. Every row is scored.
        thin_to: How many rows of the largest class a fit learns from. By default, it depends on the table's size.
    """
    from tidyimb import persist
    from tidyimb.cli.summary import print_summary
    from tidyimb.core.memory import available_memory
    from tidyimb.report.aims import Aim
    from tidyimb.report.analysis import Analysis, Choices
    from tidyimb.report.calls import call
    from tidyimb.report.sizes import require_room_to_read
    from tidyimb.tuning.compare.default_models import DEFAULT_MODELS

    if file is None:
        title, source, outcome = "the bundled credit data", call("datasets.credit_data"), outcome or "Status"
    else:
        title, source = file.name, call("read_data", str(file.absolute()), **reading.options)
    if outcome is None:
        raise ArgumentError("Name the column of classes with --outcome.")
    check_outputs({"--report": report, "--save": save}, [file])
    choices = Choices(
        outcome=outcome,
        event=event,
        ignore=ignore or (),
        keep=keep or (),
        group=group,
        independent=independent,
        time=time,
        gap=gap,
        models=models or DEFAULT_MODELS,
        strategies=strategies,
        folds=folds,
        repeats=repeats,
        seed=seed,
        aim=Aim.read(aim),
        smallest_gain=smallest_gain,
        small_classes=small_classes,
        workers=workers,
        thin=thin,
        thin_to=thin_to,
    )
    if file is not None:
        require_room_to_read(file, reading.n_max, available_memory())
    analysis = Analysis(title, source, choices)
    print_summary(analysis)
    if (caution := analysis.aim_remark) is not None:
        warn(caution)
    if save is not None:
        persist.save(analysis.fit, save)
        print_status(f"Saved the winner in {save}.")
    if report is not None:
        from tidyimb.report.page import write_page

        with write_atomically(report) as temporary:
            temporary.write_text(write_page(analysis, arguments_to_flags), encoding="utf-8")
        print_status(f"Wrote the report to {report}.")
