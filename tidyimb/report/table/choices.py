"""What the user has said about the table, in the options that the commands share."""

from collections.abc import Sequence

import attrs

from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError
from tidyimb.report.aims import Aim
from tidyimb.report.table.columns import refuse_reserved_outcome
from tidyimb.report.table.small_classes import Treatment


@attrs.frozen(kw_only=True)
class TableChoices:
    outcome: str
    event: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    group: str | None = None
    independent: bool = False
    time: str | None = None
    gap: float = attrs.field(default=0, validator=Number(at_least=0))
    folds: int | None = attrs.field(
        default=None, validator=Number(at_least=2, at_most=100, whole=True, optional=True)
    )
    seed: int = 1
    aim: Aim = Aim()
    small_classes: Treatment | None = None
    workers: int | None = attrs.field(
        default=None, validator=Number(at_least=1, at_most=4096, whole=True, optional=True)
    )

    def __attrs_post_init__(self) -> None:
        refuse_reserved_outcome(self.outcome)
        for option, name in (("group", self.group), ("time", self.time)):
            if name == self.outcome:
                raise ArgumentError(f"The outcome cannot also be the `{option}`.")
        if self.group is not None and self.group == self.time:
            raise ArgumentError("`group` and `time` must name different columns.")
        if self.group is not None and self.independent:
            raise ArgumentError("Pass `group` or `independent`, not both.")
        if self.gap and self.time is None:
            raise ArgumentError("`gap` needs `time`.")
