"""The size past which a request is refused before anything is allocated."""

from tidyimb.core.errors import DataError

MAX_CELLS = 2_000_000_000  # 16 GB of float64


def check_size(rows: float, columns: int, remedy: str) -> None:
    if rows * max(columns, 1) > MAX_CELLS:
        raise DataError(
            f"The result would have {rows:,.0f} rows and {columns:,} columns, "
            f"over the limit of {MAX_CELLS:,} cells. {remedy}"
        )
