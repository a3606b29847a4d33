"""Running the app on a socket."""

import socket

import uvicorn
from shiny import App

from tidyimb.app.choices import MODELS
from tidyimb.app.page import page
from tidyimb.app.panel import panel
from tidyimb.app.reactions import server
from tidyimb.app.settings import DEFAULTS, read_controls

_LARGEST_MESSAGE = 2**16  # bytes; a browser sends only the controls' values


def warm_up() -> None:
    """Fit each model once, so that no student waits for a library to load."""
    for model in MODELS:
        panel("", *read_controls({**DEFAULTS, "rows": 200, "model": model, "strategy": "smote"}))


def serve(listener: socket.socket) -> None:
    """Serve until interrupted."""
    app = App(page(), server)
    app.sanitize_errors = True
    app.sanitize_error_msg = "These settings could not be drawn. Try others."
    config = uvicorn.Config(
        app, log_level="warning", ws_max_size=_LARGEST_MESSAGE, timeout_graceful_shutdown=2
    )
    uvicorn.Server(config).run([listener])
