"""Ensembles that fit any model to several balanced samples."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs

from tidyimb.core.checks import POSITIVE, Number, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.models.engine import Engine
from tidyimb.models.ensemble.voting import Voting
from tidyimb.models.spec import ModelSpec, check_spec

_TIMES = Number(at_least=1, at_most=10_000, whole=True)


@attrs.frozen(kw_only=True, repr=False)
class _Ensemble(ModelSpec):
    engines: ClassVar[Mapping[str, Engine]] = {}
    modes = ("classification",)
    bootstrap: ClassVar[bool]

    model: ModelSpec = attrs.field()
    times: int = attrs.field(validator=_TIMES, metadata=searched(1, 25, whole=True))
    under_ratio: float = attrs.field(validator=POSITIVE, metadata=searched(1, 3))

    @model.validator
    def _check_model(self, _attribute: object, model: ModelSpec) -> None:
        check_spec(model, "model")
        if not model._backend.needs_events:
            raise ArgumentError(
                f"{model.name}() learns from normal rows alone, so balancing them only loses rows."
            )
        if model.mode == "regression" or "classification" not in model._possible_modes:
            raise ArgumentError(f"The members must be classifiers, unlike {model.name}() for regression.")

    @property
    def _backend(self) -> Engine:
        return Voting(self.model._backend, self.model._all_arguments, bootstrap=self.bootstrap)

    def _draw_seed(self) -> int:
        return self.model._draw_seed() if self.seed is None else int(self.seed)

    def set_args(self, **arguments: Any) -> Self:
        """Arguments that the ensemble does not have go to its model."""
        own = {name: value for name, value in arguments.items() if name in self._arguments or name == "seed"}
        spec = attrs.evolve(self, **own)
        return attrs.evolve(
            spec, model=spec.model.set_args(**{n: v for n, v in arguments.items() if n not in own})
        )

    def _call(self) -> str:
        given = {
            name: value
            for name, value in (self._arguments | {"seed": self.seed}).items()
            if value is not None
        }
        others = "".join(f", {name}={value!r}" for name, value in given.items() if name != "model")
        return f"{self.name}({self.model._call()}{others})"


@saved_as("model.undersample_ensemble")
@attrs.frozen(kw_only=True, repr=False)
class UndersampleEnsemble(_Ensemble):
    name = "undersample_ensemble"
    bootstrap = False

    votes: int | None = attrs.field(
        validator=attrs.evolve(_TIMES, optional=True), metadata=searched(1, 5, whole=True)
    )


@saved_as("model.balanced_bagging")
@attrs.frozen(kw_only=True, repr=False)
class BalancedBagging(_Ensemble):
    name = "balanced_bagging"
    bootstrap = True


@public
def undersample_ensemble(
    model: ModelSpec,
    times: int = 5,
    votes: int | None = None,
    *,
    under_ratio: float = 1,
    seed: int | None = None,
) -> ModelSpec:
    """Fit `model` to `times` different downsamples, and predict the event if `votes` of the fits do.

    Each fit sees every row of the rarest class, and between them the fits see much more of the others than one
    downsample does. Class weights are worked out for each downsample, as they are after a sampler. `augment` and
    `predict(type="votes")` give the event's count in `.votes`.

    The event's probability is the `votes`-th highest of the members', so it reaches 0.5 exactly when enough of
    them vote for it. With more than two classes the most votes win, and the probabilities are vote shares in
    which the members' mean probability counts as one more vote. Neither kind is calibrated.

    Args:
        model: The specification to fit to each sample, such as `ti.decision_tree()`.
        times: The number of samples, and so of fits.
        votes: How many fits must predict the event. By default, more than half.
        under_ratio: How many rows of each other class a sample has for each row of the rarest.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> fit = ti.undersample_ensemble(ti.logistic_reg(), times=3, votes=3).fit("Survival ~ .", ti.datasets.haberman())
    >>> fit.augment(ti.datasets.haberman()).columns[:4]
    ['.pred_class', '.pred_Died', '.pred_Survived', '.votes']
    """
    return UndersampleEnsemble(
        mode="classification", model=model, times=times, votes=votes, under_ratio=under_ratio, seed=seed
    )


@public
def balanced_bagging(
    model: ModelSpec, times: int = 25, *, under_ratio: float = 1, seed: int | None = None
) -> ModelSpec:
    """ "Blagging": fit `model` to `times` downsampled bootstrap samples, and take the majority vote.

    Each sample draws, with replacement, as many rows of the rarest class as it has, and `under_ratio` times as
    many of each other. Votes and probabilities are as in :func:`undersample_ensemble`.

    Args:
        model: The specification to fit to each sample, such as `ti.decision_tree()`.
        times: The number of samples, and so of fits.
        under_ratio: How many rows of each other class a sample has for each row of the rarest.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> spec = ti.balanced_bagging(ti.logistic_reg(), times=5, seed=1)
    >>> fit = spec.fit("Survival ~ .", ti.datasets.haberman())
    >>> fit.predict({"Age": 60, "OpYear": 62, "AxNodes": 30}, "votes").item()
    5
    """
    return BalancedBagging(
        mode="classification", model=model, times=times, under_ratio=under_ratio, seed=seed
    )
