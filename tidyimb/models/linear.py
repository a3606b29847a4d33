"""Linear models."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.core.checks import Number, public
from tidyimb.core.placeholders import searched
from tidyimb.data.outcome import Mode
from tidyimb.engines.base import Engine
from tidyimb.engines.glm import LogisticGlm
from tidyimb.models.spec import ModelSpec


@attrs.frozen(kw_only=True, repr=False)
class LogisticReg(ModelSpec):
    name = "logistic_reg"
    modes = ("classification",)
    engines: ClassVar[Mapping[str, Engine]] = {"glm": LogisticGlm()}

    penalty: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(-10, 0, log10=True)
    )
    mixture: float | None = attrs.field(
        validator=Number(at_least=0, at_most=1, optional=True), metadata=searched(0, 1)
    )


@public
def logistic_reg(
    mode: Mode = "classification",
    engine: str = "glm",
    penalty: float | None = None,
    mixture: float | None = None,
) -> ModelSpec:
    """Logistic regression for two classes.

    The engine "glm" is unpenalised, and gives R's coefficients, standard errors and p-values. It takes
    `maxit` and `epsilon`. It leaves out collinear columns and rows with missing values, and warns of both
    and of perfect separation.

    >>> fit = ti.logistic_reg().fit("Survival ~ AxNodes", data=ti.datasets.haberman())
    >>> fit.tidy()["term"].to_list()
    ['(Intercept)', 'AxNodes']
    """
    return LogisticReg(mode=mode, engine=engine, penalty=penalty, mixture=mixture)
