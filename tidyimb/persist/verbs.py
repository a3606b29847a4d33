"""`save` and `load`."""

import os
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError, error_context, without_warnings
from tidyimb.core.saved import saved_name
from tidyimb.core.writing import write_atomically
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.summaries.columns import MIN_ROWS
from tidyimb.models.predictor import Predictor
from tidyimb.persist import archive
from tidyimb.persist.decoding import Decoder
from tidyimb.persist.encoding import Encoder
from tidyimb.persist.errors import Damaged, Unreadable, Unsavable, reported_as_damage
from tidyimb.persist.migrations import migrate
from tidyimb.persist.refusals import not_a_fit
from tidyimb.workflows.frequencies import frequency_weights_in
from tidyimb.workflows.summarising import are_training_rows, own_scores, training_summary, with_summary


@public
def save(
    fit: object, path: str | os.PathLike[str], *, notes: str | None = None, held_out: "AnyFrame | None" = None
) -> None:
    """Write a fitted workflow, stack, model, recipe, tailor, quantifier or calibrator to one file, for :func:`load`.

    The file holds data and no code, and goes on loading after upgrades of tidyimb and its libraries. It has no
    training rows, unless the model is made of them. An old file is replaced only once the new one is whole.

    A part that predictions need and that is code, such as a Python function, is refused: see :doc:`/saving`.
    Your own steps and engines need :func:`saved_as`.

    Args:
        fit: The result of `fit` or `prep`.
        path: The file to write. Its usual suffix is ".tidyimb".
        notes: Your own text, such as what the model is for. :func:`training_summary` gives it back.
        held_out: Rows that the model has not seen, such as the test set. A summary of their scores is saved, with which
            :func:`drift` compares the scores of new rows. If they have the outcome, it can estimate a prevalence too.

    >>> import pathlib, tempfile
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ti.save(fit, pathlib.Path(folder, "model.tidyimb"))
    ...     ti.load(pathlib.Path(folder, "model.tidyimb")).predictors
    ['Age', 'OpYear', 'AxNodes']
    """
    if not _is_fit(fit):
        raise not_a_fit(fit)
    check_type("path", path, (str, os.PathLike), "the name of a file")
    if notes is not None or held_out is not None:
        fit = _annotated(fit, notes, held_out)
    encoder = Encoder()
    try:  # what `load` would refuse is better refused now, while the fit is still at hand
        with reported_as_damage(), without_warnings(), np.errstate(all="ignore"):
            document = encoder.encode(fit)
            repr(fit)  # this must work too
        members = archive.pack(document, encoder.members)
    except Unsavable as refusal:
        raise ArgumentError(str(refusal)) from None
    except Damaged as error:
        raise ArgumentError(
            f"This fit cannot be saved, because it would not load ({error.cause})."
        ) from error
    except Unreadable as error:
        raise ArgumentError(f"This fit cannot be saved, because its file {error}") from error
    with write_atomically(path) as temporary:
        try:
            archive.write(temporary, members)
        except OSError as error:
            raise ArgumentError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error


@public
def load(path: str | os.PathLike[str]) -> Any:
    """Read a fit that :func:`save` wrote, in this release or an earlier one. No code from the file is run.

    A file that is foreign, damaged, too large or from a newer release raises a :class:`DataError`. So does one that
    holds a class marked with :func:`saved_as`, until you import the module that defines it.

    Args:
        path: The file to read.

    Returns:
        The fit, of the type that was saved.

    >>> import pathlib, tempfile
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ti.save(fit, pathlib.Path(folder, "model.tidyimb"))
    ...     loaded = ti.load(pathlib.Path(folder, "model.tidyimb"))
    >>> loaded.predict({"Age": 45, "OpYear": 62, "AxNodes": 30}).item()
    'Died'
    """
    check_type("path", path, (str, os.PathLike), "the name of a file")
    try:
        contents = archive.read(Path(path).expanduser())
        with reported_as_damage(), without_warnings(), np.errstate(all="ignore"):
            document = migrate(contents.document, contents.version)
            fit = Decoder(contents.members, contents.release).decode(document)
            if not _is_fit(fit):
                raise ValueError("it holds no fit")
            repr(fit)  # this must work too
    except Unreadable as error:
        raise DataError(f"{str(path)!r} {error}") from error.__cause__
    return fit


def _annotated(fit: Any, notes: str | None, held_out: "AnyFrame | None") -> Predictor:
    if not isinstance(fit, Predictor):
        raise ArgumentError("`notes` and `held_out` are for a fitted model, workflow or stack.")
    summary = training_summary(fit)
    if notes is not None:
        check_type("notes", notes, str, "text")
        summary = attrs.evolve(summary, notes=notes)
    if held_out is not None:
        with error_context("held_out"):
            if are_training_rows(fit, frame := as_frame(held_out, "held_out")):
                raise DataError("These are the training rows. Pass rows that the model has not seen.")
            if (scores := own_scores(fit, frame, "held-out rows", frequency_weights_in(fit, frame))) is None:
                raise DataError(f"The model can score too few of these rows. It needs over {2 * MIN_ROWS}.")
        summary = attrs.evolve(summary, scores=scores)
    return with_summary(fit, summary)


def _is_fit(value: object) -> bool:
    return isinstance(value, Predictor) or saved_name(value) in (
        "fitted_recipe",
        "fitted_tailor",
        "fitted_quantifier",
        "calibrator",
    )
