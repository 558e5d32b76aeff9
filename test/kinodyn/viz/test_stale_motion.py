"""A motion keeps its verdict, and can be saved, only while the page asks for what it was planned for."""

import contextlib
import threading
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from kinodyn import Goal, Motion, Planner, load_robot
from kinodyn.model import Mesh, Shape
from kinodyn.spatial import make_pose
from kinodyn.viz.page.brief import outlines, possible_outlines
from kinodyn.viz.page.page import Page
from kinodyn.viz.solids import Solid
from support.browser import fill, needs_chromium, opened, press

pytestmark = pytest.mark.filterwarnings("ignore:.*KINODYN_CC is none")

ROBOT = load_robot("two_link")
PLANNER = Planner(ROBOT)
START = [-1.0, 0.5]
GOAL = Goal(start=START, target={"joints": [-1.8, -0.4]}, duration=1.0, payload={"mass": 0.123456})
FITS = " s, verified"


class Visit:
    """A page and the browser on it. A plan ends only while `may_end` is set."""

    def __init__(self, stack, *, live):
        self.may_end = threading.Event()
        self.may_end.set()
        self.page = Page(ROBOT, self._plan, GOAL, host="127.0.0.1", port=0, live=live)
        stack.callback(self.page.close)
        stack.callback(self.may_end.set)
        self.browser = stack.enter_context(opened(self.page.url))
        self.verdict = self.browser.locator("#verdict")
        self.save = self.browser.get_by_role("button", name="Save", exact=True)

    def _plan(self, goal, /, *, cancel):
        self.may_end.wait()
        return PLANNER.plan(goal, cancel=cancel)

    def show(self, motion):
        self.page.show(motion)
        expect(self.verdict).to_contain_text(FITS)
        expect(self.browser.locator("#torque")).to_contain_text(f"Torque at {motion.duration:.3f} s")

    def expect_stale(self, what):
        expect(self.verdict).to_contain_text(f"Out of date: planned for another {what}.")
        expect(self.verdict).not_to_contain_text("verified")
        expect(self.save).to_be_disabled()

    def saved(self):
        expect(self.verdict).to_contain_text(FITS)
        expect(self.save).to_be_enabled()
        with self.browser.expect_download() as download:
            press(self.browser, "Save")
        return Motion.load(download.value.path())


@pytest.fixture(scope="module")
def motion():
    return PLANNER.plan(GOAL)


def set_payload(browser):
    fill(browser.get_by_label("Payload [kg]"), "0.2")


def set_duration(browser):
    fill(browser.get_by_label("Duration [s]"), "1.5")


def set_objective(browser):
    browser.get_by_label("Objective").first.dispatch_event("click")
    browser.get_by_role("option", name="Fastest").dispatch_event("click")


def set_target(browser):
    fill(browser.locator(".mantine-Slider-root + div input").last, "-0.3")


def set_start(browser):
    press(browser, "Start here")


EDITS = [
    (set_payload, "payload"),
    (set_duration, "duration"),
    (set_objective, "objective"),
    (set_target, "target"),
    (set_start, "start"),
]


# One Playwright runs at a time, so this browser must be closed before the tests after the class.
@pytest.fixture(scope="class")
def visit():
    with contextlib.ExitStack() as stack:
        yield Visit(stack, live=False)


@needs_chromium
class TestTheForm:
    @pytest.mark.parametrize(("edit", "what"), EDITS)
    def test_an_edit_takes_the_verdict_and_save_away(self, visit, motion, edit, what):
        visit.show(motion)
        edit(visit.browser)
        visit.expect_stale(what)

    @pytest.mark.parametrize(("edit", "what"), EDITS)
    def test_so_does_an_edit_during_planning(self, visit, motion, edit, what):
        visit.show(motion)
        visit.may_end.clear()
        press(visit.browser, "Plan")
        expect(visit.browser.locator("#status")).to_contain_text("Planning")
        edit(visit.browser)
        visit.expect_stale(what)
        visit.may_end.set()
        expect(visit.browser.locator("#status")).to_contain_text("Planned in")
        visit.expect_stale(what)

    def test_undoing_the_edit_or_planning_again_gives_them_back(self, visit, motion):
        visit.show(motion)
        set_duration(visit.browser)
        visit.expect_stale("duration")
        fill(visit.browser.get_by_label("Duration [s]"), "1")
        assert visit.saved().duration == 1.0
        set_payload(visit.browser)
        visit.expect_stale("payload")
        press(visit.browser, "Plan")
        assert visit.saved().goal.payload.mass == 0.2

    def test_a_click_that_outruns_the_disabling_saves_nothing(self, visit, motion):
        class Browser:
            def send_file_download(self, name, *_, **__):
                sent.append(name)

        sent = []
        visit.show(motion)
        visit.page._playback._download(Browser())
        set_payload(visit.browser)
        visit.expect_stale("payload")
        visit.page._playback._download(Browser())
        assert sent == ["motion.json"]


@needs_chromium
def test_a_live_arm_must_be_at_the_start_and_meet_no_new_obstacle():
    def ball(height):
        return Solid.of(Shape(ROBOT.root, "sphere", (0.2,), make_pose((0, 1, height))))

    known = {"sphere": 0.2, "position": [0, 1, 0.5]}
    motion = PLANNER.plan(Goal.from_dict(GOAL.to_dict() | {"obstacles": [known]}))
    with contextlib.ExitStack() as stack:
        visit = Visit(stack, live=True)
        visit.page.follow({"joint1": START[0] + 1e-3, "joint2": START[1]})
        visit.page.set_obstacles([ball(0.5)])
        visit.show(motion)
        visit.page.set_obstacles([ball(0.6)])
        visit.expect_stale("scene")
        visit.page.set_obstacles([])
        expect(visit.verdict).to_contain_text(FITS)
        visit.page.follow({"joint1": START[0] + 0.1})
        visit.expect_stale("start")


def test_a_mesh_is_known_by_its_triangles_or_by_the_box_that_stands_for_it():
    pose = make_pose((1, 2, 3), (0.6, 0, 0, 0.8))
    vertices = np.array([(0, 0, 0), (2, 0, 0), (0, 4, 0), (0, 0, 6)], dtype=float)
    triangles = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
    shape = Shape("base", "mesh", (1, 1, 1), pose)
    known = possible_outlines([Solid.of(shape, Mesh(vertices, triangles))])
    loose = Mesh(vertices[triangles.ravel()], np.arange(12).reshape(4, 3))
    box = Shape("base", "box", (2, 4, 6), pose @ make_pose((1, 2, 3)))
    assert outlines([Solid.of(shape, loose), Solid.of(box)]) <= known
    mirrored = Mesh((2, 4, 6) - vertices, triangles)
    assert not outlines([Solid.of(shape, mirrored)]) <= known
    assert not outlines([Solid.of(replace(box, size=(2, 4, 6.001)))]) <= known
