"""The `tidyimb` command."""

from importlib.metadata import version

from cyclopts import App, Parameter

from tidyimb.cli.compare import compare
from tidyimb.cli.explore import explore
from tidyimb.cli.messages import plain_messages
from tidyimb.cli.port import port
from tidyimb.cli.predict import predict


def main(arguments: list[str] | None = None) -> None:
    app = App(
        name="tidyimb",
        help="Tools for imbalanced classification.",
        version=lambda: version("tidyimb"),
        default_parameter=Parameter(negative_iterable=()),
    )
    for command in (compare, predict, explore, port):
        app.command(command)
    with plain_messages():
        app(arguments)
