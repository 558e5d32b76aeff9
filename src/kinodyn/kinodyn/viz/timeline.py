"""A cycle over time: its steps with what holds each move back, the gripper, and the shares of the limits."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from kinodyn.cycles import StepReport
from kinodyn.cycles.steps import Release
from kinodyn.viz.cycle_subject import CycleSubject
from kinodyn.viz.panels import draw
from kinodyn.viz.subject import FAULT, INK, LIMIT, PAYLOAD, SHARES, TARGET, joint_colour
from kinodyn.viz.tip_plot import tip_charts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BINDS = ("#9ecae1", "#a1d99b", "#fdd0a2", "#cbb8e0", "#f4b6c8", "#9fdcd5", "#dbdb8d", "#c7b199")
_STILL, _OTHER = "#d9dde2", "#eef3f9"
_WIDTHS = (13.6, 24.0)  # [inch]
_MARGINS = (1.0, 0.25)  # [inch] on the left and on the right
_LETTER, _LINE = 0.062, 0.13  # [inch] of the labels
_STEPS_HEIGHT, _GRIPPER_HEIGHT, _CHART_HEIGHT = 2.1, 0.75, 1.5  # [inch]


def plot_timeline(subject: CycleSubject) -> "Figure":
    """A label that has no room in its bar is left out."""
    from matplotlib.figure import Figure

    steps, replay = subject.motion.report.steps, subject.replay
    has_events = any(step.kind in ("grip", "release") for step in steps)
    is_process = any(leg.is_process for part in subject.parts if part.task for leg in part.task.waypoints)
    of_the_tip = tip_charts(subject.parts) if is_process else {}
    of_the_tip.pop("Angle from the path", None)
    charts = len(subject.shares) + len(of_the_tip) + (replay is not None)
    heights = [_STEPS_HEIGHT, *[_GRIPPER_HEIGHT] * has_events, *[_CHART_HEIGHT] * charts]
    width, height = float(np.clip(0.17 * len(steps), *_WIDTHS)), sum(heights) + 2.6
    figure = Figure(figsize=(width, height))
    layout = {"left": _MARGINS[0] / width, "right": 1 - _MARGINS[1] / width, "hspace": 0.12}
    layout |= {"top": 1 - 1.05 / height, "bottom": 0.95 / height}
    rows = list(
        figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights, gridspec_kw=layout)[:, 0]
    )
    duration = max(subject.motion.duration, 1e-3)
    scale = (width - sum(_MARGINS)) / duration
    rows[-1].set_xlabel("time [s]", fontsize=9)
    _draw_steps(rows.pop(0), subject, scale)
    if has_events:
        _draw_gripper(rows.pop(0), subject, scale)
    for title, chart in of_the_tip.items():
        axes = rows.pop(0)
        for part in subject.parts:
            chart(axes, part)
        axes.set_ylabel(f"{title} [{axes.get_ylabel()}]", fontsize=8)
    for kind in subject.shares:
        _draw_shares(rows.pop(0), subject, kind)
    if replay is not None:
        for joint, errors in enumerate(replay.errors.T):
            unit = " or ".join(dict.fromkeys(replay.position_units))
            draw(rows[0], replay.times, errors, f"Replay minus plan [{unit}]", joint_colour(joint), linewidth=0.9)
    figure.axes[0].set_xlim(0, duration)
    _label(figure, subject)
    return figure


def _draw_steps(axes: "Axes", subject: CycleSubject, scale: float) -> None:
    """`scale` is in inches a second. A move's colour is that of the kind of limit that holds it back."""
    from matplotlib.patches import Patch

    steps = subject.motion.report.steps
    kinds = dict.fromkeys(_kind(step) for step in steps if step.binds)
    colours = {kind: _BINDS[index % len(_BINDS)] for index, kind in enumerate(kinds)}
    fills = [colours.get(_kind(step), _OTHER) if step.is_under_way else _STILL for step in steps]
    axes.broken_barh(
        [(step.start, step.duration) for step in steps], (0, 1), facecolors=fills, edgecolors="white", linewidths=0.4
    )
    broken = [(step.start, step.duration) for step in subject.motion.steps if step.motion.report.faults]
    axes.broken_barh(broken, (0.01, 0.98), facecolors="none", edgecolors=FAULT, linewidths=1.6)
    for index, step in enumerate(steps):
        lines = [f"{index} {step.kind} {step.what}".rstrip(), f"{step.duration:.3f} s", step.binds]
        room = step.duration * scale
        letters = int(room / _LETTER) - 1
        if letters >= max(len(word) for line in lines for word in line.split()) and letters >= 12:
            _write(axes, step, "\n".join([row for line in lines for row in textwrap.wrap(line, letters)][:12]), 0)
        elif room > 2 * _LINE:
            _write(axes, step, "\n".join(filter(None, map(_short, [f"{lines[0]}, {lines[1]}", step.binds]))), 90)
        elif room > _LINE:
            _write(axes, step, _short(f"{index} {step.binds}" if step.binds else lines[0]), 90)
    entries = [Patch(color=colour, label=f"held back by {kind}") for kind, colour in colours.items()]
    entries += [Patch(color=_STILL, label="standing still")] * (_STILL in fills)
    entries += [Patch(fill=False, edgecolor=FAULT, label="fails")] * bool(broken)
    if entries:
        axes.legend(handles=entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=6, frameon=False, fontsize=8)
    _as_lane(axes, "Steps")


