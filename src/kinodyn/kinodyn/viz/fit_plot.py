"""A log's torques against the model's, before and after identification."""

from typing import TYPE_CHECKING

from kinodyn.viz.panels import add_legend, draw, panels
from kinodyn.viz.subject import FAULT, LIMIT, PLAN, REPLAY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kinodyn.identification import Identification


def plot_identification(result: "Identification") -> "Figure":
    """A Matplotlib figure with a row for each joint: its torque, and what each model misses of it."""
    robot, times, tested = result.robot, result.times, slice(len(result.times) - len(result.held_out), None)
    first, *errors = result.summary().splitlines()[: 3 if len(result.held_out) else 2]
    figure, grid = panels(f"{first}\n{' '.join(errors)}", robot.joint_names, ["Torque", "Log minus model"])
    for joint, (torque, miss) in enumerate(grid):
        measured, unit = result.measured[:, joint], robot.unit(joint, "effort")
        draw(torque, times, measured, unit, LIMIT, "log", linewidth=2.5, alpha=0.5)
        for model, colour, label in ((result.before, REPLAY, "model before"), (result.fitted, PLAN, "fitted")):
            draw(torque, times, model[:, joint], unit, colour, label, linewidth=0.9)
            draw(miss, times, measured - model[:, joint], unit, colour, linewidth=0.9)
        if len(result.held_out):
            label = "fitted without the shaded part"
            draw(miss, times[tested], measured[tested] - result.held_out[:, joint], unit, FAULT, label, linewidth=0.7)
            miss.axvspan(times[tested][0], times[-1], color=LIMIT, alpha=0.1, linewidth=0)
    add_legend(figure)
    return figure
