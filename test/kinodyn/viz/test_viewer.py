"""The viewer as a person uses it, in headless Chromium."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from playwright.sync_api import expect

from kinodyn import Goal, InputError, Motion, Payload, load_robot, verify
from kinodyn.viz import Viewer
from support.browser import changes_from, fill, needs_chromium, opened, press, scene, tip_position
from support.motions import stops

pytestmark = pytest.mark.filterwarnings("ignore:.*KINODYN_CC is none")

TWO_LINK = Path(__file__).parents[3] / "urdf/two_link.urdf"
ODD = '<img src=x id="injected"> 关节/1'
BALL = "<u id=injected>ball</u>"
START = [-1.0, 0.5]


@pytest.fixture(scope="module")
def robot():
    quoted = ODD.replace("<", "&lt;").replace('"', "&quot;")
    return load_robot(re.sub('"(joint2|two_link|tip)"', f'"{quoted}"', TWO_LINK.read_text()))


@pytest.fixture(scope="module")
def viewer(robot):
    ball = {"name": BALL, "sphere": 0.2, "position": [-1.5, 0, 0]}
    with Viewer(robot, Goal(start=START, target={"joints": START}, obstacles=[ball]), port=0) as viewer:
        yield viewer


@pytest.fixture(scope="module")
def page(viewer):
    with opened(viewer.url) as page:
        yield page


def field(page, index):
    """The box beside a slider. The scrubber's is not among them until there is a motion."""
    return page.locator(".mantine-Slider-root + div input").nth(index)


def pose(page, robot, q):
    for joint, value in zip((-2, -1), q, strict=True):
        fill(field(page, joint), str(value))
        field(page, joint).blur()
    for value in robot.fk(q)[[0, 2], 3]:
        expect(page.locator("#tip")).to_contain_text(f"{value:.4f}")


@needs_chromium
def test_a_slider_moves_the_arm_and_wireframe_redraws_it(page, robot):
    pose(page, robot, START)
    before = scene(page)
    page.get_by_role("slider").nth(-2).press("End")
    expect(page.locator("#tip")).to_contain_text(f"{-1 - np.cos(0.5):.4f}")
    assert tip_position(page) == pytest.approx([-1 - np.cos(0.5), 0, -np.sin(0.5)], abs=1e-4)
    assert changes_from(page, before)
    pose(page, robot, START)
    page.get_by_label("Wireframe").dispatch_event("click")
    assert changes_from(page, before)
    page.get_by_label("Wireframe").dispatch_event("click")


@needs_chromium
def test_plan_plays_a_motion_that_can_be_scrubbed_and_saved(page, robot, tmp_path):
    pose(page, robot, [-1.8, -0.4])
    press(page, "Plan")
    expect(page.locator("#verdict")).to_contain_text(" s, verified")
    with page.expect_download() as download:
        press(page, "Save")
    download.value.save_as(tmp_path / "motion.json")
    motion = Motion.load(tmp_path / "motion.json")
    assert verify(robot, motion).verified
    assert motion.positions[[0, -1]] == pytest.approx(np.array([START, [-1.8, -0.4]]))
    expect(page.locator("#torque")).to_contain_text(f"Torque at {motion.duration:.3f} s")
    expect(page.locator("#effort-chart polyline")).to_have_count(2)

    fill(field(page, 0), "0.1")
    expect(page.locator("#torque")).to_contain_text("Torque at 0.100 s")
    state = motion.sample(0.1)
    expect(page.locator("#torque")).to_contain_text(f"{robot.inverse_dynamics(*state)[0]:.1f} of 20 N·m")
    expect(page.locator("#tip")).to_contain_text(f"{robot.fk(state.positions)[0, 3]:.4f}")


