"""The names of the columns that hold R's row names or pandas' index."""

import re

ROW_NAMES = "row_names"


def is_row_names(name: str) -> bool:
    return re.fullmatch(rf"{ROW_NAMES}(_[0-9]+)?", name) is not None
