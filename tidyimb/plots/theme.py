"""The look that all plots share."""

from typing import Any


def plain_theme() -> Any:
    """In which a label such as "$0-$10" stays text, where matplotlib would read it as mathematics."""
    import plotnine as p9

    theme: Any = p9.theme_minimal()
    theme._rcParams["text.parse_math"] = False  # plotnine has no public way to set one
    return theme
