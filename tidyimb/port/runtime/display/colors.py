"""R's names for colours, which are those of X11."""

import re
from typing import Any

_FIRST_SHADES = dict(
    each.split(":")
    for each in """
    antiquewhite:ffefdb aquamarine:7fffd4 azure:f0ffff bisque:ffe4c4 blue:0000ff brown:ff4040 burlywood:ffd39b
    cadetblue:98f5ff chartreuse:7fff00 chocolate:ff7f24 coral:ff7256 cornsilk:fff8dc cyan:00ffff
    darkgoldenrod:ffb90f darkolivegreen:caff70 darkorange:ff7f00 darkorchid:bf3eff darkseagreen:c1ffc1
    darkslategray:97ffff deeppink:ff1493 deepskyblue:00bfff dodgerblue:1e90ff firebrick:ff3030 gold:ffd700
    goldenrod:ffc125 green:00ff00 honeydew:f0fff0 hotpink:ff6eb4 indianred:ff6a6a ivory:fffff0 khaki:fff68f
    lavenderblush:fff0f5 lemonchiffon:fffacd lightblue:bfefff lightcyan:e0ffff lightgoldenrod:ffec8b
    lightpink:ffaeb9 lightsalmon:ffa07a lightskyblue:b0e2ff lightsteelblue:cae1ff lightyellow:ffffe0
    magenta:ff00ff maroon:ff34b3 mediumorchid:e066ff mediumpurple:ab82ff mistyrose:ffe4e1 navajowhite:ffdead
    olivedrab:c0ff3e orange:ffa500 orangered:ff4500 orchid:ff83fa palegreen:9aff9a paleturquoise:bbffff
    palevioletred:ff82ab peachpuff:ffdab9 pink:ffb5c5 plum:ffbbff purple:9b30ff red:ff0000 rosybrown:ffc1c1
    royalblue:4876ff salmon:ff8c69 seagreen:54ff9f seashell:fff5ee sienna:ff8247 skyblue:87ceff slateblue:836fff
    slategray:c6e2ff snow:fffafa springgreen:00ff7f steelblue:63b8ff tan:ffa54f thistle:ffe1ff tomato:ff6347
    turquoise:00f5ff violetred:ff3e96 wheat:ffe7ba yellow:ffff00
    """.split()  # noqa: SIM905
)
_BRIGHTNESS = {"1": 1.0, "2": 0.932, "3": 0.804, "4": 0.548}
_NOT_IN_MATPLOTLIB = {
    "lightgoldenrod": "#eedd82",
    "lightslateblue": "#8470ff",
    "navyblue": "#000080",
    "violetred": "#d02090",
    "transparent": "#ffffff00",
}
_PALETTE = ("black", "#df536b", "#61d04f", "#2297e6", "#28e2e5", "#cd0bbc", "#f5c710", "#9e9e9e")


def r_color(color: Any) -> Any:
    """A colour that plotnine knows, from R's name or number for one, or from a list or dict of them.

    >>> r_color(["steelblue4", "grey70", "Dark Red", 2])
    ['#36658c', '#b3b3b3', 'darkred', '#df536b']
    """
    if color is None:
        return _NOT_IN_MATPLOTLIB["transparent"]
    if isinstance(color, int | float):
        return _PALETTE[(int(color) - 1) % len(_PALETTE)]
    if isinstance(color, dict):
        return {key: r_color(each) for key, each in color.items()}
    if not isinstance(color, str):
        return [r_color(each) for each in color]
    name = color.lower().replace(" ", "")
    if grey := re.fullmatch(r"gr[ae]y(\d\d?|100)", name):
        return "#" + f"{(int(grey[1]) * 255 + 50) // 100:02x}" * 3
    if name[:-1] in _FIRST_SHADES and name[-1] in _BRIGHTNESS:
        parts = bytes.fromhex(_FIRST_SHADES[name[:-1]])
        return "#" + bytes(round(each * _BRIGHTNESS[name[-1]]) for each in parts).hex()
    return _NOT_IN_MATPLOTLIB.get(name, name)
