"""Nearest neighbours."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, OneOf, public
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.neighbors.kknn import WEIGHT_FUNCS, Kknn
from tidyimb.models.spec import AnyMode, ModelSpec


class _OneOfOrUnset(OneOf):
    optional = True

    def check(self, name: str, value: object) -> None:
        if value is not None:
            super().check(name, value)


@saved_as("model.nearest_neighbor")
@attrs.frozen(kw_only=True, repr=False)
class NearestNeighbor(ModelSpec):
    name = "nearest_neighbor"
    engines: ClassVar[Mapping[str, Engine]] = {"kknn": Kknn()}

    neighbors: int | None = attrs.field(
        validator=Number(at_least=1, whole=True, optional=True), metadata=searched(1, 15, whole=True)
    )
    weight_func: str | None = attrs.field(validator=_OneOfOrUnset(*WEIGHT_FUNCS))
    dist_power: float | None = attrs.field(
        validator=Number(at_least=0.05, at_most=20, optional=True), metadata=searched(0.1, 2)
    )


@public
def nearest_neighbor(
    mode: AnyMode = "unknown",
    engine: str = "kknn",
    neighbors: int | None = None,
    weight_func: str | None = None,
    dist_power: float | None = None,
) -> ModelSpec:
    """Predict by a weighted vote, or mean, of the nearest training rows.

    The engine "kknn" runs tidyimb's own exact search, on NumPy and SciPy, and gives kknn's predictions. Among
    rows at the same distance, those that kknn picks vote, or with over 20,000 training rows the earlier ones.
    It divides each predictor by its standard deviation,
    unless given `scale=False`. A nominal predictor has a dummy for every level, and these together count as
    one predictor. It refuses missing values and importance weights. The fit holds the training rows.

    `neighbors`, `weight_func` and `dist_power` can be tuned. Tuning `neighbors` alone needs only one search.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: Always "kknn".
        neighbors: How many rows vote. The default is 5, and the most is 5 fewer than the training rows.
        weight_func: How a vote falls with distance: "optimal" (the default), "rectangular" (equal votes), "triangular",
            "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian" or "rank".
        dist_power: The power of the Minkowski distance: 2 (the default) is Euclidean, and 1 is Manhattan. Below 1,
            every pair of rows is compared, which is slow.

    >>> fit = ti.nearest_neighbor(neighbors=9).fit("Class ~ .", data=ti.datasets.two_class_dat())
    >>> fit.predict(pl.DataFrame({"A": [1.0], "B": [3.0]})).item()
    'Class2'
    """
    return NearestNeighbor(
        mode=mode, engine=engine, neighbors=neighbors, weight_func=weight_func, dist_power=dist_power
    )
