"""Process moves and belts in cycles, against Pinocchio."""

import numpy as np
import pinocchio as pin
import pytest

import kinodyn
from kinodyn import Cycle, InputError, PlannedCycle, PlanningError
from support.cell_oracle import Oracle
from support.cycles import BELT, ON_BELT, PUSH, belt_cycle, belt_keys
from support.planning import planner_of

pytestmark = pytest.mark.usefixtures("compiled")


def oracle_of(step):
    keys = belt_keys()
    holds = {"payload": {"mass": 2, "com": [0, 0, 0.03], "inertia": [0.0012] * 3}} if step.before.index > 1 else {}
    return Oracle(planner_of("ur5e").robot, {key: keys[key] for key in ("base", "tcp")} | holds, step.motion)


def off_the_part(step):
    oracle = oracle_of(step)
    return oracle.places - ON_BELT - np.outer(step.start + oracle.times, BELT), oracle.velocities - BELT


def test_a_part_is_met_on_the_cycles_clock_followed_while_gripped_and_lifted_straight_off():
    _, meeting, grip, lift, _ = belt_cycle().steps
    assert grip.duration == 0.2
    offsets, slips = off_the_part(grip)
    assert np.abs(offsets).max() < 1e-3
    assert np.abs(slips).max() < 2e-3
    assert np.ptp(oracle_of(grip).poses[:, :3, :3], axis=0).max() < 2e-3, "the free spin is kept on the part"
    offsets, _ = off_the_part(lift)
    rising = offsets[: np.argmax(offsets[:, 2] > 0.049)]
    assert len(rising) > 100
    assert np.abs(rising[:, :2]).max() < 1e-3
    assert np.allclose(lift.motion.goal.payload.com, [0, 0, 0.03], atol=1e-3)
    for before, after in ((meeting, grip), (grip, lift)):
        assert np.allclose(before.motion.sample(before.duration), after.motion.sample(0), atol=1e-6)
    assert any("collisions with part while moving" in line for line in belt_cycle().report.not_checked)


def test_heat_and_work_include_the_wrench():
    squares = []
    for step in belt_cycle().steps:
        oracle = oracle_of(step)
        torques = oracle.torques
        if step is belt_cycle().steps[-1]:
            force = oracle.base.rotation.T @ PUSH[:3]
            for row, q in enumerate(oracle.states[0]):
                jacobian = pin.computeFrameJacobian(oracle.model, oracle.data, q, oracle.frame, pin.LOCAL_WORLD_ALIGNED)
                torques[row] -= force @ jacobian[:3]
            work = np.trapezoid((torques * oracle.states[1]).clip(min=0).sum(axis=1), oracle.times)
        squares.append(np.trapezoid(torques**2, oracle.times, axis=0))
    report = belt_cycle().report
    assert report.steps[-1].energy == pytest.approx(work, rel=5e-3)
    assert report.steps[-1].binds == "its feed"
    assert list(report.rms_effort.values()) == pytest.approx(np.sqrt(sum(squares) / report.cost), rel=5e-3, abs=1e-3)


def test_the_file_verifies_and_another_timing_misses_the_part(tmp_path):
    robot = planner_of("ur5e").robot
    belt_cycle().save(tmp_path / "cycle.json")
    stored = PlannedCycle.load(tmp_path / "cycle.json")
    assert stored.duration == belt_cycle().duration
    assert kinodyn.verify(robot, stored).verified
    late, short = belt_keys(), belt_keys()
    late["steps"][0]["wait"] += 0.01
    short["steps"][2]["grip"]["time"] = 0.1
    (first, *_) = kinodyn.verify(robot, stored, Cycle.from_dict(late)).faults
    assert (first.kind, first.value) == ("target", pytest.approx(0.01 * BELT[1], abs=1e-4))
    assert first.message.startswith("steps[1].move")
    assert [fault.kind for fault in kinodyn.verify(robot, stored, Cycle.from_dict(short)).faults] == ["duration"]


