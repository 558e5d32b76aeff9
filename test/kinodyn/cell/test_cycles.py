"""`Cycle`, `Planner.plan_cycle`, and `verify` on what they make."""

import copy
import functools
import json
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kinodyn import Cycle, Goal, InputError, Payload, PlannedCycle, Planner, PlanningError, Refusal, load_robot, verify
from kinodyn.cycles.planned import load_planned
from kinodyn.exporting import export
from support.cell_oracle import DOWN, Oracle, placement
from support.chains import joint, link, urdf
from support.motions import kinds
from support.planning import FR3_START, planner_of
from support.scenes import collision

STROKE = {"distance": 0.08, "touching": ["table", "part*"]}
TURNED = (Rotation.from_quat(DOWN) * Rotation.from_euler("z", 0.5)).as_quat().tolist()
CELL = {
    "start": "home",
    "base": {"position": [1, 2, 0.05], "orientation": [0, 0, 0.6, 0.8]},
    "tcp": {"position": [0, 0, 0.1], "mass": 0.8, "shape": {"box": [0.03, 0.03, 0.1], "position": [0, 0, 0.05]}},
    "limits": {"acceleration": 8},
    "obstacles": [{"name": "table", "box": [2, 2, 0.1], "position": [1, 2, -0.05]}],
    "clearance": 0.02,
    "tool": {"retreat": STROKE, "approach": STROKE},
    "payload": {"grip": {"shear": 6}},
    "objects": {
        "part 1": {"mass": 3, "shape": {"box": [0.12, 0.1, 0.1]}, "position": [1.4, 2.35, 0.05]},
        "part 2": {"mass": 1, "shape": {"cylinder": {"radius": 0.04, "length": 0.06}}, "position": [1.2, 2.55, 0.03]},
    },
    "steps": [
        {"move": {"target": {"pose": {"position": [1.42, 2.35, 0.1], "orientation": DOWN, "symmetry": 2}}}},
        {"grip": {"object": "part 1", "time": 0.2}},
        {"move": {"target": {"pose": {"position": [0.7, 2.4, 0.1], "orientation": TURNED}}}},
        {"release": {"object": "part 1", "time": 0.1}},
        {"move": {"target": {"pose": {"position": [1.2, 2.55, 0.06], "orientation": DOWN, "free": "rz"}}}},
        {"grip": "part 2"},
        {"wait": 0.5},
        {"move": {"target": {"pose": {"position": [0.7, 2.4, 0.16], "orientation": DOWN, "free": "rz"}}}},
        {"release": "part 2"},
        {"move": {"target": "home", "tool": {"approach": None}}},
    ],
}


@functools.cache
def planned():
    return planner_of("ur5e").plan_cycle(Cycle.from_dict(CELL))


def changed(index, **step):
    keys = copy.deepcopy(CELL)
    keys["steps"][index] = step
    return keys


def test_objects_are_carried_and_then_stand_where_they_were_put():
    robot, cycle = planner_of("ur5e").robot, planned()
    assert cycle.report.verified and len(cycle.motions) == 5
    assert cycle.duration == pytest.approx(sum(motion.duration for motion in cycle.motions) + 0.8)
    for before, after in zip(cycle.motions, cycle.motions[1:], strict=False):
        assert np.array_equal(before.positions[-1], after.positions[0])
    cell = {key: CELL[key] for key in ("base", "tcp", "obstacles")}

    part = CELL["objects"]["part 1"]
    held = placement(CELL["steps"][0]["move"]["target"]["pose"]).actInv(placement(part))
    gripping = Oracle(robot, cell, cycle.motions[0], 1).poses[-1]
    in_tcp = np.linalg.inv(gripping) @ placement(part).homogeneous
    assert_allclose(np.abs(in_tcp[:3, 3]), np.abs(held.translation), atol=1e-5)
    shape = {"box": [0.12, 0.1, 0.1], "position": in_tcp[:3, 3]}
    load = {"mass": 3, "com": in_tcp[:3, 3], "inertia": np.array([0.02, 0.0244, 0.0244]) / 4, "shape": shape}
    carrying = Oracle(robot, cell | {"payload": load}, cycle.motions[1])
    assert_allclose(cycle.motions[1].effort[[0, -1]], carrying.torques[[0, -1]], atol=1e-4)
    assert carrying.distances("payload", "table").min() > -6e-5
    assert 5.8 < np.linalg.norm(carrying.grip[:, :2], axis=1).max() < 6.001

    put = carrying.poses[-1] @ in_tcp
    (standing,) = (each for each in cycle.motions[3].goal.obstacles if each.name == "part 1")
    assert_allclose(standing.pose, put, atol=1e-9)
    assert cycle.motions[2].goal.payload is None and cycle.motions[3].goal.payload.mass == 1
    assert_allclose(cycle.steps[-1].after.poses["part 2"][:3, 3], [0.7, 2.4, 0.13], atol=1e-5)


