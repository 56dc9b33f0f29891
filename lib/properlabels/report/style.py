"""One colour-blind-safe style for every figure."""

from typing import Any

import seaborn as sns

#: Okabe and Ito's palette, with grey last. Pair colours with ``MARKERS`` so that neither stands alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK, GREY = COLOURS


#: From Paul Tol's muted and dark palettes, for users' methods, so that none takes a built-in method's colour.
MORE_COLOURS = ("#882255", "#332288", "#999933", "#44AA99", "#663333", "#117733", "#AA4499", "#CC6677")
#: For the variants of one method. Plain dashes are kept for a paper's printed values.
LINES = ("-", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))


def variant(base: int, number: int) -> dict[str, Any]:
    """The look of a method's variant. ``base`` alone gives the colour, and ``number`` the line and marker."""
    colours = COLOURS + MORE_COLOURS
    return {
        "color": colours[base if base < len(colours) else len(COLOURS) + base % len(MORE_COLOURS)],
        "marker": MARKERS[(base + number + base // len(colours)) % len(MARKERS)],
        "linestyle": LINES[number % len(LINES)],
    }


def look(index: int) -> dict[str, Any]:
    """The colour and the marker of a series. When the colours repeat, they come with other markers."""
    lap, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "marker": MARKERS[(place + lap) % len(MARKERS)]}


def use() -> None:
    """Apply the style to the figures that follow."""
    sns.set_theme(
        context="notebook",
        style="whitegrid",
        palette=list(COLOURS),
        font="DejaVu Sans",
        font_scale=0.9,
        rc={
            "figure.figsize": (7.0, 4.0),
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.hspace": 0.06,
            "grid.color": "#e6e6e6",
            "image.cmap": "viridis",
            "legend.frameon": False,
        },
    )
