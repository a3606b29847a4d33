"""The most that a file may hold. A later release may raise these, but never lower them."""

from tidyimb.persist.errors import Unreadable

MAX_BYTES = 4 << 30  # of the file, and of its members once unpacked
MAX_JSON_BYTES = 256 << 20
MAX_MEMBERS = 250_000
MAX_EXPANSION = 200  # of the arrays, over the size of the file; `save` itself does not compress them
MAX_NESTING = 200
MAX_FOREST_WIDTH = 1_000_000  # scikit-learn keeps a number for each column in each tree
MAX_BOOSTER_DEPTH = 2_000  # xgboost measures a tree by recursion


def check_limit(found: int, limit: int, unit: str) -> None:
    if found > limit:
        raise Unreadable(f"is too large: it has {found:,} {unit}, over the limit of {limit:,}.")


def too_deep() -> Unreadable:
    return Unreadable(f"is nested too deeply, over the limit of {MAX_NESTING} levels.")
