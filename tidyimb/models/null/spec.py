"""The model that every other should beat."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import public
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.null.engine import Null
from tidyimb.models.spec import AnyMode, ModelSpec


@saved_as("model.null_model")
@attrs.frozen(kw_only=True, repr=False)
class NullModel(ModelSpec):
    name = "null_model"
    engines: ClassVar[Mapping[str, Engine]] = {"parsnip": Null()}


@public
def null_model(mode: AnyMode = "unknown", engine: str = "parsnip") -> ModelSpec:
    """A baseline that ignores the predictors: it predicts the classes' shares, or the outcome's mean.

    The one engine, "parsnip", runs on NumPy. It uses case weights, and allows missing predictors. `tidy` gives the
    predicted class or number as `value`.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: Always "parsnip".

    >>> ti.null_model().fit("Survival ~ .", data=ti.datasets.haberman()).tidy().item()
    'Survived'
    """
    return NullModel(mode=mode, engine=engine)