def test_the_report_adds_up_time_heat_and_work():
    robot, cycle = planner_of("ur5e").robot, planned()
    squares, work = np.zeros(6), 0.0
    for step in cycle.steps:
        times = np.linspace(0, step.motion.duration, 2001)
        q, v, a = step.motion.sample(times)
        torques = step.motion.goal.resolve(robot).robot.inverse_dynamics(q, v, a)
        squares += np.trapezoid(torques**2, times, axis=0) * step.duration / step.motion.duration
        work += np.trapezoid(np.maximum(torques * v, 0).sum(axis=1), times)
        assert_allclose(cycle.sample(step.start + step.duration / 2).positions, q[1000], atol=1e-9)
    report = cycle.report
    assert_allclose(list(report.rms_effort.values()), np.sqrt(squares / cycle.duration), rtol=2e-3)
    assert (
        report.energy
        == pytest.approx(work, rel=2e-3)
        == pytest.approx(sum(step.energy for step in report.steps), rel=2e-3)
    )
    assert [step.kind for step in report.steps] == [next(iter(step)) for step in CELL["steps"]]
    assert (
        report.steps[2].binds.startswith(("grip_shear", "velocity of wrist_3"))
        and report.steps[2].what == "with part 1"
    )
    assert f"Cycle time: {cycle.duration:.3f} s" in report.summary()


def test_a_saved_cycle_opens_whole_and_is_verified_afresh(tmp_path):
    robot, cycle = planner_of("ur5e").robot, planned()
    cycle.save(tmp_path / "cycle.json")
    again = PlannedCycle.load(tmp_path / "cycle.json")
    assert again.to_dict() == cycle.to_dict() == pickle.loads(pickle.dumps(cycle)).to_dict()
    assert [motion.goal for motion in again.motions] == [motion.goal for motion in cycle.motions]
    assert verify(robot, tmp_path / "cycle.json").verified and verify(robot, again.motions[1]).verified
    cycle.cycle.save(tmp_path / "cycle.yaml")
    assert Cycle.load(tmp_path / "cycle.yaml") == cycle.cycle
    with pytest.raises(InputError, match="this is a cycle, not a goal"):
        Goal.load(tmp_path / "cycle.yaml")
    with pytest.raises(InputError, match="this is a planned cycle, not a cycle"):
        Cycle.load(tmp_path / "cycle.json")


def test_the_version_1_sample_opens_and_verifies():
    cycle = PlannedCycle.load(Path(__file__).with_name("planned_cycle_v1.json"))
    assert [step.kind for step in cycle.steps] == ["move", "grip", "move", "release", "wait"]
    assert cycle.motions[1].goal.payload.mass == 2
    assert verify(turntable(), cycle).verified


def edited(change):
    document = copy.deepcopy(planned().to_dict())
    change(document)
    return verify(planner_of("ur5e").robot, PlannedCycle.from_dict(document))


def test_verify_catches_a_cycle_that_is_broken_on_purpose():
    robot = planner_of("ur5e").robot
    report = verify(robot, planned(), {"payload": {"grip": {"shear": 5}}})
    assert kinds(report) == {"grip_shear"} and report.faults[0].message.startswith("steps[2].move: ")
    assert planned().steps[2].start < report.faults[0].time < planned().steps[3].start
    assert "effort" in kinds(edited(lambda it: it["cycle"]["objects"]["part 2"].update(mass=40)))
    assert "grip_reach" in kinds(edited(lambda it: it["cycle"]["objects"]["part 2"].update(position=[1.2, 2.7, 0.03])))
    assert "collision" in kinds(
        edited(lambda it: it["cycle"]["objects"]["part 1"]["shape"].update(box=[0.12, 0.1, 0.6]))
    )
    assert "start" in kinds(edited(lambda it: it["steps"][4].update(motion=it["steps"][7]["motion"])))
    assert kinds(edited(lambda it: it["steps"][6].update(motion=it["steps"][7]["motion"]))) == {"standing_still"}
    # A stored pose counts for nothing: the object is where the motion has put it.
    assert edited(lambda it: it["steps"][3].update(flange=np.eye(4).tolist())).verified
    assert kinds(verify(robot, planned(), Cycle(start="home", steps=[{"wait": 1}]))) == {"steps"}


