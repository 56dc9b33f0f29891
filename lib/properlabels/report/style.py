"""One colour-blind-safe style for every figure."""

from typing import Any

import seaborn as sns

#: Okabe and Ito's palette, with grey last. Pair colours with ``MARKERS`` so that neither stands alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK, GREY = COLOURS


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
