"""The web server. It keeps nothing about a visitor: each answer follows from the address alone."""

import asyncio
import socket
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tidyimb.app.choices import MODELS
from tidyimb.app.fitting import Failure
from tidyimb.app.page import page
from tidyimb.app.panel import notice, panel, results
from tidyimb.app.settings import read_controls, read_link
from tidyimb.core.errors import ArgumentError

_HEADERS = [
    ("Cache-Control", "no-cache"),
    # The browser may run only the app's own script, and load nothing from elsewhere.
    ("Content-Security-Policy", "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:"),
]


def warm_up() -> None:
    """Fit each model once, so that no student waits for a library to load."""
    for model in MODELS:
        panel("", *read_controls({"rows": "200", "model": model, "strategy": "smote"}))


def serve(listener: socket.socket) -> None:
    """Serve until interrupted."""
    web_server().run([listener])


def web_server() -> uvicorn.Server:
    app = Starlette(
        routes=[
            Route("/", _page),
            Route("/results", _results),
            _static_file("app.js", "text/javascript"),
            _static_file("style.css", "text/css"),
        ],
        middleware=[Middleware(GZipMiddleware, compresslevel=3)],
    )
    app.state.queue = asyncio.Lock()
    config = uvicorn.Config(
        app, log_level="warning", headers=_HEADERS, ws="none", timeout_graceful_shutdown=2
    )
    return uvicorn.Server(config)


async def _page(request: Request) -> Response:
    return HTMLResponse(page(*read_link(request.query_params)))


async def _results(request: Request) -> Response:
    try:
        settings = read_controls(request.query_params)
    except ArgumentError as error:
        return HTMLResponse(str(notice(Failure(str(error)))), status_code=400)
    # Requests take turns, so a class that opens one link shares one fit. The thread keeps pages loading meanwhile.
    async with request.app.state.queue:
        if await request.is_disconnected():
            return Response(status_code=204)
        return HTMLResponse(str(await run_in_threadpool(results, *settings)))


def _static_file(name: str, media_type: str) -> Route:
    content = (files(__package__) / "static" / name).read_bytes()
    return Route(f"/{name}", lambda _request: Response(content, media_type=media_type))
