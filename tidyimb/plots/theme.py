"""The look that all plots share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plotnine import ggplot


def with_theme(plot: "ggplot", *parts: Any, **theme: Any) -> "ggplot":
    """The plot with these parts and our theme. They are added at once, since each `+` copies the whole plot."""
    return plot + [*parts, plain_theme(**theme)]  # noqa: RUF005


def plain_theme(**changes: Any) -> Any:
    """The minimal theme, with mathtext off so that a label such as "$0-$10" stays text."""
    import plotnine as p9

    theme: Any = p9.theme_minimal() + p9.theme(**changes)
    theme._rcParams["text.parse_math"] = False  # plotnine has no public way to set one
    return theme