def test_verify_lists_what_another_cycle_leaves_out():
    lines = verify(planner_of("ur5e").robot, planned(), {"clearance": None, "limits": None}).not_checked
    assert [line.partition(":")[0] for line in lines if "not in the one that was given" in line] == [
        "clearance",
        "limits.acceleration",
    ]


def test_a_planned_cycle_is_known_whatever_the_order_of_its_keys(tmp_path):
    (tmp_path / "cycle.json").write_text(json.dumps(dict(reversed(planned().to_dict().items()))))
    assert load_planned(tmp_path / "cycle.json").duration == planned().duration


def test_a_held_object_never_takes_the_place_of_the_robots_own_payload():
    robot = planner_of("ur5e").robot.with_payload(Payload(2.5))
    with pytest.raises(InputError, match=r"^payload: ur5e carries 2.5 kg of its own"):
        Planner(robot).plan_cycle(Cycle(**CELL))
    with pytest.raises(InputError, match=r"^payload: ur5e carries 2.5 kg of its own"):
        verify(robot, planned())


def test_a_cycle_without_a_move_says_so_and_exports_quoted_fingers_as_numbers():
    planner = planner_of("fr3")
    cycle = planner.plan_cycle(Cycle(start="home", other_joints={"fr3_finger_joint1": "0.04"}, steps=[{"wait": 0.01}]))
    assert any("the cycle has no move" in line for line in cycle.report.not_checked)
    assert export(planner.robot, cycle, rate=100).other_joints["fr3_finger_joint1"].tolist() == [0.04, 0.04]


def test_an_empty_key_is_like_none_at_all():
    own = {"target": "home", "obstacles": CELL["obstacles"], "allowed_collisions": [["table", "tool0"]]}
    cycle = Cycle(start="home", obstacles=None, allowed_collisions=None, steps=[{"move": own}])
    assert [each.name for each in cycle.keys_of(cycle.steps[0])["obstacles"]] == ["table"]


def turntable(**limit):
    """A pan joint that can go round once and a half, and a lift."""
    parts = [link("base", None), link("turret", 2), link("hand", extra=collision('sphere radius="0.02"'))]
    parts.append(joint("pan", "base", "turret", lower=-4.7, upper=4.7, acceleration=10))
    parts.append(
        joint("lift", "turret", "hand", "prismatic", xyz=(0.5, 0, 0), lower=0, upper=1, acceleration=10, **limit)
    )
    return load_robot(urdf(*parts))


def at(angle, height=0.2):
    return {"move": {"target": {"pose": {"position": [0.5 * np.cos(angle), 0.5 * np.sin(angle), height]}}}}


def test_a_quick_pick_does_not_force_a_slow_place():
    planner = planner_of(turntable())
    steps = [at(4.2), *[at(5.2), at(4.2)] * 2]
    cycle = planner.plan_cycle(Cycle(start=[1.5, 0.2], steps=steps))
    assert cycle.motions[0].positions[-1, 0] == pytest.approx(4.2 - 2 * np.pi)
    start, greedy = [1.5, 0.2], []
    for step in steps:
        greedy.append(planner.plan(Goal(start=start, **step["move"])))
        start = greedy[-1].positions[-1]
    assert greedy[0].duration < cycle.motions[0].duration and cycle.duration < 0.85 * sum(
        each.duration for each in greedy
    )


def test_a_pick_is_chosen_from_which_a_straight_place_is_possible():
    planner = planner_of("ur5e")
    pose = {"position": [0.5, -0.2, 0.3], "orientation": DOWN, "symmetry": 2}
    keys = {"start": [0, -1.57, 1.57, -1.57, -1.57, -0.5], "limits": {"position": {"wrist_3_joint": [-4.5, 1.6]}}}
    spun = (Rotation.from_quat(DOWN) * Rotation.from_euler("z", np.pi + 1)).as_quat()
    last = {"pose": {"position": [0.5, 0.2, 0.3], "orientation": spun}, "line": True}
    quick = planner.plan(Goal(**keys, target={"pose": pose}))
    with pytest.raises(PlanningError, match="cannot follow the line"):
        planner.plan(Goal(**keys | {"start": quick.positions[-1]}, target=last))
    steps = [{"move": {"target": {"pose": pose}}}, {"move": {"target": last}}]
    assert planner.plan_cycle(Cycle(**keys, steps=steps)).motions[0].duration > quick.duration