@needs_chromium
def test_a_collision_and_a_refusal_are_explained_and_names_stay_text(page, robot):
    pose(page, robot, [3.1, 0])
    expect(page.locator("#objections")).to_contain_text(f"deep in {BALL}")
    pose(page, robot, [-1.8, -0.4])
    expect(page.locator("#objections")).to_have_count(0)
    fill(page.get_by_label("Payload [kg]"), "50")
    expect(page.locator("#torque")).to_contain_text(
        f"{robot.with_payload(Payload(50)).gravity_torque([-1.8, -0.4])[0]:.1f}"
    )
    press(page, "Plan")
    expect(page.locator("#status")).to_contain_text(re.compile(r"joint1.* N·m"))
    expect(page.locator("#torque")).to_contain_text(ODD)
    expect(page.locator("#tip")).to_contain_text(ODD)
    expect(page.locator("#injected")).to_have_count(0)


@needs_chromium
def test_a_plan_from_a_new_start_can_be_cancelled(viewer, page, robot, monkeypatch):
    goals, plan = [], viewer._page._request._plan

    def slow_plan(goal, cancel):
        goals.append(goal)
        cancel.wait(120)
        return plan(goal, cancel=cancel)

    monkeypatch.setattr(viewer._page._request, "_plan", slow_plan)
    fill(page.get_by_label("Payload [kg]"), "0")
    pose(page, robot, [-1.5, 0.25])
    press(page, "Start here")
    pose(page, robot, [-1.2, 0.5])
    press(page, "Plan")
    press(page, "Cancel")
    expect(page.locator("#status")).to_contain_text("cancelled", ignore_case=True)
    assert (goals[0].start, goals[0].target.joints) == ((-1.5, 0.25), (-1.2, 0.5))


@needs_chromium
def test_a_motion_from_elsewhere_is_verified_afresh(viewer, page, robot):
    viewer.show(stops(robot, [0, 0.2], [0, 0], [1, 0]))
    expect(page.locator("#verdict")).to_contain_text("NOT verified")


@needs_chromium
def test_dragging_the_handle_solves_for_the_joints(viewer, page, robot):
    pose(page, robot, [-0.6, -1.3])
    (browser,) = viewer._page._server.get_clients().values()
    camera, box, before = browser.camera, page.locator("canvas").first.bounding_box(), np.array(tip_position(page))
    ahead = (camera.look_at - camera.position) / np.linalg.norm(camera.look_at - camera.position)
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])

    def pixel(point):
        ray = (point - camera.position) / ((point - camera.position) @ ahead)
        scale = box["height"] / 2 / np.tan(camera.fov / 2)
        x, y = scale * ray @ right, -scale * ray @ np.cross(right, ahead)
        return box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y

    along = robot.fk([-0.6, -1.3])[:3, 0]
    grip = before + 0.3 * along  # on the handle's red arrow
    scene(page)  # so that the handle has been drawn there
    page.mouse.move(*pixel(grip))
    page.mouse.down()
    page.mouse.move(*pixel(grip - 0.4 * along), steps=2)
    page.mouse.up()
    expect(page.locator("#tip")).not_to_contain_text(f"{before[2]:.4f}")
    scene(page)
    assert tip_position(page) == pytest.approx(before - 0.4 * along, abs=0.03)


def test_a_taken_or_impossible_port_is_refused(viewer, robot):
    assert urlsplit(viewer.url).hostname == viewer._page._server.get_host() == "127.0.0.1"
    for port, cause in ((urlsplit(viewer.url).port, "in use"), (70000, "0 to 65535")):
        with pytest.raises(InputError, match=f"port: .*{cause}"):
            Viewer(robot, port=port)


def test_the_command_serves_until_it_is_ended(tmp_path):
    stops(load_robot("two_link"), [0, 3], START, [-2, 0]).save(tmp_path / "motion.csv")
    command = [sys.executable, "-m", "kinodyn", "view", tmp_path / "motion.csv", "--robot", "two_link", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert b"<html" in build_opener(ProxyHandler({})).open(url).read(2000)
        finally:
            process.terminate()
        rest, said = process.communicate()
    assert (process.returncode, rest) == (0, "") and "Traceback" not in said


def test_without_viser_it_says_what_to_install(robot, monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    for name in [name for name in sys.modules if name.startswith("kinodyn.viz.page")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(InputError, match=re.escape("kinodyn[viewer]")):
        Viewer(robot, port=0)
