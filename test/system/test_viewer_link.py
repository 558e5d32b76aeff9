"""The viewer's node beside the optimiser, in headless Chromium. No controller runs, so a goal to execute would fail."""

import contextlib
import re
import threading

from kinodyn_msgs.msg import Obstacle
from kinodyn_msgs.srv import SetScene
from playwright.sync_api import expect
from sensor_msgs.msg import JointState

from kinodyn import Motion, load_robot
from support.browser import changes_from, needs_chromium, opened, press, scene
from support.cell import PATIENT, running

ROBOT = load_robot("two_link")
PARAMETERS = PATIENT | {"port": 0, "ghost_rate": 0}


@contextlib.contextmanager
def reporting(client, state):
    """Publishes `state` five times a second, also while the test waits for the browser."""
    publisher, done = client.node.create_publisher(JointState, "joint_states", 1), threading.Event()

    def publish():
        while not done.wait(0.2):
            publisher.publish(state)

    (thread := threading.Thread(target=publish)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@needs_chromium
def test_it_shows_the_arm_the_scene_and_others_plans_and_plans_from_the_arm(tmp_path):
    state = JointState(name=["joint2", "stranger", "joint1"], position=[0.4, 9.0, -1.2])
    nodes = ["viewer_link", "trajectory_optimizer"]
    with running(nodes, tmp_path, PARAMETERS, robot="two_link") as cell, reporting(cell.client, state):
        client, log = cell.client, cell.nodes.log("viewer_link")
        client.plan({"target": {"joints": [-1.4, 0.2]}, "duration": 0.5})
        client.wait_until(lambda: "The viewer is at" in log.read_text(), "the viewer")
        with opened(re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]) as page:
            expect(page.locator("#verdict")).to_contain_text("0.500 s, verified")
            expect(page.locator("#torque")).to_contain_text("Torque at 0.500 s")
            before, ball = scene(page), Obstacle(name="ball", sphere=[0.4])
            ball.pose.position.y, ball.pose.position.z = -0.8, -1.2
            client.call(SetScene, "set_scene", obstacles=[ball])
            assert changes_from(page, before)
            client.call(SetScene, "set_scene", clear=True)

            state.position[0] = 0.5
            tip = f"{ROBOT.fk([-1.2, 0.5])[0, 3]:.4f}"
            client.wait_until(lambda: press(page, "Back to the arm") or tip in page.inner_text("#tip"), "the posture")
            # Of the inputs that follow one another closely, viser sends only the last. So each is waited for.
            page.locator(".mantine-Slider-root + div input").last.fill("0.25")
            expect(page.locator("#tip")).to_contain_text(f"{ROBOT.fk([-1.2, 0.25])[0, 3]:.4f}")
            page.get_by_label("Duration [s]").fill("0.4")
            expect(page.locator("#verdict")).to_contain_text("duration")
            press(page, "Plan")
            expect(page.locator("#verdict")).to_contain_text("0.400 s, verified")
            with page.expect_download() as download:
                press(page, "Save")
            ends = Motion.load(download.value.path()).positions[[0, -1]]
            assert ends.round(6).tolist() == [[-1.2, 0.5], [-1.2, 0.25]]

            page.get_by_label("Payload [kg]").fill("50")
            expect(page.locator("#verdict")).to_contain_text("payload")
            press(page, "Plan")
            expect(page.locator("#status")).to_contain_text(re.compile("joint1.* N·m"))
