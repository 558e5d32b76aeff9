"""A solution's figure: states and costates, controls and the Hamiltonian, the meshes and the error."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import FilePath, write_atomically
from kinodyn.ocp.arguments import labels
from kinodyn.ocp.declarations import Variable
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.results.curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GREY = "#777777"
_MOST_MARKERS = 250
_MOST_IN_LEGEND = 8


class Panel(NamedTuple):
    """One curve over time. The bounds of `variable` are drawn with it."""

    name: str
    curve: Curve
    variable: Variable | None = None


class Chart(NamedTuple):
    """All that the figure shows. `columns` has three headings, and `passes` every mesh that was solved on."""

    title: str
    columns: dict[str, list[Panel]]
    duration: float
    mesh: Mesh
    passes: list[Mesh]
    interval_errors: Array
    tolerance: float | None


def draw(chart: Chart, figure: Figure | None) -> Figure:
    """`chart` on `figure`, or on a new one that needs no display."""
    from matplotlib.figure import Figure

    rows = max(2, *map(len, chart.columns.values()))
    figure = Figure() if figure is None else figure
    figure.set_size_inches(13, 1.6 * rows + 3.2)
    figure.set_layout_engine("constrained")
    cells = figure.add_gridspec(2, 3, height_ratios=[1.6 * rows + 0.4, 2.0])
    for column, (title, curves) in enumerate(chart.columns.items()):
        panels = cells[0, column].subgridspec(len(curves), 1).subplots(sharex=True, squeeze=False)[:, 0]
        for axes, (name, curve, variable) in zip(panels, curves, strict=True):
            _draw_curve(axes, chart, name, curve, variable)
        panels[0].set_title(title, fontsize=11)
        panels[-1].set_xlabel("time")
    painters: tuple[Callable[[Axes, Chart], None], ...] = (_draw_meshes, _draw_degrees, _draw_errors)
    for column, painter in enumerate(painters):
        axes = figure.add_subplot(cells[1, column])
        painter(axes, chart)
        axes.set_xlabel("time")
    for axes in figure.axes:
        axes.grid(alpha=0.25, linewidth=0.5)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(chart.title, fontsize=12, parse_math=False)
    return figure


def save(figure: Figure, path: FilePath) -> None:
    """Write `figure` in the format that the suffix of `path` names."""
    kind, picture = Path(path).suffix.lower()[1:], io.BytesIO()
    if kind not in figure.canvas.get_supported_filetypes():
        raise InputError("the name must end in a picture format, such as .png, .svg or .pdf", file=path)
    figure.savefig(picture, format=kind, dpi=100)
    write_atomically(path, picture.getvalue())


def _draw_curve(axes: Axes, chart: Chart, name: str, curve: Curve, variable: Variable | None) -> None:
    breaks = chart.mesh.breaks * chart.duration
    s = np.linspace(0, 1 - 1e-9, max(4, 1200 // len(chart.mesh)))
    times = (breaks[:-1, None] + np.diff(breaks)[:, None] * s).ravel()
    lines = axes.plot(times, curve(times), linewidth=1.4)
    if len(curve.times) <= _MOST_MARKERS:
        for line, values in zip(lines, curve.values.reshape(len(curve.times), -1).T, strict=True):
            axes.plot(curve.times, values, ".", color=line.get_color(), markersize=4)
    if variable is not None:
        low, high = axes.dataLim.intervaly
        for bound in {*variable.lower, *variable.upper}:
            if low - (high - low) / 2 <= bound <= high + (high - low) / 2:  # a far bound would flatten the curve
                axes.axhline(bound, color=_GREY, linestyle="--", linewidth=0.9)
    if 1 < len(lines) <= _MOST_IN_LEGEND:
        axes.legend(lines, labels("", len(lines)), fontsize=7, ncols=4)
    axes.set_ylabel(name, parse_math=False)


def _draw_meshes(axes: Axes, chart: Chart) -> None:
    meshes = chart.passes
    breaks = [mesh.breaks * chart.duration for mesh in meshes]
    axes.eventplot(breaks, lineoffsets=list(range(1, len(meshes) + 1)), linelengths=0.6, linewidths=0.7)
    axes.set(ylabel="pass", ylim=(0.4, len(meshes) + 0.6))
    axes.locator_params(axis="y", integer=True, min_n_ticks=1)
    axes.set_title("Mesh", fontsize=11)


def _draw_degrees(axes: Axes, chart: Chart) -> None:
    axes.stairs(chart.mesh.degrees, chart.mesh.breaks * chart.duration, fill=True, alpha=0.6)
    axes.locator_params(axis="y", integer=True)
    axes.set_title("Degree of the states", fontsize=11)


def _draw_errors(axes: Axes, chart: Chart) -> None:
    errors = np.clip(chart.interval_errors, 1e-17, 1e6)
    axes.stairs(errors, chart.mesh.breaks * chart.duration, baseline=None, linewidth=1.4)
    if chart.tolerance is not None:
        axes.axhline(chart.tolerance, color=_GREY, linestyle="--", linewidth=0.9, label="tolerance")
        axes.legend(fontsize=8)
    axes.set_yscale("log")
    axes.set_title("Relative error of each interval", fontsize=11)
