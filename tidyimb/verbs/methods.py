"""Methods of specifications that the tuning layer defines, so that `wf.tune_grid()` is `tune_grid(wf)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tidyimb.verbs.functions import Unfitted

if TYPE_CHECKING:
    from tidyimb.tuning.execution.parameters import extract_parameter_set_dials
    from tidyimb.tuning.search.bayes import tune_bayes
    from tidyimb.tuning.search.grid import fit_resamples, tune_grid
    from tidyimb.tuning.search.last_fit import last_fit
    from tidyimb.tuning.search.nested import tune_nested
    from tidyimb.tuning.search.race import tune_race_anova, tune_race_win_loss


class _Method:
    """The public function of the same name, loaded on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return getattr(import_module("tidyimb"), self.name).__get__(instance, owner)


class Tunable(Unfitted):
    """A specification that may hold `tune()`."""

    if TYPE_CHECKING:
        extract_parameter_set_dials = extract_parameter_set_dials
    else:
        extract_parameter_set_dials = _Method()


class Resampled(Tunable):
    """A workflow or a model."""

    if TYPE_CHECKING:
        fit_resamples = fit_resamples
        tune_grid = tune_grid
        tune_bayes = tune_bayes
        last_fit = last_fit
        tune_nested = tune_nested
        tune_race_anova = tune_race_anova
        tune_race_win_loss = tune_race_win_loss
    else:
        fit_resamples, tune_grid, tune_bayes, last_fit = _Method(), _Method(), _Method(), _Method()
        tune_nested = _Method()
        tune_race_anova, tune_race_win_loss = _Method(), _Method()
