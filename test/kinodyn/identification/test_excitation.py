import numpy as np
import pytest

from kinodyn import Goal, InputError, Payload, PlanningError, load_robot, replay, verify
from kinodyn.identification import Log, condition_number, excite, identify
from support.chains import random_chain
from support.motions import brute_force, stops

HOME = np.array([0, -1.57, 1.57, -1.57, -1.57, 0])
TABLE = {"name": "table", "box": [3, 3, 0.1], "position": [0, 0, -0.06]}


def goal(start, **keys):
    return Goal(start=start, target={"joints": start}, **keys)


def test_excite_log_identify_recovers_a_payload():
    robot, load, rng = (
        load_robot("ur5e"),
        Payload(2, (0.02, -0.01, 0.08), (0.01, 0.01, 0.005)),
        np.random.default_rng(0),
    )
    motion = excite(robot, HOME, duration=5, payload=True)
    run = replay(robot, motion, true_payload=load)
    shape = run.positions.shape
    log = Log(run.times, run.positions + rng.normal(0, 1e-4, shape), run.torque + rng.normal(0, 1.0, shape))
    result = identify(robot, log, payload=True)
    assert result.robot.payload.mass == pytest.approx(2, rel=0.02)
    assert result.robot.payload.com == pytest.approx(load.com, abs=0.005)
    assert "Payload: 2.0" in result.summary() or "Payload: 1.9" in result.summary()


def test_it_is_verified_stays_above_the_table_and_beats_moves_between_random_postures():
    robot, rng = load_robot("ur5e"), np.random.default_rng(0)
    motion = excite(robot, goal(HOME, obstacles=[TABLE], self_collision=True), duration=10)
    report = verify(robot, motion)
    assert report.verified and {"obstacles", "self_collision"} <= set(report.checked)
    assert robot.fk(motion.sample(np.linspace(0, 10, 1000)).positions)[:, 2, 3].min() > -0.01
    assert (motion.positions[[0, -1]] == HOME).all() and not motion.velocities[[0, -1]].any()
    plain = stops(robot, np.linspace(0, 10, 7), *(HOME + rng.uniform(-0.7, 0.7, (7, 6))))
    assert condition_number(robot, motion) < min(30, condition_number(robot, plain) / 4)
    assert condition_number(robot, stops(robot, [0, 1], HOME, HOME)) == np.inf


def test_a_start_just_beyond_the_clearance_is_left():
    robot = load_robot("ur5e")
    ball = {"sphere": 0.05, "position": [-1.0, 0, 0.3]}
    gap = verify(robot, stops(robot, [0, 1], HOME, HOME), goal(HOME, obstacles=[ball])).clearance.distance
    motion = excite(robot, goal(HOME, obstacles=[ball], clearance=0.8 * gap), duration=3)
    assert verify(robot, motion).verified
    assert np.ptp(motion.positions, axis=0).max() > 0.3


def test_it_keeps_its_share_of_every_limit():
    robot = load_robot(random_chain(3, dof=3))
    limits = {"acceleration": 3, "jerk": 8, "effort_rate": 40}
    motion = excite(robot, goal([0, 0, 0], limits=limits, tool={"speed": 0.3}), duration=4.2, share=0.7)
    _, values = brute_force(robot, motion, 50)
    assert motion.duration == 4.2 and verify(robot, motion).verified
    for kind in ("velocity", "acceleration", "jerk"):
        assert 0.2 < (np.abs(values[kind]) / getattr(motion.limits, kind)).max() <= 0.7


def test_refusals():
    robot = load_robot("two_link")
    with pytest.raises(PlanningError, match=r"cannot stand at the start.*joint1") as refusal:
        excite(robot, goal([0, 0], payload={"mass": 5}))
    assert refusal.value.code == "too_heavy"
    with pytest.raises(PlanningError, match="too little room"):
        excite(robot, goal([0, 0], limits={"position": 0.001}), duration=3)
    for start, options in [
        ([0, 0], {"duration": 1}),
        ([0, 0], {"share": 2}),
        (goal([0, 0], start_velocity=[1, 0]), {}),
    ]:
        with pytest.raises(InputError):
            excite(robot, start, **options)
