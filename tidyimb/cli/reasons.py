"""`tidyimb predict --reasons`: the variables that raise each row's score most."""

from typing import TYPE_CHECKING

from tidyimb.cli.messages import print_status
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list

if TYPE_CHECKING:
    import polars as pl

    from tidyimb.explain.shapley import Explainer
    from tidyimb.models.predictor import Predictor

_LEAST = 1e-12  # of a row's largest contribution: a smaller one is only rounding


def with_reasons(
    scored: "pl.LazyFrame", fit: "Predictor", count: int | None, background: "pl.LazyFrame | None"
) -> "pl.LazyFrame":
    """Put `.reason_1`, `.contribution_1` and so on after the predictions.

    The background is settled before any row is read, so a row's reasons do not depend on its file or its batch.
    """
    if count is None:
        if background is not None:
            raise ArgumentError("--background is for --reasons. Add --reasons 3, or leave it out.")
        return scored

    from tidyimb.data.frames import frame_of, in_batches
    from tidyimb.explain.shapley import Explainer

    if count < 1:
        raise ArgumentError(f"--reasons is the number of reasons for each row, from 1, unlike {count}.")
    # A tailor only rescales the score, and would make a forest's reasons slow and inexact. Where mixes must be
    # predicted, sampling names nearly the same reasons as trying every set, in as little as a sixth of the time.
    explainer = Explainer.of(fit, background, tailor=False, argument="--background", exact_up_to=0)
    count, place = min(count, len(fit.predictors)), _prediction_count(scored, fit)
    print_status(_meaning(explainer, "the training rows" if background is None else "the --background rows"))

    def add(batch: "pl.DataFrame") -> "pl.DataFrame":
        added, columns = _reason_columns(explainer, batch, count), batch.get_columns()
        if clashes := [column.name for column in added if column.name in batch]:
            raise DataError(
                f"The data already have {format_list(clashes)}. Drop or rename the earlier reasons."
            )
        return frame_of([*columns[:place], *added, *columns[place:]], batch.height)

    return in_batches(scored, add)


def _prediction_count(scored: "pl.LazyFrame", fit: "Predictor") -> int:
    """The reasons follow the last column of probabilities, or `.pred`."""
    from tidyimb.data.predictions import PRED, probability_column

    names = scored.collect_schema().names()
    return 1 + max(map(names.index, [*map(probability_column, fit.classes)] or [PRED]))


def _reason_columns(explainer: "Explainer", batch: "pl.DataFrame", count: int) -> list["pl.Series"]:
    import numpy as np
    import polars as pl

    from tidyimb.core.arrays import row_blocks
    from tidyimb.data.levels import codes_of
    from tidyimb.data.predictions import PRED_CLASS

    names, target = explainer.fit.predictors, explainer.target
    players, sizes = np.zeros((batch.height, count), np.int64), np.zeros((batch.height, count))
    for rows in row_blocks(batch.height, len(names) * target.width, cells=1 << 22):
        found, predictions = explainer.contributions(part := batch[rows])
        level = target.values(predictions).argmax(axis=1)  # for a row that a tailor has left undecided
        if target.width > 1:
            level = np.where((codes := codes_of(part[PRED_CLASS], target.levels)) < 0, level, codes)
        found = found[np.arange(part.height), level]
        found = np.where(found > _LEAST * np.abs(found).max(axis=1, keepdims=True), found, np.nan)
        players[rows] = (-found).argsort(axis=1, kind="stable")[:, :count]
        sizes[rows] = np.take_along_axis(found, players[rows], axis=1)
    players[np.isnan(sizes)] = len(names)
    labels = pl.Series([*names, None], dtype=pl.String)
    return [
        column
        for rank in range(count)
        for column in (
            labels.gather(players[:, rank]).alias(f".reason_{rank + 1}"),
            pl.Series(f".contribution_{rank + 1}", sizes[:, rank], nan_to_null=True),
        )
    ]


def _meaning(explainer: "Explainer", reference: str) -> str:
    from tidyimb.explain.additive import AdditiveGame

    target = explainer.target
    level = repr(target.levels[0]) if target.width == 1 and target.levels else "its predicted class"
    scale = target.scale.replace("_", "-")
    score = f"{scale} of {level}" if target.levels else f"predicted {target.outcome.name!r}"
    kind, cost = "exact" if explainer.game.is_exact else "sampled", ""
    if not isinstance(explainer.game, AdditiveGame):
        cost = f" They take {len(explainer.game.mixes.orders):,} predictions for each row, so a large file is slow."
    return (
        f"A row's reasons are the variables that most raise the model's {score} above the mean for {reference} "
        f"({kind} Shapley values, before any tailor).{cost}"
    )
