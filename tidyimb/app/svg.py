"""Plots as inline SVG. plotnine needs a quarter of a second or more for each, and the page has six."""

from collections.abc import Iterable, Sequence
from html import escape

import attrs
import numpy as np
from numpy.typing import ArrayLike

_LEFT, _TOP, _RIGHT, _BOTTOM = 42, 8, 8, 36


@attrs.frozen
class Axes:
    """A plotting area in pixels, whose two axes have the same limits."""

    width: int
    height: int
    low: float
    high: float
    ticks: Sequence[float]
    x_label: str
    y_label: str

    def pixels(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        return [f"{a:.1f} {b:.1f}" for a, b in self._to_pixels(x, y)]

    def line(self, x: ArrayLike, y: ArrayLike) -> str:
        return "M" + "L".join(self.pixels(x, y))

    def marks(self, x: ArrayLike, y: ArrayLike, shape: str) -> str:
        """One path for all the points, which a browser draws far faster than an element for each."""
        inside = (np.clip(np.asarray(values), self.low, self.high) for values in (x, y))
        return "".join(f"M{point}{shape}" for point in self.pixels(*inside))

    def clipped(self, layer: str) -> str:
        return f'<svg width="{self.width}" height="{self.height}" aria-hidden="true">{layer}</svg>'

    def draw(self, description: str, layers: Iterable[str]) -> str:
        box = f"{-_LEFT} {-_TOP} {_LEFT + self.width + _RIGHT} {_TOP + self.height + _BOTTOM}"
        return (
            f'<svg class="plot" viewBox="{box}" role="img" aria-label="{escape(description)}">{self._labels()}'
            f'<rect class="frame" width="{self.width}" height="{self.height}"/>{"".join(layers)}</svg>'
        )

    def _labels(self) -> str:
        ticks = [
            f'<text x="{x:.1f}" y="{self.height + 15}">{tick:g}</text>'
            f'<text class="end" x="-6" y="{y + 4:.1f}">{tick:g}</text>'
            for tick, (x, y) in zip(self.ticks, self._to_pixels(self.ticks, self.ticks), strict=True)
        ]
        return (
            f'{"".join(ticks)}<text x="{self.width / 2}" y="{self.height + 31}">{escape(self.x_label)}</text>'
            f'<text transform="translate(-30 {self.height / 2}) rotate(-90)">{escape(self.y_label)}</text>'
        )

    def _to_pixels(self, x: ArrayLike, y: ArrayLike) -> Iterable[tuple[float, float]]:
        right, up = ((np.atleast_1d(values) - self.low) / (self.high - self.low) for values in (x, y))
        return zip((right * self.width).tolist(), ((1 - up) * self.height).tolist(), strict=True)


def path(style: str, outline: str) -> str:
    return f'<path class="{style}" d="{outline}"/>' if outline else ""


def circle(radius: float) -> str:
    half = f"a{radius:g} {radius:g} 0 1 0"
    return f"m{-radius:g} 0{half} {2 * radius:g} 0{half} {-2 * radius:g} 0"


def legend_key(*paths: str) -> str:
    """A legend's symbol, from paths around the origin."""
    return f'<svg class="key" viewBox="-7 -7 14 14" aria-hidden="true">{"".join(paths)}</svg>'