def _kind(step: StepReport) -> str:
    return step.binds.partition(" of ")[0]


def _short(text: str) -> str:
    most = int(1.1 * _STEPS_HEIGHT / _LETTER)
    return text if len(text) <= most else text[: most - 1] + "…"


def _write(axes: "Axes", step: StepReport, text: str, rotation: float) -> None:
    middle = step.start + step.duration / 2
    axes.text(middle, 0.5, text, ha="center", va="center", fontsize=7.5, rotation=rotation, parse_math=False)


def _draw_gripper(axes: "Axes", subject: CycleSubject, scale: float) -> None:
    """A bar from each grip to the end of its release."""
    steps, since = subject.motion.steps, dict[str, float]()
    spans = []
    for step in steps:
        if step.kind == "grip" and isinstance(step.step, Release):
            since[step.step.object] = step.start
        elif isinstance(step.step, Release):
            spans.append((step.step.object, since.pop(step.step.object), step.start + step.duration))
    spans += [(name, start, subject.motion.duration) for name, start in since.items()]
    ends: list[float] = []  # of the latest bar in each lane, since several objects may be held at once
    lanes = []
    for _, start, end in sorted(spans, key=lambda span: span[1]):
        lanes.append(next((lane for lane, last in enumerate(ends) if last <= start), len(ends)))
        ends[lanes[-1] : lanes[-1] + 1] = [end]
    height = 0.6 / len(ends)
    for lane, (name, start, end) in zip(lanes, sorted(spans, key=lambda span: span[1]), strict=True):
        axes.barh((lane + 0.5) * height + 0.05, end - start, 0.9 * height, start, color=PAYLOAD)
        if _LETTER * len(name) < (end - start) * scale and len(ends) <= 3:
            place = (start + end) / 2, (lane + 0.5) * height + 0.05
            axes.text(*place, name, ha="center", va="center", fontsize=7.5, parse_math=False)
    for kind, marker, colour in (("grip", "v", TARGET), ("release", "^", INK)):
        times = [step.start for step in steps if step.kind == kind]
        axes.plot(times, [0.8] * len(times), marker, color=colour, markersize=5, label=kind, clip_on=False)
    _as_lane(axes, "Gripper")


def _as_lane(axes: "Axes", name: str) -> None:
    axes.set(ylim=(0, 1), yticks=())
    axes.set_ylabel(name, fontsize=8)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_shares(axes: "Axes", subject: CycleSubject, kind: str) -> None:
    shares = subject.shares[kind]
    for joint, share in enumerate(shares.T):
        draw(axes, subject.times, share, f"{SHARES[kind]} / limit", joint_colour(joint), linewidth=0.9)
    for side in (-1, 1):
        axes.axhline(side, color=LIMIT, linestyle="--", linewidth=0.9)
    most = 1.12 * max(1, np.abs(np.nan_to_num(shares)).max())
    axes.set(ylim=(-most, most), yticks=(-1, 0, 1) if most < 4 else (0, most))
    axes.yaxis.set_major_formatter("{x:.0%}")


def _label(figure: "Figure", subject: CycleSubject) -> None:
    from matplotlib.lines import Line2D

    report, names = subject.motion.report, subject.robot.joint_names
    moving = sum(step.duration for step in report.steps if step.is_under_way)
    title = f"{subject.title}. The arm moves for {moving:.3f} s"
    title += "." if report.energy is None else f", and its motors do {report.energy:.4g} J of work."
    if subject.replay is not None:
        title += "\n" + textwrap.shorten(subject.replay.summary().splitlines()[0], 150)
    colour = "black" if report.verified else FAULT
    figure.suptitle(title, y=1 - 0.15 / figure.get_figheight(), fontsize=11, color=colour, parse_math=False)
    events = [line for axes in figure.axes for line in axes.lines if line.get_label() in ("grip", "release")]
    lines = [*events, *(Line2D([], [], color=joint_colour(joint)) for joint in range(len(names)))]
    legend = figure.legend(lines, [" "] * len(lines), loc="lower center", ncols=10, frameon=False, fontsize=8)
    for text, name in zip(legend.get_texts(), [*(str(line.get_label()) for line in events), *names], strict=True):
        text.set(text=name, parse_math=False)
