"""About how much memory `tidyimb fit` takes."""

from collections.abc import Mapping

from tidyimb.automl.portfolio import EFFORTS, Effort
from tidyimb.report.table.memory import FLOAT, MemoryNeed
from tidyimb.report.table.thinning import rows_to_keep

_COPIES_OF_THE_COLUMNS = 4
_BYTES_FOR_A_MEMBER = 40  # for each row and class: its held-out predictions at every setting
# Each member learns from a limited number of rows, which its splines or rotations widen.
_BYTES_FOR_A_CELL_LEARNED, _MOST_CELLS_LEARNED = 150, 3_000_000


def memory_need(
    counts: Mapping[str, int], columns: int, width: int, table_bytes: int, effort: Effort
) -> MemoryNeed:
    """`columns` counts the predictors, and `width` what the logistic regression's recipe makes of them."""
    rows, classes, plan = sum(counts.values()), len(counts), EFFORTS[effort]
    blend = rows * (_COPIES_OF_THE_COLUMNS * FLOAT * columns + _BYTES_FOR_A_MEMBER * plan.members * classes)
    blend += _BYTES_FOR_A_CELL_LEARNED * min(rows * width, int(plan.scale * _MOST_CELLS_LEARNED))
    kept = sum(min(count, rows_to_keep(counts, width) or count) for count in counts.values())
    hessians = 4 * (width * (classes if classes > 2 else 1)) ** 2
    logistic = FLOAT * (_COPIES_OF_THE_COLUMNS * kept * width + hessians)
    remedies = [
        *["pass --effort quick"] * (effort != "quick"),
        "set columns aside with --ignore",
        "read fewer rows with --n-max",
    ]
    shared = table_bytes + 4 * FLOAT * rows * classes
    return MemoryNeed(job="The fit", shared=shared, per_fit=max(blend, logistic), remedies=remedies)
