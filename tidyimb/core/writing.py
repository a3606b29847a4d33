"""Atomic writing of files."""

import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tidyimb.core.errors import ArgumentError


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, with the same suffix, which replaces `path` if the block succeeds.

    Otherwise it is removed, after SIGTERM or SIGHUP too, and the old file stays. A link is followed, and an old
    file's permissions are kept.
    """
    with _as_argument_error(path):
        target = Path(os.path.realpath(Path(path).expanduser()))
        if target.exists() and not target.is_file():  # a rename would replace a device or a pipe
            raise ArgumentError(f"Cannot write {str(path)!r}: it is a folder or a device. Name a file.")
        if not target.parent.is_dir():
            raise ArgumentError(f"Cannot write {str(path)!r}: there is no folder {str(target.parent)!r}.")
        temporary = target.with_name(f".tidyimb-{os.urandom(8).hex()}{target.suffix[:16]}")
    with _removed_afterwards(temporary):
        with _as_argument_error(path):
            temporary.touch(exist_ok=False)  # unlike tempfile's, its permissions follow the umask
        with suppress(OSError):  # there may be no old file, and some file systems have no permissions
            temporary.chmod(stat.S_IMODE(target.stat().st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        yield temporary
        with _as_argument_error(path):
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
            temporary.replace(target)


@contextmanager
def _removed_afterwards(path: Path) -> Iterator[None]:
    """By default these signals end Python without running `finally`. A handler of the user's is left alone."""

    def remove() -> None:
        with suppress(OSError):
            path.unlink()

    def remove_and_end(number: int, _frame: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    can_handle = threading.current_thread() is threading.main_thread()
    signals = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")] if can_handle else []
    unhandled = [number for number in signals if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in unhandled:
            signal.signal(number, remove_and_end)
        yield
    finally:
        remove()
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _as_argument_error(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArgumentError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
