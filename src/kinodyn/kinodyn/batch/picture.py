"""A sweep's durations as a picture: curves over one key, or a map over two coordinates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kinodyn.batch.results import Result
from kinodyn.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MISSING = "#c4262e"
_MOST_CURVES = 10  # that the legend names
_MOST_LABELS = 150


def plot_sweep(results: Sequence[Result], what: str = "duration") -> "Figure":
    """A Matplotlib figure of the results of `plan_batch` over what was swept. `what` names the time on its axis.

    A red cross marks a value without a verified motion. Without a sweep, the results stand side by side.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    if not results:
        raise InputError("there are none to draw", field="results")
    keys = list(dict.fromkeys(key for result in results for key in result.swept))
    values = {key: list(dict.fromkeys(result.swept.get(key, "") for result in results)) for key in keys}
    varied = [key for key in keys if len(values[key]) > 1] or keys[:1]
    is_grid = len(varied) == 2 and len(results) == len(values[varied[0]]) * len(values[varied[1]])
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(8.5, 5.2), layout="constrained")
        axes = figure.subplots()
        if is_grid and all(".position." in key for key in varied):
            _draw_map(axes, results, {key: values[key] for key in varied}, what)
        else:
            _draw_curves(axes, results, max(varied, key=lambda key: len(values[key]), default=""), what)
        planned = [result for result in results if result.status == "planned"]
        best = min(planned, key=lambda result: result.duration or 0.0, default=None)
        title = f"{len(planned)} of {len(results)} planned"
        axes.set_title(
            title + (f"; the quickest takes {best.duration:.3f} s:\n{best.name[:100]}" if best else ""), fontsize=10
        )
    return figure


def _time(result: Result) -> float:
    return result.duration if result.status == "planned" and result.duration is not None else np.nan


def _draw_curves(axes: "Axes", results: Sequence[Result], key: str, what: str) -> None:
    """One for each goal and each combination of the other keys."""
    values = [result.swept.get(key, "") if key else result.name for result in results]
    places: dict[Any, float] = {value: value for value in values if isinstance(value, float)}
    if len(places) < len(set(values)):
        places = {value: index for index, value in enumerate(dict.fromkeys(values))}
        shown = list(places)[:: len(places) // 30 + 1]
        axes.set_xticks([places[value] for value in shown], map(str, shown), rotation=30, ha="right", parse_math=False)
    curves: dict[str, list[tuple[float, float]]] = {}
    for result, value in zip(results, values, strict=True):
        curves.setdefault(_without(result.name, key), []).append((places[value], _time(result)))
    lines = [
        axes.plot(*np.array(sorted(points)).T, "o-" if key else "o", markersize=4)[0] for points in curves.values()
    ]
    names = list(curves) if 1 < len(curves) <= _MOST_CURVES else []
    lines = lines[: len(names)]
    missing = [place for points in curves.values() for place, time in points if np.isnan(time)]
    if missing:
        along = axes.get_xaxis_transform()
        lines += axes.plot(missing, [0.97] * len(missing), "x", color=_MISSING, transform=along)
        names.append("no verified motion")
    if names:
        legend = axes.legend(lines, [" "] * len(names), fontsize=8)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
    axes.set(xlabel=key, ylabel=f"{what} [s]")
    axes.margins(y=0.12)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(True, alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _without(name: str, key: str) -> str:
    """A result's name without the label of one swept key."""
    before, _, after = name.rpartition(f",{key}=")
    return before + "".join(after.partition(",")[1:]) if key else ""


def _draw_map(axes: "Axes", results: Sequence[Result], values: dict[str, list[Any]], what: str) -> None:
    across, up = sorted(values)
    xs, ys = (sorted(values[key], key=lambda value: (isinstance(value, str), value)) for key in (across, up))
    times = np.full((len(ys), len(xs)), np.nan)
    for result in results:
        times[ys.index(result.swept[up]), xs.index(result.swept[across])] = _time(result)
    image = axes.imshow(times, origin="lower", cmap="viridis", aspect="auto")
    axes.figure.colorbar(image, label=f"{what} [s]").formatter.set_useOffset(False)  # type: ignore[attr-defined]
    for (row, column), time in np.ndenumerate(times):
        if np.isnan(time):
            axes.plot(column, row, "x", color=_MISSING)
        elif times.size <= _MOST_LABELS:
            colour = "black" if time > 0.4 * np.nanmin(times) + 0.6 * np.nanmax(times) else "white"
            axes.text(column, row, f"{time:.4g}", ha="center", va="center", fontsize=8, color=colour)
    for axis, key, ticks in ((axes.xaxis, across, xs), (axes.yaxis, up, ys)):
        shown = range(0, len(ticks), len(ticks) // 15 + 1)
        axis.set_ticks(shown, [f"{ticks[i]:.4g}" if isinstance(ticks[i], float) else ticks[i] for i in shown])
        axis.set_label_text(f"{key} [m]")