def test_a_move_that_fails_sends_the_one_before_to_another_posture():
    # The estimates know no obstacle on the way, and a post bars one way round for good.
    post = {"name": "post", "box": [0.3, 0.05, 3], "position": [0.5 * np.cos(2.5), 0.5 * np.sin(2.5), 0.5]}
    steps = [
        {"move": {"target": {"any_of": [{"joints": [3.2, 0.2]}, {"joints": [1.5, 0.2]}]}}},
        {"move": {"target": {"joints": [0, 0.2]}}},
    ]
    steps[1]["move"]["obstacles"] = [post]
    cycle = planner_of(turntable()).plan_cycle(Cycle(start=[4.5, 0.2], steps=steps, limits={"velocity": 1}))
    assert cycle.motions[0].report.chosen == 1


def test_rms_torque_is_judged_over_the_whole_cycle(tmp_path):
    (tmp_path / "limits.yaml").write_text(yaml.safe_dump({"joint_limits": {"pan": {"max_rms_effort": 1.2}}}))
    robot = load_robot(turntable().urdf, limits=tmp_path / "limits.yaml")
    planner, moves = planner_of(robot), [at(1), at(0), at(2.5)]
    rested = planner.plan_cycle(Cycle(start=[0, 0.2], steps=[*moves, {"wait": 10}]))
    assert "rms_effort" in kinds(verify(robot, rested.motions[0]))
    busy = planner.plan_cycle(Cycle(start=[0, 0.2], steps=[*moves, {"wait": 0.5}]))
    times = np.linspace(0, busy.duration, 5001)
    assert 0.95 < np.sqrt(np.mean(robot.inverse_dynamics(*busy.sample(times))[:, 0] ** 2)) / 1.2 < 1.001
    assert busy.motions[0].duration > 1.05 * rested.motions[0].duration and verify(robot, busy).verified
    assert kinds(verify(robot, rested, Cycle(start=[0, 0.2], steps=[*moves, {"wait": 0.5}]))) == {"rms_effort"}
    (tmp_path / "limits.yaml").write_text(yaml.safe_dump({"joint_limits": {"lift": {"max_rms_effort": 5}}}))
    with pytest.raises(PlanningError, match="over the whole cycle the RMS effort of lift"):
        planner_of(load_robot(robot.urdf, limits=tmp_path / "limits.yaml")).plan_cycle(
            Cycle(start=[0, 0.2], steps=moves)
        )


def test_fingers_close_on_a_part_and_open_again():
    planner = planner_of("fr3")
    part = {"mass": 0.5, "shape": {"box": [0.04, 0.04, 0.08]}, "position": [0.5, 0, 0.2]}
    over = {"move": {"target": {"pose": {"position": [0.5, 0, 0.22], "orientation": DOWN}}, "tool": {"approach": 0.08}}}
    there = {"move": {"target": {"pose": {"position": [0.4, 0.3, 0.22], "orientation": DOWN}}}}
    steps = [over, {"grip": {"object": "cube", "other_joints": {"fr3_finger_joint1": 0.019}}}, there]
    steps += [{"release": {"object": "cube", "other_joints": {"fr3_finger_joint1": 0.04}}}]
    steps += [{"move": {"target": {"joints": FR3_START}, "tool": {"retreat": 0.08}}}]
    keys = {
        "start": FR3_START,
        "other_joints": {"fr3_finger_joint1": 0.04},
        "objects": {"cube": part},
        "clearance": 0.01,
    }
    heard = set()
    cycle = planner.plan_cycle(Cycle(**keys, steps=steps), progress=lambda progress: heard.add(progress.step))
    assert heard == {None, 0, 2, 4}
    assert [motion.goal.other_joints["fr3_finger_joint1"] for motion in cycle.motions] == [0.04, 0.019, 0.04]
    assert any(line.startswith("other_joints on their way") for line in cycle.report.not_checked)


