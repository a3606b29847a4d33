"""The checks that every built-in step and engine passes, to run on your own.

Use `from tidyimb.testing import check_step`, because `ti.testing` is the function that gives a split's test rows.
"""

from typing import TYPE_CHECKING

import lazy_loader  # type: ignore[import-untyped]

# Exported through here, so that lazy_loader keeps this package from hiding the function of the same name.
from tidyimb.splits.split import testing

if TYPE_CHECKING:
    from tidyimb.testing.engines import check_engine
    from tidyimb.testing.steps import check_step
else:
    __getattr__ = lazy_loader.attach(
        __name__, submod_attrs={"engines": ["check_engine"], "steps": ["check_step"]}
    )[0]

__all__ = ["check_engine", "check_step", "testing"]
