"""`tidyimb explore`: the classroom app."""

import errno
import socket
import threading
import webbrowser
from contextlib import suppress
from importlib.util import find_spec

from tidyimb.core.errors import ArgumentError, TidyimbError

_WILDCARD_ADDRESSES = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # each with its loopback address


def explore(*, host: str = "127.0.0.1", port: int = 8000, browser: bool = True) -> None:
    """Explore class imbalance on simulated data, in a web browser.

    Args:
        host: The address to listen on. With 0.0.0.0, anyone on your network can use the app.
        port: The port to listen on. 0 picks a free one.
        browser: Open the app in a browser.
    """
    if not all(map(find_spec, ["htmltools", "starlette", "uvicorn"])):
        raise TidyimbError('The app needs more packages. In a clone of tidyimb, run: pip install ".[app]"')
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        from tidyimb.app.serving import serve, warm_up

        warm_up()
        url = _url(*listener.getsockname()[:2])
        print(f"The app is at {url}. Press Ctrl-C to stop it.", flush=True)
        if listener.getsockname()[0] in _WILDCARD_ADDRESSES:
            print("Others on your network can open it at this computer's name or address.", flush=True)
        if browser:  # opening a text browser blocks until it closes
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        serve(listener)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise ArgumentError(f"--port must be from 0 to 65535, not {port}.")
    if not host:  # the system would take it for every address
        raise ArgumentError("--host is empty. Leave it out to serve this computer only.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            state = "not allowed" if isinstance(error, PermissionError) else "already in use"
            raise TidyimbError(
                f"Port {port} is {state}. Choose another with --port, or pass --port 0 for any free one."
            ) from error
        raise TidyimbError(
            f"Cannot listen on {host!r}. Give --host an address of this computer, or leave it out."
        ) from error


def _url(address: str, port: int) -> str:
    address = _WILDCARD_ADDRESSES.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
