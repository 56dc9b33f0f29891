"""Draw three-class distributions as points of a triangle."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from properlabels.report import style
from properlabels.theory.soft import kl

_CORNERS = np.array([[0.5, np.sqrt(3) / 2], [0.0, 0.0], [1.0, 0.0]])


def project(probs: ArrayLike) -> NDArray[np.float64]:
    """Plane coordinates, x then y along the first axis. Class 1 is the top corner and class 2 the left."""
    return (np.asarray(probs, float) @ _CORNERS).T


def log_ratios(probs: ArrayLike) -> NDArray[np.float64]:
    """Plane coordinates in which exponential geodesics are straight, oriented like ``project``."""
    logs = np.log(np.asarray(probs, float))
    return project(logs - logs.mean(axis=-1, keepdims=True))


def mixture_path(start: ArrayLike, end: ArrayLike) -> NDArray[np.float64]:
    """The m-geodesic: weighted arithmetic means of the two ends."""
    return np.linspace(np.asarray(start, float), np.asarray(end, float), 200)


def exponential_path(start: ArrayLike, end: ArrayLike) -> NDArray[np.float64]:
    """The e-geodesic: normalised geometric means of two ends inside the simplex."""
    path = np.exp(mixture_path(np.log(np.asarray(start, float)), np.log(np.asarray(end, float))))
    return path / path.sum(axis=1, keepdims=True)


def frame(ax: Axes, names: tuple[str, str, str] = ("class 1", "class 2", "class 3")) -> None:
    """The triangle, with its corners named."""
    ax.fill(*_CORNERS.T, facecolor="none", edgecolor=style.BLACK, linewidth=1)
    for name, corner, rise in zip(names, _CORNERS, (12, -14, -14), strict=True):
        ax.annotate(name, corner, xytext=(0, rise), textcoords="offset points", ha="center", va="center")
    ax.set(aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.1, 0.97))
    ax.set_axis_off()


def contours(ax: Axes, truth: ArrayLike, levels: ArrayLike) -> None:
    """Curves of equal ``KL(truth || q)``."""
    across, up = np.meshgrid(*[np.linspace(1e-3, 1 - 1e-3, 150)] * 2)
    grid = np.stack([up, (1 - up) * (1 - across), (1 - up) * across], axis=-1)
    x, y = project(grid.reshape(-1, 3)).reshape(2, *up.shape)
    ax.contour(x, y, kl(truth, grid), levels=np.sort(levels), colors=style.GREY, linewidths=0.7)


def mark(ax: Axes, point: ArrayLike, name: str, offset: tuple[float, float], colour: str) -> None:
    """A named dot at plane coordinates. ``offset`` moves the name, in points."""
    x, y = np.asarray(point, float)
    ax.plot(x, y, "o", color=colour, markeredgecolor="white", markersize=8, zorder=5)
    ax.annotate(name, (x, y), xytext=offset, textcoords="offset points", ha="center", va="center", size=12)
