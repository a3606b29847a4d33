"""Steps that turn tokens into a column of numbers for each."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number, OneOf, check_type
from tidyimb.core.limits import check_size
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import values_of, with_columns
from tidyimb.data.levels import codes_of, observed_levels
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep, check_new_names
from tidyimb.recipes.steps.text.tokens import TextStep, selected, token_table
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

Scheme = Literal["raw count", "binary", "term frequency", "log normalization", "double normalization"]
Norm = Literal["l1", "l2", "none"]

_REMEDY = "Each token is a column, so keep fewer with step_tokenfilter()."


@attrs.frozen(kw_only=True)
class TokenColumns(TextStep):
    prefix: str
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def vocabularies(self, data: TrainingData, columns: list[str]) -> dict[str, list[str]]:
        check_type("prefix", self.prefix, str, "text")
        found = {name: list(observed_levels(token_table(data.values(name))["token"])) for name in columns}
        check_size(data.frame.height, sum(map(len, found.values())), _REMEDY)
        check_new_names(data, (f"{self.prefix}_{name}_{token}" for name in columns for token in found[name]))
        return found


@attrs.frozen(eq=False)
class FittedTokenColumns(FittedStep):
    vocabularies: dict[str, list[str]]
    prefix: str
    keep_original_cols: bool

    def weighted(self, name: str, counts: Floats) -> Floats:
        """From how often each row has each token."""
        raise NotImplementedError

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = []
        for name, vocabulary in self.vocabularies.items():
            values = self.weighted(name, _counts(values_of(frame, name), vocabulary))
            added += [pl.Series(new, column) for new, column in zip(self._names(name), values.T, strict=True)]
        return with_columns(frame, added, without=() if self.keep_original_cols else self.vocabularies)

    def lineage(self) -> Mapping[str, list[str]]:
        return {new: [name] for name in self.vocabularies for new in self._names(name)}

    def tidy(self) -> dict[str, Any]:
        return long_table(self.vocabularies, "token")

    def _names(self, name: str) -> list[str]:
        return [f"{self.prefix}_{name}_{token}" for token in self.vocabularies[name]]


def step_tf(
    self: "Recipe",
    *columns: Columns,
    weight_scheme: Scheme = "raw count",
    weight: float = 0.5,
    prefix: str = "tf",
    keep_original_cols: bool = False,
    role: str | None = PREDICTOR,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Count tokens, in a column `tf_<column>_<token>` for each that training had. `tidy` lists each `token`.

    New tokens are ignored, and missing text counts as having none. Limit the tokens first with
    :meth:`step_tokenfilter`.

    Args:
        columns: The columns of tokens or text.
        weight_scheme: "raw count"; "binary", 1 for any count; "term frequency", the share of the row's counts;
            "log normalization", the log of 1 more than the count; or "double normalization", which runs from
            `weight` for no count to twice that for the row's largest.
        weight: The least value under "double normalization". It can be tuned.
        prefix: The start of the new names.
        keep_original_cols: Keep the tokens too.
        role: The role of the new columns.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["late, late fee", "fee"], "y": [1, 0]})
    >>> ti.recipe("y ~ note").step_tf("note").prep(notes).bake(notes)["tf_note_late"].to_list()
    [2.0, 0.0]
    """
    step = Tf(
        columns=selected(columns),
        weight_scheme=weight_scheme,
        weight=weight,
        prefix=prefix,
        keep_original_cols=keep_original_cols,
        role=role,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.tf")
@attrs.frozen(kw_only=True)
class Tf(TokenColumns):
    weight_scheme: str = attrs.field(validator=OneOf(*get_args(Scheme)))
    weight: float = attrs.field(validator=Number(at_least=0, at_most=1), metadata=searched(0, 1))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        vocabularies = self.vocabularies(data, columns)
        return FittedTf(vocabularies, self.prefix, self.keep_original_cols, self.weight_scheme, self.weight)


@saved_as("fitted.tf")
@attrs.frozen(eq=False)
class FittedTf(FittedTokenColumns):
    weight_scheme: str
    weight: float

    def weighted(self, name: str, counts: Floats) -> Floats:
        match self.weight_scheme:
            case "binary":
                return np.sign(counts)
            case "term frequency":
                return _divided(counts, counts.sum(axis=1))
            case "log normalization":
                return np.log1p(counts)
            case "double normalization":
                return self.weight + self.weight * _divided(counts, counts.max(axis=1, initial=0))
        return counts


def step_tfidf(
    self: "Recipe",
    *columns: Columns,
    smooth_idf: bool = True,
    norm: Norm = "l1",
    sublinear_tf: bool = False,
    prefix: str = "tfidf",
    keep_original_cols: bool = False,
    role: str | None = PREDICTOR,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Like :meth:`step_tf`, but a token weighs more if few training rows have it.

    A row's counts are normalised, and then multiplied by `log(1 + rows / rows with the token)`. That is textrecipes'
    definition, not scikit-learn's. `tidy` gives each `token` and this `weight`.

    Args:
        columns: The columns of tokens or text.
        smooth_idf: Add the 1 inside the log. Without it, a token in every row weighs 0.
        norm: Divide a row's counts by their sum ("l1"), by their length ("l2") or by nothing ("none").
        sublinear_tf: Replace each normalised count, other than 0, by 1 plus its log.
        prefix: The start of the new names.
        keep_original_cols: Keep the tokens too.
        role: The role of the new columns.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["late fee", "fee"], "y": [1, 0]})
    >>> ti.recipe("y ~ note").step_tfidf("note").prep(notes).tidy(1)["weight"].round(2).to_list()
    [0.69, 1.1]
    """
    step = Tfidf(
        columns=selected(columns),
        smooth_idf=smooth_idf,
        norm=norm,
        sublinear_tf=sublinear_tf,
        prefix=prefix,
        keep_original_cols=keep_original_cols,
        role=role,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.tfidf")
@attrs.frozen(kw_only=True)
class Tfidf(TokenColumns):
    smooth_idf: bool = attrs.field(validator=FLAG)
    norm: str = attrs.field(validator=OneOf(*get_args(Norm)))
    sublinear_tf: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        data = data.repeated()
        vocabularies, weights = self.vocabularies(data, columns), {}
        for name, vocabulary in vocabularies.items():
            codes = codes_of(token_table(data.values(name)).unique()["token"], vocabulary)
            weights[name] = np.log(self.smooth_idf + data.frame.height / np.bincount(codes))
        return FittedTfidf(
            vocabularies, self.prefix, self.keep_original_cols, weights, self.norm, self.sublinear_tf
        )


@saved_as("fitted.tfidf")
@attrs.frozen(eq=False)
class FittedTfidf(FittedTokenColumns):
    weights: dict[str, Floats]
    norm: str
    sublinear_tf: bool

    def weighted(self, name: str, counts: Floats) -> Floats:
        if self.norm != "none":
            counts = _divided(
                counts, counts.sum(axis=1) if self.norm == "l1" else np.linalg.norm(counts, axis=1)
            )
        if self.sublinear_tf:
            counts[counts > 0] = 1 + np.log(counts[counts > 0])
        return counts * self.weights[name]

    def tidy(self) -> dict[str, Any]:
        return long_table(self.vocabularies, "token") | {
            "weight": np.concatenate([[], *self.weights.values()])
        }


def _counts(values: pl.Series, vocabulary: list[str]) -> Floats:
    check_size(len(values), len(vocabulary), _REMEDY)
    table = token_table(values)
    rows, codes = table["row"].to_numpy(), codes_of(table["token"], vocabulary)
    counts = np.zeros((len(values), len(vocabulary)), order="F")
    np.add.at(counts, (rows[codes >= 0], codes[codes >= 0]), 1)
    return counts


def _divided(counts: Floats, sizes: Floats) -> Floats:
    """A row without tokens stays 0."""
    return counts / np.maximum(sizes, 1)[:, None]
