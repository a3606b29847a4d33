"""Steps that make and change columns of tokens, which are lists of text."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import kind_of, values_of, with_columns
from tidyimb.data.levels import observed_levels
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.text.stop_words import SNOWBALL_ENGLISH
from tidyimb.selectors import Columns

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

TOKENS = pl.List(pl.String)
_LONGEST_NGRAM = 10
_PATTERNS = {
    # As in Unicode's word boundaries: an apostrophe or a point joins letters, and a comma also joins digits.
    "words": r"(?:\p{L}\p{M}*(?:['\u2019.]\p{L}\p{M}*)*|\p{N}(?:['\u2019.,;]\p{N})*|_)+",
    "characters": r"[^\p{P}\s]\p{M}*",
}


def tokens_of(values: pl.Series, token: str = "words") -> pl.Series:
    """The column itself if it holds tokens, and otherwise its lower-case words or characters."""
    if isinstance(values.dtype, pl.List):
        return values.cast(TOKENS)
    return values.cast(pl.String).str.to_lowercase().str.extract_all(_PATTERNS[token])


def token_table(values: pl.Series) -> pl.DataFrame:
    """Each `token` with its `row`, in order."""
    tokens = tokens_of(values).to_frame("token").with_row_index("row")
    return tokens.filter(pl.col("token").list.len() > 0).explode("token").drop_nulls()


@attrs.frozen(kw_only=True)
class TextStep(Step):
    def select(self, data: TrainingData) -> list[str]:
        names = super().select(data)
        for name in names:
            if (dtype := data.schema[name]) != TOKENS and kind_of(dtype) != "nominal":
                raise DataError(f"This step needs text or tokens, unlike {name!r} ({dtype}). Leave it out.")
        return names


def selected(columns: tuple[Columns, ...]) -> tuple[Columns, ...]:
    if not columns:
        raise ArgumentError("Name the columns that hold free text, since most text in a table is a category.")
    return columns


class FittedTokens(FittedStep):
    """Replaces each of its columns by a list of tokens."""

    columns: list[str]

    def tokens(self, name: str, values: pl.Series) -> pl.Series:
        raise NotImplementedError

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        return with_columns(
            frame, [self.tokens(name, values_of(frame, name)).alias(name) for name in self.columns]
        )


def step_tokenize(
    self: "Recipe",
    *columns: Columns,
    token: Literal["words", "characters"] = "words",
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Split free text into lower-case tokens, without punctuation. Each column becomes a list of text.

    Follow it with :meth:`step_tf` or :meth:`step_tfidf`, since a model needs numbers. The other text steps split
    plain text into words themselves. Words are runs of letters and digits, so Chinese, Japanese and Thai, which have
    no spaces, are better split into characters. Missing text stays missing.

    Args:
        columns: The columns of text.
        token: "words", in which "don't" and "3.14" stay whole, or "characters".
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["Don't pay $3.50!"], "y": [1]})
    >>> ti.recipe("y ~ note").step_tokenize("note").prep(notes).bake(notes)["note"].to_list()
    [["don't", 'pay', '3.50']]
    """
    return self.add_step(Tokenize(columns=selected(columns), token=token, skip=skip, id=id))


@saved_as("step.tokenize")
@attrs.frozen(kw_only=True)
class Tokenize(TextStep):
    accepts = ("nominal",)

    token: str = attrs.field(validator=OneOf(*_PATTERNS))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedTokenize(columns, self.token)


@saved_as("fitted.tokenize")
@attrs.frozen(slots=False)
class FittedTokenize(FittedTokens):
    columns: list[str]
    token: str

    def tokens(self, name: str, values: pl.Series) -> pl.Series:
        return tokens_of(values, self.token)


