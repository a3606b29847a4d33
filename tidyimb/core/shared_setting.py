"""Changing a setting of the whole process from several threads at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


def shared_setting(
    change: Callable[[], AbstractContextManager[object]],
) -> Callable[[], AbstractContextManager[None]]:
    """The first thread to enter makes the change, and the last to leave undoes it.

    If each restored what it had found, blocks that overlap would leave the change in place permanently.
    """
    lock, undo, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def applied() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                undo.enter_context(change())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    undo.close()

    return applied
