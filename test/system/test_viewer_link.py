"""The viewer's node beside the optimiser and the simulator, in headless Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sensor_msgs.msg import JointState

from kinodyn import load_robot
from support.browser import needs_chromium, opened, press
from support.cell import PATIENT, running

ROBOT = load_robot("two_link")
NODES = ["viewer_link", "trajectory_optimizer", "torque_replay_simulator"]


def shows_tip_at(page, q):
    for value in ROBOT.fk(q)[[0, 2], 3]:
        expect(page.locator("#tip")).to_contain_text(f"{value:.4f}"[:-2])


@needs_chromium
def test_it_follows_the_nodes_and_plans_from_the_arm_without_moving_it(tmp_path):
    with running(NODES, tmp_path, PATIENT | {"port": 0}, robot="two_link") as cell:
        client, log = cell.client, cell.nodes.log("viewer_link")
        there = [-1.2, 0.4]
        moved = client.plan({"target": {"joints": there}, "duration": 1.5}, execute=True)
        client.wait_until(lambda: "The viewer is at" in log.read_text(), "the viewer")
        with opened(re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]) as page:
            expect(page.locator("#verdict")).to_contain_text(f"{moved.report.duration:.3f} s, verified")
            expect(page.locator("#torque")).to_contain_text("Torque at 1.500 s")
            page.locator(".mantine-Slider-root + div input").last.fill("-0.3")
            shows_tip_at(page, [-1.2, -0.3])
            page.get_by_label("Duration [s]").fill("1")
            press(page, "Plan")
            expect(page.locator("#status")).to_contain_text("Planned in")
            expect(page.locator("#verdict")).to_contain_text("1.000 s, verified")
            expect(page.locator("#torque")).to_contain_text("Torque at 1.000 s")
            press(page, "Back to the arm")
            shows_tip_at(page, there)

            page.get_by_label("Payload [kg]").fill("50")
            press(page, "Plan")
            expect(page.locator("#status")).to_contain_text(re.compile("joint1.* N·m"))
        states = client.listen(JointState, "joint_states")
        client.wait_until(lambda: states, "joint_states")
        assert np.array(states[-1].position) == pytest.approx(there, abs=1e-3)
