"""Forest plots: each effect as a point with its interval, beside the printed one."""

from collections.abc import Iterable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from properlabels.errors import InputError
from properlabels.evidence import Effect, by_contrast, overall, words
from properlabels.evidence.effects import ALL
from properlabels.report import style

Series = Mapping[str, Sequence[Effect]]
Printed = Mapping[str, Mapping[str, float]]

HOW_TO_READ = "Lines are 95% intervals over seeds, and the grey band is the margin."

_PRINTED = {"marker": "D", "color": "black", "markerfacecolor": "none", "markersize": 6, "linestyle": ""}
_MARKERS = [marker for marker in style.MARKERS if marker != _PRINTED["marker"]]


def plot(series: Series | Iterable[Effect], *, printed: Printed | None = None, mean: bool = False) -> Figure:
    """A panel for each contrast and a row for each data set, with a colour for each named series of effects.

    ``printed`` adds rows that only the paper has, by contrast and then data set. ``mean`` adds each series'
    mean over its data sets.
    """
    named = series if isinstance(series, Mapping) else {"Ours": list(series)}
    named = {name: _with_means(effects) if mean else effects for name, effects in named.items()}
    every = [effect for effects in named.values() for effect in effects]
    if not every:
        raise InputError("There are no effects to draw. An effect needs records of three seeds or more.")
    panels, printed = by_contrast(every), printed or {}
    datasets = [*(effect.dataset for effect in every), *(name for row in printed.values() for name in row)]
    rows = sorted(dict.fromkeys(datasets), key=lambda name: name == ALL)
    lines = {row: [n for n in named if any(e.dataset == row for e in named[n])] for row in rows}
    tops = np.cumsum([0, *(1 + 0.55 * max(len(lines[row]) - 1, 0) for row in rows)])
    across, down = min(len(panels), 2), (len(panels) + 1) // 2
    size = (5.8 if across == 2 else 5.0, 0.6 + down * (1.0 + 0.27 * tops[-1]))
    fig, axes = plt.subplots(down, across, figsize=size, sharey=True, squeeze=False, layout="constrained")
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    for ax, (contrast, effects) in zip(axes.flat, panels.items(), strict=False):
        for top, row in zip(tops, rows, strict=False):
            for place, name in enumerate(lines[row]):
                for effect in named[name]:
                    if (effect.dataset, effect.contrast) == (row, contrast):
                        _draw(ax, effect, top + 0.5 + 0.55 * place, _look(list(named).index(name)))
            if row in printed.get(contrast, {}):
                ax.plot(printed[contrast][row], top + 0.5, **_PRINTED)
        _frame(ax, effects[0], tops, rows)
    keys = [Line2D([], [], label=name, **_look(i)) for i, name in enumerate(named) if named[name]]
    if printed or any(effect.printed is not None for effect in every):
        keys.append(Line2D([], [], label="The paper's tables", **_PRINTED))  # type: ignore[arg-type]
    if len(keys) > 1:
        fig.legend(handles=keys, loc="outside upper center", ncols=2)
    return fig


def _with_means(effects: Sequence[Effect]) -> list[Effect]:
    return [*effects, *(overall(group) for group in by_contrast(effects).values() if len(group) > 1)]


def _look(index: int) -> dict:
    return {"color": style.COLOURS[index % len(style.COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _draw(ax: Axes, effect: Effect, height: float, look: dict) -> None:
    ax.plot([effect.low, effect.high], [height, height], color=look["color"], linewidth=1.8)
    ax.plot(effect.estimate, height, markersize=5.5, **look)
    if effect.printed is not None:
        ax.plot(effect.printed, height, **_PRINTED)  # type: ignore[arg-type]


def _frame(ax: Axes, effect: Effect, tops: np.ndarray, rows: Sequence[str]) -> None:
    metric = effect.metric
    if metric.unit == "ratio":
        ax.set_xscale("log")
        wide = ax.dataLim.x1 / ax.dataLim.x0 > 12
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3) if wide else (1, 1.5, 2, 3, 5, 7)))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        level, band, joint = 1.0, (1 / metric.margin, metric.margin), "over"
    else:
        ax.locator_params(axis="x", steps=(1, 2, 5, 10))  # at steps of 2.5, the longer labels touch
        level, band, joint = 0.0, (-metric.margin, metric.margin), "minus"
    ax.axvspan(*band, color="#ececec", zorder=0)
    ax.axvline(level, color="#444444", linewidth=1)
    for top in tops[1:-1]:
        ax.axhline(top, color="#dddddd", linewidth=0.6)
    ax.grid(visible=False)
    ax.tick_params(axis="x", bottom=True)
    ax.set_yticks((tops[:-1] + tops[1:]) / 2, [words.dataset_title(row) for row in rows])
    ax.set_ylim(tops[-1], 0)
    side = "right" if metric.higher_is_better else "left"
    ax.set_title(words.capitalised(f"{effect.first} {joint} {effect.second}"), wrap=True)
    ax.set_xlabel(f"{words.capitalised(metric.title)}, {metric.unit}\n(better to the {side})")