def step_stopwords(
    self: "Recipe",
    *columns: Columns,
    keep: bool = False,
    custom_stopword_source: Sequence[str] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Remove words that say little, such as "the" and "of". `tidy` lists them as `value`.

    Args:
        columns: The columns of tokens or text.
        keep: Keep only the stop words instead.
        custom_stopword_source: Your own words, in lower case. The default is the Snowball project's 175 English ones,
            which include "no" and "not".
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["The card was stolen"], "y": [1]})
    >>> ti.recipe("y ~ note").step_stopwords("note").prep(notes).bake(notes)["note"].to_list()
    [['card', 'stolen']]
    """
    words = custom_stopword_source
    if words is not None:
        check_type("custom_stopword_source", words, (list, tuple, pl.Series), "a list of words")
        for word in (words := tuple(words)):
            check_type("custom_stopword_source", word, str, "a list of words")
    step = Stopwords(columns=selected(columns), keep=keep, custom_stopword_source=words, skip=skip, id=id)
    return self.add_step(step)


@saved_as("step.stopwords")
@attrs.frozen(kw_only=True)
class Stopwords(TextStep):
    keep: bool = attrs.field(validator=FLAG)
    custom_stopword_source: tuple[str, ...] | None

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        words = SNOWBALL_ENGLISH if self.custom_stopword_source is None else self.custom_stopword_source
        return FittedTokenFilter(columns, {name: list(words) for name in columns}, self.keep)


def step_tokenfilter(
    self: "Recipe",
    *columns: Columns,
    max_times: float = math.inf,
    min_times: float = 0,
    percentage: bool = False,
    max_tokens: int = 100,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Keep only the tokens that were commonest in training, which bounds the columns of :meth:`step_tf`.

    Of equally common tokens, the first in sorted order stay. `tidy` lists those kept as `value`.

    Args:
        columns: The columns of tokens or text.
        max_times: Drop a token that occurs more often than this, in all training rows together. It can be tuned.
        min_times: Drop a token that occurs less often than this. It can be tuned.
        percentage: Read those two as shares of all tokens, from 0 to 1.
        max_tokens: The most tokens to keep of each column. It can be tuned.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["late fee", "late again"], "y": [1, 0]})
    >>> ti.recipe("y ~ note").step_tokenfilter("note", max_tokens=1).prep(notes).bake(notes)["note"].to_list()
    [['late'], ['late']]
    """
    step = Tokenfilter(
        columns=selected(columns),
        max_times=None if max_times == math.inf else max_times,
        min_times=min_times,
        percentage=percentage,
        max_tokens=max_tokens,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.tokenfilter")
@attrs.frozen(kw_only=True)
class Tokenfilter(TextStep):
    max_times: float | None = attrs.field(
        validator=Number(at_least=0, optional=True), metadata=searched(1, 100_000, whole=True)
    )
    min_times: float = attrs.field(validator=Number(at_least=0), metadata=searched(0, 1000, whole=True))
    percentage: bool = attrs.field(validator=FLAG)
    max_tokens: int = attrs.field(
        validator=Number(at_least=0, whole=True), metadata=searched(0, 1000, whole=True)
    )

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        frame = data.repeated().frame
        return FittedTokenFilter(
            columns, {name: self._commonest(values_of(frame, name)) for name in columns}, True
        )

    def _commonest(self, values: pl.Series) -> list[str]:
        tokens = token_table(values)["token"]
        counts, unit = dict(tokens.value_counts().iter_rows()), len(tokens) if self.percentage else 1
        most = math.inf if self.max_times is None else self.max_times
        allowed = [
            token for token in observed_levels(tokens) if self.min_times <= counts[token] / unit <= most
        ]
        return sorted(allowed, key=lambda token: -counts[token])[: int(self.max_tokens)]


@saved_as("fitted.token_filter")
@attrs.frozen(slots=False)
class FittedTokenFilter(FittedTokens):
    columns: list[str]
    words: Mapping[str, list[str]]
    keep: bool

    def tokens(self, name: str, values: pl.Series) -> pl.Series:
        is_listed = pl.element().is_in(pl.Series(self.words[name], dtype=pl.String).implode())
        return tokens_of(values).list.eval(pl.element().filter(is_listed == self.keep))

    def tidy(self) -> dict[str, Any]:
        return long_table(self.words)


def step_ngram(
    self: "Recipe",
    *columns: Columns,
    num_tokens: int = 3,
    min_num_tokens: int = 3,
    delim: str = "_",
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace tokens by their runs, such as pairs of neighbouring words. The shorter runs come first.

    Args:
        columns: The columns of tokens or text.
        num_tokens: The length of the longest runs, up to 10. It can be tuned.
        min_num_tokens: The length of the shortest, if that is less. 1 keeps the tokens themselves too. It can be
            tuned.
        delim: What joins the tokens of a run.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added.

    >>> notes = pl.DataFrame({"note": ["not very good"], "y": [1]})
    >>> ti.recipe("y ~ note").step_ngram("note", num_tokens=2).prep(notes).bake(notes)["note"].to_list()
    [['not_very', 'very_good']]
    """
    check_type("delim", delim, str, "text")
    step = Ngram(
        columns=selected(columns),
        num_tokens=num_tokens,
        min_num_tokens=min_num_tokens,
        delim=delim,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


_LENGTH = Number(at_least=1, at_most=_LONGEST_NGRAM, whole=True)


@saved_as("step.ngram")
@attrs.frozen(kw_only=True)
class Ngram(TextStep):
    num_tokens: int = attrs.field(validator=_LENGTH, metadata=searched(1, 3, whole=True))
    min_num_tokens: int = attrs.field(validator=_LENGTH, metadata=searched(1, 3, whole=True))
    delim: str

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return FittedNgram(
            columns, int(min(self.min_num_tokens, self.num_tokens)), int(self.num_tokens), self.delim
        )


@saved_as("fitted.ngram")
@attrs.frozen(slots=False)
class FittedNgram(FittedTokens):
    columns: list[str]
    shortest: int = attrs.field(validator=_LENGTH)
    longest: int = attrs.field(validator=_LENGTH)
    delim: str

    def tokens(self, name: str, values: pl.Series) -> pl.Series:
        def runs(length: int) -> pl.Expr:
            parts = [pl.element().shift(-offset) for offset in range(length)]
            return pl.col("token").list.eval(pl.concat_str(parts, separator=self.delim).drop_nulls())

        lengths = range(self.shortest, self.longest + 1)
        return tokens_of(values).to_frame("token").select(pl.concat_list(map(runs, lengths))).to_series()
