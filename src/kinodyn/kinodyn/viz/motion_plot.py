"""Position, velocity, acceleration and torque against their limits: a row for each joint."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import FilePath
from kinodyn.model import Robot
from kinodyn.motion import Goal, Motion, Report
from kinodyn.simulation import Replay
from kinodyn.viz.subject import FAULT, LIMIT, PLAN, REPLAY, Subject

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TITLES = {"position": "Position", "velocity": "Velocity", "acceleration": "Acceleration", "effort": "Torque"}


def plot_motion(robot: Robot, motion: Motion, *, replay: Replay | None = None, goal: Goal | None = None) -> "Figure":
    """A Matplotlib figure of `motion`, with `replay` drawn over it. Needs no display.

    The motion is verified afresh; the title gives the verdict, and each panel the share of its limit that is used.
    `goal` defaults to the motion's own, and brings its payload and limits.
    """
    from matplotlib.figure import Figure

    subject = Subject(robot, motion, goal, replay)
    limits = subject.limits
    columns = len(_TITLES) + (replay is not None)
    width, height = 3.3 * columns + 0.4, 1.35 * robot.dof + 1.7  # [inch]
    figure = Figure(figsize=(width, height))
    # Fixed margins, since a layout engine takes seconds for this many panels.
    margins = {"left": 1.05 / width, "right": 1 - 0.15 / width, "bottom": 0.8 / height, "top": 1 - 0.9 / height}
    spacing = {"wspace": 0.3, "hspace": 0.16}
    grid = figure.subplots(robot.dof, columns, sharex=True, squeeze=False, gridspec_kw=margins | spacing)
    for joint, (name, row) in enumerate(zip(robot.joint_names, grid, strict=True)):
        for axes, kind in zip(row, _TITLES, strict=False):
            upper = limits.upper[joint] if kind == "position" else getattr(limits, kind)[joint]
            axes.plot(subject.times, subject.curves[kind][:, joint], color=PLAN, linewidth=1.6, label="plan")
            _draw_limits(axes, limits.lower[joint] if kind == "position" else -upper, upper, always=kind != "position")
            _draw_usage(axes, subject.report, kind, name)
            axes.set_ylabel(robot.unit(joint, kind), fontsize=8, labelpad=1)
        if replay is not None:
            _draw_replay(row, replay, joint)
        row[0].annotate(
            name, (0, 0.5), (-56, 0), "axes fraction", "offset points", rotation=90, ha="right", va="center", fontsize=8
        ).set(parse_math=False, fontweight="bold")
    title = subject.title if replay is None else f"{subject.title}\n{replay.summary().splitlines()[0].rstrip('.')}"
    _label(figure, grid, title, motion.duration)
    return figure


def saved_format(path: FilePath) -> str:
    """The format in which a plot is saved to `path`. Raises `InputError` if there is no such format."""
    if (suffix := Path(path).suffix.lower()) not in (".png", ".svg", ".pdf", ".gif"):
        raise InputError("a plot is saved as .png, .svg, .pdf or .gif", file=path)
    return suffix[1:]


def _draw_limits(axes: "Axes", lower: float, upper: float, *, always: bool) -> None:
    """A far position limit is left out of view, since it would flatten the curve."""
    low, high = axes.dataLim.intervaly
    near = np.inf if always else high - low
    shown = [limit for limit in (lower, upper) if np.isfinite(limit) and low - near <= limit <= high + near]
    for limit in shown:
        axes.axhline(limit, color=LIMIT, linestyle="--", linewidth=0.9, label="limit")
    low, high = min([low, *shown]), max([high, *shown])
    margin = 0.1 * max(high - low, 1e-2)
    axes.set_ylim(low - margin, high + 2.4 * margin)  # with room for the share


def _draw_usage(axes: "Axes", report: Report, kind: str, joint: str) -> None:
    usage = report.usage.get(kind, {}).get(joint)
    broken = any(fault.kind == kind and fault.joint == joint for fault in report.faults)
    if usage is not None and broken:
        axes.plot(usage.time, usage.value, "o", color=FAULT, markersize=5, zorder=5, label="beyond the limit")
    if usage is None or broken or kind != "position":
        text = "no limit" if usage is None else f"{usage.share:.2%}" if broken else f"{usage.share:.0%}"
        colour = FAULT if broken else LIMIT
        axes.text(0.99, 0.98, text, transform=axes.transAxes, ha="right", va="top", fontsize=8, color=colour)


def _draw_replay(row: "np.ndarray", replay: Replay, joint: int) -> None:
    for axes, values in ((row[0], replay.positions), (row[1], replay.velocities), (row[3], replay.torque)):
        axes.plot(replay.times, values[:, joint], color=REPLAY, linestyle=(0, (3, 3)), linewidth=1.3, label="replay")
    row[4].plot(replay.times, replay.errors[:, joint], color=REPLAY, linewidth=1.2)
    row[4].set_ylabel(replay.position_units[joint], fontsize=8, labelpad=1)


def _label(figure: "Figure", grid: "np.ndarray", title: str, duration: float) -> None:
    legend: dict[str, Artist] = {}
    for axes in grid.flat:
        axes.grid(alpha=0.25, linewidth=0.5)
        axes.yaxis.set_major_formatter("{x:.5g}")
        axes.tick_params(labelsize=8)
        axes.locator_params(axis="y", nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
        legend |= {label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    for top, bottom, heading in zip(grid[0], grid[-1], [*_TITLES.values(), "Replay minus plan"], strict=False):
        top.set_title(heading, fontsize=11, y=1)
        bottom.set_xlabel("time [s]", fontsize=9)
    grid[0, 0].set_xlim(0, duration)
    figure.suptitle(title, y=1 - 0.1 / figure.get_figheight(), fontsize=11, parse_math=False)
    figure.legend(legend.values(), legend.keys(), loc="lower center", ncols=len(legend), frameon=False)
