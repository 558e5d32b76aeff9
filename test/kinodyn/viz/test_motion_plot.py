from dataclasses import replace

import numpy as np
import pytest

from kinodyn import InputError, Report, load_robot, replay
from kinodyn.viz import plot_motion, save_plot
from support.chains import joint, link, urdf
from support.motions import one_joint, stops


def lines(axes, label):
    return [np.asarray(line.get_ydata()) for line in axes.lines if line.get_label() == label]


def test_the_torque_panel_shows_plan_limits_replay_and_fault():
    robot = one_joint(effort=5)
    motion = replace(stops(robot, [0, 1], 0, 1), report=Report(verified=True))
    figure = plot_motion(robot, motion, replay=replay(robot, motion))
    torque = figure.axes[3]
    assert (torque.get_title(), torque.get_ylabel()) == ("Torque", "N·m")
    assert lines(torque, "plan")[0].max() == pytest.approx(10 / 3**0.5)
    assert [limit[0] for limit in lines(torque, "limit")] == [-5, 5]
    assert lines(torque, "replay")[0].max() == 5
    assert len(lines(torque, "beyond the limit")) == 1
    assert any("NOT verified (effort)" in text.get_text() for text in figure.texts)


def test_names_are_not_read_as_formulas(tmp_path):
    robot = load_robot(urdf(link("a"), link("b"), joint(r"$\oops$", "a", "b"), name=r"$\frac$"))
    save_plot(robot, stops(robot, [0, 1], 0, 1), tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="saved as"):
        save_plot(robot, stops(robot, [0, 1], 0, 1), tmp_path / "plot.doc")
