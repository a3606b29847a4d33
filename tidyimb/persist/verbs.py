"""`save` and `load`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError, without_warnings
from tidyimb.core.saved import saved_name
from tidyimb.core.writing import write_atomically
from tidyimb.models.predictor import Predictor
from tidyimb.persist import archive
from tidyimb.persist.decoding import Decoder
from tidyimb.persist.encoding import Encoder
from tidyimb.persist.errors import Damaged, Unreadable, Unsavable, reported_as_damage
from tidyimb.persist.migrations import migrate
from tidyimb.persist.refusals import not_a_fit


@public
def save(fit: object, path: str | os.PathLike[str]) -> None:
    """Write a fitted workflow, stack, model, recipe, tailor or quantifier to one file, for :func:`load`.

    The file holds data and no code, and goes on loading after upgrades of tidyimb and its libraries. It has no
    training rows, unless the model is made of them. An old file is replaced only once the new one is whole.

    A part that predictions need and that is code, such as a Polars expression, is refused: see :doc:`/saving`.
    Your own steps and engines need :func:`saved_as`.

    Args:
        fit: The result of `fit` or `prep`.
        path: The file to write. Its usual suffix is ".tidyimb".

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


def _is_fit(value: object) -> bool:
    return isinstance(value, Predictor) or saved_name(value) in (
        "fitted_recipe",
        "fitted_tailor",
        "fitted_quantifier",
    )
