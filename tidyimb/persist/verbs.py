"""`save` and `load`."""

import os
from pathlib import Path
from typing import Any

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.writing import write_atomically
from tidyimb.persist import archive
from tidyimb.persist.consistency import check_fit
from tidyimb.persist.decoding import Decoder
from tidyimb.persist.encoding import Encoder
from tidyimb.persist.faults import Damaged, Unreadable, Unsavable, as_damage
from tidyimb.persist.kinds import FITS, kind_of
from tidyimb.persist.migrations import migrate
from tidyimb.persist.refusals import not_a_fit


@public
def save(fit: object, path: str | os.PathLike[str]) -> None:
    """Write a fitted workflow, model, recipe, tailor or quantifier to one file, for :func:`load`.

    The file holds data and no code, and goes on loading after upgrades of tidyimb and its libraries. It has no
    training rows, unless the model is made of them. An old file is replaced only once the new one is whole.

    A part that predictions need and that is code, such as your own step, is refused: see :doc:`/saving`.

    >>> import pathlib, tempfile
    >>> fit = ti.workflow("Survival ~ .", ti.logistic_reg()).fit(ti.datasets.haberman())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ti.save(fit, pathlib.Path(folder, "model.tidyimb"))
    ...     ti.load(pathlib.Path(folder, "model.tidyimb")).predictors
    ['Age', 'OpYear', 'AxNodes']
    """
    if kind_of(fit) not in FITS:
        raise not_a_fit(fit)
    check_type("path", path, (str, os.PathLike), "the name of a file")
    encoder = Encoder()
    try:  # what `load` would refuse is better refused now, while the fit is still at hand
        with as_damage():
            document = encoder.encode(fit)
            check_fit(fit)
        members = archive.pack(document, encoder.members)
    except Unsavable as refusal:
        raise ArgumentError(str(refusal)) from None
    except Damaged as fault:
        raise ArgumentError(
            f"This fit cannot be saved, because it would not load ({fault.cause})."
        ) from fault
    except Unreadable as fault:
        raise ArgumentError(f"This fit cannot be saved, because its file {fault}") from fault
    with write_atomically(path) as temporary:
        try:
            archive.write(temporary, members)
        except OSError as error:
            raise ArgumentError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error


@public
def load(path: str | os.PathLike[str]) -> Any:
    """Read a fit that :func:`save` wrote, in this release or an earlier one. No code from the file is run.

    A file that is foreign, damaged, too large or from a newer release raises a :class:`DataError`.
    """
    check_type("path", path, (str, os.PathLike), "the name of a file")
    try:
        contents = archive.read(Path(path).expanduser())
        with as_damage():
            document = migrate(contents.document, contents.version)
            fit = Decoder(contents.members, contents.release).decode(document)
            if kind_of(fit) not in FITS:
                raise ValueError("it holds no fit")
            check_fit(fit)
    except Unreadable as fault:
        raise DataError(f"{str(path)!r} {fault}") from fault.__cause__
    return fit