def test_a_refusal_names_its_step_and_a_cancel_ends_the_cycle():
    planner = planner_of("ur5e")
    with pytest.raises(PlanningError, match=r"^steps\[7\].move: tool.approach: .*reach") as caught:
        planner.plan_cycle(
            Cycle(**changed(7, move={"target": {"pose": {"position": [3, 2, 0.2], "orientation": DOWN}}}))
        )
    assert (caught.value.step, caught.value.code) == (7, Refusal.UNREACHABLE)
    heavy = copy.deepcopy(CELL)
    heavy["objects"]["part 1"]["mass"] = 40
    with pytest.raises(PlanningError, match=r"^steps\[1\].grip: Standing still, the effort") as caught:
        planner.plan_cycle(Cycle(**heavy))
    assert caught.value.code == Refusal.TOO_HEAVY
    cancel = threading.Event()
    with pytest.raises(PlanningError) as caught:
        planner.plan_cycle(Cycle(**CELL), cancel=cancel, progress=lambda progress: progress.step == 2 and cancel.set())
    assert caught.value.code == Refusal.CANCELLED


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (changed(1, grip="part 3"), r"steps\[1\].grip.object: there is no object 'part 3'"),
        (changed(3, release="part 2"), r"steps\[3\].release.object: 'part 2' is not held; the arm holds part 1"),
        (changed(3, grip="part 1"), r"steps\[3\].grip.object: 'part 1' is held already"),
        (changed(6, pause=1), r"steps\[6\]: unknown step 'pause'"),
        (changed(6, wait=-1), r"steps\[6\].wait: must not be negative"),
        (changed(6, wait=1, move="home"), r"steps\[6\]: expected a map with just one"),
        (changed(9, move={"start": "up", "target": "home"}), r"steps\[9\].move.start: a move starts where"),
        (changed(9, move={"target": {"jonts": "home"}}), r"steps\[9\].move.target.jonts: unknown key"),
        (
            changed(9, move={"target": {"joints": "home", "touching": "tabel"}}),
            r"steps\[9\].move.target.touching: .*table",
        ),
        (
            changed(4, move={"target": {"joints": "up", "velocity": [1] * 6}}),
            r"steps\[5\].grip: the arm must be at rest",
        ),
        (CELL | {"payload": {"shape": {"sphere": 0.1}}}, "^payload.mass: is required"),
        (
            changed(9, move={"target": "home", "obstacles": [{"name": "part 1", "sphere": 0.1}]}),
            r"an obstacle has this name too, in steps\[9\].move",
        ),
        (CELL | {"steps": []}, "steps: expected a list of steps"),
        (CELL | {"steps": [{"wait": 1}] * 10_001}, "10,001 steps are above the limit"),
        (CELL | {"target": "up"}, "target: a cycle's targets stand in its steps"),
        (CELL | {"start": None}, "start: is required"),
        (
            CELL | {"objects": {"table": {"mass": 1, "shape": {"sphere": 1}}}},
            "objects.table: an obstacle has this name",
        ),
        (CELL | {"objects": {"ball": {"shape": {"sphere": 1}}}}, "objects.ball.mass: is required"),
    ],
)
def test_a_bad_step_is_refused_as_the_file_is_read(keys, message):
    with pytest.raises(InputError, match=message):
        Cycle.from_dict(keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (CELL | {"start": "hom"}, "^start: the SRDF has no state"),
        (CELL | {"limits": {"velocity": 100}}, "^limits.velocity: 100 rad/s is looser"),
        (changed(9, move={"target": "home", "limits": {"velocity": 100}}), r"^steps\[9\].move.limits.velocity: "),
        (CELL | {"allowed_collisions": [["part 1", "tabel"]]}, r"^allowed_collisions\[0\]: 'tabel'"),
        (changed(4, move={"target": "home"}), r"steps\[5\].grip.object: the tip is [\d.]+ m from part 2"),
        (changed(9, move={"target": {"joints": [0, 0]}}), r"steps\[9\].move.target.joints: expected 6 values"),
        (
            changed(8, release={"object": "part 2", "other_joints": {"jaw": 1}}),
            r"steps\[8\].release.other_joints: there is no",
        ),
    ],
)
def test_a_step_that_does_not_fit_the_robot_is_refused_before_any_move_is_planned(keys, message):
    heard = set()
    with pytest.raises(InputError, match=message):
        planner_of("ur5e").plan_cycle(Cycle(**keys), progress=lambda progress: heard.add(progress.step))
    assert heard == {None}