def test_a_table_keeps_the_times_that_the_part_sets():
    robot, planned = planner_of("ur5e").robot, belt_cycle()
    table = kinodyn.export(robot, planned, rate=37)
    timed = table.times <= planned.steps[4].start
    assert np.allclose(table.positions[timed], planned.sample(table.times[timed]).positions, atol=1e-9)
    assert 0 <= table.events[0].time - planned.steps[2].start < 1 / 37
    assert np.allclose(table.positions[-1], planned.motions[-1].positions[-1])

    meeting = planned.motions[0]
    table = kinodyn.export(robot, meeting, rate=37)
    assert np.allclose(table.positions, meeting.sample(table.times).positions, atol=1e-9)
    assert -1 / 37 < table.waiting < 0
    assert "before the end" in table.summary()


def test_a_part_that_is_put_on_a_belt_goes_on_with_it():
    place = {"pose": {"position": [0.45, -0.3, 0.23], "orientation": [1, 0, 0, 0]}, "moving": BELT}
    above = place | {"pose": place["pose"] | {"position": [0.45, -0.3, 0.28]}, "line": True}
    part = {"mass": 1, "shape": {"sphere": 0.02}, "position": [0.45, -0.3, 0.2], "moving": BELT}
    moves = [{"move": {"target": place}}, {"grip": "part"}, {"move": {"target": above}}]
    cycle = Cycle(start="home", objects={"part": part}, steps=[*moves, {"release": "part"}, {"wait": 0.1}])
    planned = planner_of("ur5e").plan_cycle(cycle)
    (((shape,), velocity),) = planned.steps[-1].after.moving_objects()
    assert np.allclose(shape.position, [0.45, -0.3 + planned.duration * BELT[1], 0.25], atol=1e-3)
    assert list(velocity) == BELT
    assert [note for note in planned.report.notes if "at rest" in note] == [
        "the motion does not end at rest, which a controller may reject (step 4)"
    ]


def test_a_part_that_has_gone_is_refused_in_the_cycles_time():
    target = {"pose": {"position": [0.5, -0.6, 0.2], "orientation": [1, 0, 0, 0]}, "moving": [0, 0.5, 0]}
    cycle = Cycle(start="home", steps=[{"wait": 2.2}, {"move": {"target": target}}])
    with pytest.raises(PlanningError, match=r"steps\[1\].move: .* 2.200 s into the cycle") as refusal:
        planner_of("ur5e").plan_cycle(cycle)
    assert refusal.value.step == 1
    assert 2.2 < refusal.value.latest_meeting < (0.6 + 0.8) / 0.5


@pytest.mark.parametrize(("part", "tip"), [(BELT, None), (None, BELT), (BELT, [0, 0.3, 0])])
def test_a_grip_needs_the_tip_to_move_with_its_object(part, tip):
    keys = belt_keys()
    keys["objects"]["part"]["moving"] = part
    keys["steps"][1]["move"]["target"]["moving"] = tip
    with pytest.raises(InputError, match=r"steps\[2\].grip.object: .*the same `moving`"):
        Cycle.from_dict(keys)


def test_a_curve_is_read_beside_the_cycles_file_and_kept_in_it(tmp_path):
    (tmp_path / "seam.csv").write_text("x,y,z\n0.4,0,0.2\n0.4,0.1,0.2\n")
    (tmp_path / "cycle.yaml").write_text("start: home\nsteps:\n  - move: {target: {curve: seam.csv, feed: 0.1}}")
    cycle = Cycle.load(tmp_path / "cycle.yaml")
    assert cycle.to_dict()["steps"][0]["move"]["target"]["curve"]["poses"] == [[0.4, 0, 0.2], [0.4, 0.1, 0.2]]
    assert Cycle.from_dict(cycle.to_dict()) == cycle
