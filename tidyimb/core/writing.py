"""Writing a file so that nobody ever finds half of it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tidyimb.core.errors import ArgumentError


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, with the same suffix, which replaces `path` if the block succeeds.

    Otherwise it is removed and the old file stays. A link is followed, and an old file's permissions are kept.
    """
    with _explained(path):
        target = Path(os.path.realpath(Path(path).expanduser()))
        if target.exists() and not target.is_file():  # a rename would replace a device or a pipe
            raise ArgumentError(f"Cannot write {str(path)!r}: it is a folder or a device. Name a file.")
        if not target.parent.is_dir():
            raise ArgumentError(f"Cannot write {str(path)!r}: there is no folder {str(target.parent)!r}.")
        temporary = target.with_name(f".tidyimb-{os.urandom(8).hex()}{target.suffix[:16]}")
        temporary.touch(exist_ok=False)  # unlike tempfile's, its permissions follow the umask
    try:
        with suppress(OSError):  # there may be no old file, and some file systems have no permissions
            temporary.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        yield temporary
        with _explained(path):
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArgumentError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
