"""The options that `tidyimb compare` and `tidyimb fit` share, and the files that both write."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from tidyimb.cli.files import ReadingFlags, StringList, check_outputs
from tidyimb.cli.messages import print_status
from tidyimb.core.errors import ArgumentError
from tidyimb.core.writing import write_atomically

if TYPE_CHECKING:
    from tidyimb.report.calls import ScriptCall
    from tidyimb.workflows.fitted import WorkflowFit


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    outcome: str | None = None
    """The column of classes."""
    event: str | None = None
    """The class to find. By default the rarer one, or 1, or an R factor's first level. Among three or more classes, it
    is scored against the rest; without it, scores are averages over the classes."""
    aim: str | None = None
    """What the threshold serves. One of f1; cost=10, if a miss costs as much as ten false alarms; precision=80% or
    recall=90%, for at least that; alerts=5% or alerts=20/1000, for at most so many. By default F1."""
    report: Path | None = None
    """Write the results as a web page."""
    save: Path | None = None
    """Save the model, fitted to all the rows, for `tidyimb predict`."""
    ignore: StringList = None
    """Columns to set aside, besides identifiers."""
    keep: StringList = None
    """Columns to use as predictors although they look like identifiers, or like names of groups."""
    small_classes: Literal["drop", "pool"] | None = None
    """What to do with classes of under 5 rows: leave their rows out, or make one class of them."""
    group: str | None = None
    """A column whose rows must stay in one fold, such as the patient. By default, one is looked for."""
    independent: Annotated[bool, Parameter(negative=())] = False
    """Take every row for a case of its own: look for no groups, and for no copies."""
    time: str | None = None
    """A column of dates, timestamps or numbers. Each fold then learns from earlier rows than it scores."""
    gap: float = 0
    """With --time, how long an outcome takes to become known: in days, or in the units of a column of numbers."""
    folds: int | None = None
    """By default 5, or fewer if groups or periods with events are scarce."""
    seed: int = 1
    """For the folds, the samplers and the models."""
    workers: int | None = None
    """How many fits run at once. By default one for each core, or fewer if that saves much memory."""

    def checked(self, file: Path | None, reading: ReadingFlags) -> tuple[str, "ScriptCall", dict[str, Any]]:
        """The table's title, the call that reads it, and the arguments of `TableChoices`. Nothing is read yet."""
        from tidyimb.core.memory import available_memory
        from tidyimb.report.aims import Aim
        from tidyimb.report.calls import call
        from tidyimb.report.table.memory import require_room_to_read

        outcome = self.outcome
        if file is None:
            title, source = "the bundled credit data", call("datasets.credit_data")
            outcome = outcome or "Status"
        else:
            title, source = file.name, call("read_data", str(file.absolute()), **reading.options)
        if outcome is None:
            raise ArgumentError("Name the column of classes with --outcome.")
        check_outputs({"--report": self.report, "--save": self.save}, [file])
        choices = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name not in ("report", "save")
        }
        choices |= {
            "outcome": outcome,
            "ignore": self.ignore or (),
            "keep": self.keep or (),
            "aim": Aim.read(self.aim),
        }
        if file is not None:
            require_room_to_read(file, reading.n_max, available_memory())
        return title, source, choices

    def write_outputs(self, name: str, fit: Callable[[], "WorkflowFit"], page: Callable[[], str]) -> None:
        """Each is made only if it was asked for. The model comes first, so that it outlives a page that fails."""
        from tidyimb import persist

        if self.save is not None:
            persist.save(fit(), self.save)
            print_status(f"Saved {name} in {self.save}.")
        if self.report is not None:
            with write_atomically(self.report) as temporary:
                temporary.write_text(page(), encoding="utf-8", errors="replace")
            print_status(f"Wrote the report to {self.report}.")
