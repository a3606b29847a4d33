"""The `tidyimb` command."""

from importlib.metadata import version

from cyclopts import App

from tidyimb.cli.compare import compare


def main(arguments: list[str] | None = None) -> None:
    app = App(name="tidyimb", help="Tools for imbalanced classification.", version=lambda: version("tidyimb"))
    app.command(compare)
    app(arguments)
