"""The `tidyimb` command."""

from importlib.metadata import version

from cyclopts import App, Parameter

from tidyimb.cli.compare import compare_command
from tidyimb.cli.explore import explore
from tidyimb.cli.fit import fit_command
from tidyimb.cli.messages import cli_messages
from tidyimb.cli.port import port
from tidyimb.cli.predict import predict_command


def main(arguments: list[str] | None = None) -> None:
    app = App(
        name="tidyimb",
        help="Tools for imbalanced classification.",
        version=lambda: version("tidyimb"),
        default_parameter=Parameter(negative_iterable=()),
    )
    app.command(compare_command, name="compare")
    app.command(fit_command, name="fit")
    app.command(predict_command, name="predict")
    app.command(explore)
    app.command(port)
    with cli_messages():
        app(arguments)
