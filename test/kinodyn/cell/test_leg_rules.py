"""`speed`, `clearance` and `touching` on one leg, and clearance for the arm itself and for pairs."""

import numpy as np
import pytest

from kinodyn import Goal, IKSolver, InputError, PlanningError, Refusal, Scene, load_robot, retime, verify
from kinodyn.spatial import make_pose
from support.cell_oracle import DOWN, Oracle
from support.chains import joint, link, urdf
from support.motions import kinds, stops
from support.planning import UR5E_START, planner_of
from support.scenes import boxes_mesh, collision, gantry

TABLE = {"name": "table", "box": [0.8, 1.4, 0.04], "position": [0.6, 0, -0.02]}
WALL = {"name": "wall", "box": [0.4, 0.04, 0.25], "position": [0.55, 0, 0.125]}
BOX = {"mass": 3, "com": [0, 0, 0.05], "shape": {"box": [0.2, 0.15, 0.1], "position": [0, 0, 0.05]}}
PICK, PLACE = [0.5, -0.35, 0.1], [0.45, 0.4, 0.1]


def lift_and_place(sunk=0.0, **keys):
    start = IKSolver(planner_of("ur5e").robot).solve(make_pose(np.subtract(PICK, [0, 0, sunk]), DOWN), UR5E_START)
    stroke = {"distance": 0.06, "touching": ["table"]}
    return {
        "start": start.positions,
        "target": {"pose": {"position": np.subtract(PLACE, [0, 0, sunk]), "orientation": DOWN}},
        "payload": BOX,
        "obstacles": [TABLE, WALL],
        "clearance": 0.03,
        "limits": {"acceleration": 8},
        "tool": {"retreat": stroke, "approach": stroke | {"speed": 0.1}},
    } | keys


@pytest.mark.parametrize("sunk", [0, 0.002])
def test_a_part_lifts_off_a_table_keeps_its_distance_and_is_set_down_gently(sunk, both_ways):
    planner, keys = planner_of("ur5e"), lift_and_place(sunk)
    motion = planner.plan(Goal(**keys))
    oracle = Oracle(planner.robot, keys, motion)
    rising, sinking = (np.linalg.norm(oracle.places - oracle.places[end], axis=1) < 0.0595 for end in (0, -1))
    table = oracle.distances("payload", "table")
    assert table[[0, -1]] == pytest.approx(-sunk, abs=1e-5) and table.min() > -sunk - 6e-5
    assert table[~rising & ~sinking].min() > 0.0299 and oracle.distances("payload", "wall").min() > 0.0299
    assert 0.098 < oracle.speeds[sinking].max() < 0.10001 and oracle.speeds.max() > 0.5
    assert motion.report.clearance.distance == pytest.approx(-sunk, abs=1e-5)
    assert any("2.0 mm deep in table" in note for note in motion.report.notes) == bool(sunk)

    robot, tool = planner.robot, keys["tool"]
    assert kinds(verify(robot, motion, {"tool": {"approach": tool["approach"] | {"speed": 0.09}}})) == {"tip_speed"}
    assert kinds(verify(robot, motion, {"tool": {"retreat": {"distance": 0.06}}})) == {"collision"}
    assert kinds(verify(robot, motion, {"target": keys["target"] | {"clearance": 0.055}})) == {"collision"}
    for time in np.array([0.03, 0.5, 0.9]) * motion.duration:
        assert planner.brake(motion, time).report.verified


def test_without_touching_the_refusal_says_what_to_add():
    with pytest.raises(PlanningError, match=r"start: payload touches table.* table to `touching` of the first leg"):
        planner_of("ur5e").plan(Goal(**lift_and_place(tool={})))


def test_a_part_is_set_down_without_an_approach_and_flush_beside_another():
    planner = planner_of("ur5e")
    keys = lift_and_place(obstacles=[TABLE], tool={})
    keys["target"]["touching"] = "table"
    oracle = Oracle(planner.robot, keys, planner.plan(Goal(**keys)))
    assert oracle.distances("payload", "table").min() > -6e-5

    other = {"name": "box 1", "box": [0.2, 0.15, 0.1], "position": [0.65, 0.4, 0.05]}
    keys = lift_and_place(obstacles=[TABLE, other])
    keys["tool"]["approach"] = {"distance": 0.14, "touching": ["table", "box*"]}
    oracle = Oracle(planner.robot, keys, planner.plan(Goal(**keys)))
    distances = oracle.distances("payload", "box 1")
    assert distances.min() > -6e-5 and abs(distances[-1]) < 1e-5


@pytest.mark.parametrize("as_mesh", [False, True])
@pytest.mark.parametrize("rests", [0.0, -0.003])
def test_no_leg_goes_deeper_than_it_rests(as_mesh, rests, both_ways):
    robot = gantry('box size="0.1 0.1 0.1"')
    tray = boxes_mesh(([1, 1, 0.1], [0, 0, -0.1]), ([0.1, 1, 0.3], [0.45, 0, 0]))
    floor = {"name": "floor"} | ({"mesh": tray} if as_mesh else {"box": [1, 1, 0.1], "position": [0, 0, -0.1]})

    def report(dip):
        postures = [[0, 0, rests], [0.1, 0, rests - dip], [0.2, 0, 0.2]]
        target = {"joints": postures[-1], "touching": "floor"}
        return verify(
            robot,
            stops(robot, [0, 2, 4], *postures),
            Goal(start=postures[0], target=target, obstacles=[floor], clearance=0.02),
        )

    assert report(0).verified and report(2e-5).verified
    (fault,) = report(1.5e-4).faults
    assert "body goes deeper into floor" in fault.message


def test_only_the_tool_may_touch():
    planner = planner_of("ur5e")
    elbow = planner.robot.fk(UR5E_START, "forearm_link")[:3, 3]
    keys = {"obstacles": [{"name": "lamp", "sphere": 0.05, "position": elbow}]}
    with pytest.raises(PlanningError) as caught:
        planner.plan(Goal(start="up", target={"joints": UR5E_START, "touching": "lamp"}, **keys))
    assert caught.value.code == Refusal.IN_COLLISION and "`touching`" not in caught.value.reason


def test_each_leg_keeps_its_own_speed_and_clearance(both_ways):
    planner = planner_of(gantry())
    balls = [{"name": name, "sphere": 0.05, "position": [x, 0.01, 0]} for name, x in (("a", -0.4), ("b", 0.4))]
    via = [{"joints": [0, 0, 0], "speed": 0.5, "clearance": 0.15, "tolerance": 0.05}]
    keys = {"start": [-0.8, 0, 0], "via": via, "target": {"joints": [0.8, 0, 0]}, "obstacles": balls, "clearance": 0.02}
    motion = planner.plan(Goal(**keys))
    oracle = Oracle(planner.robot, keys, motion, 300)
    assert 0.149 < oracle.distances("body", "a").min() < 0.17
    assert 0.019 < oracle.distances("body", "b").min() < 0.04
    assert oracle.speeds[oracle.places[:, 0] < -0.001].max() < 0.5001 and oracle.speeds.max() > 1.5
    again = retime(planner.robot, motion)
    assert {"via", "a leg's speed", "a leg's clearance"} <= {
        line.partition(":")[0] for line in again.report.not_checked
    }


def test_named_pairs_keep_their_own_clearance(both_ways):
    planner = planner_of("ur5e")
    keys = lift_and_place(clearance={"default": 0.01, "pairs": [["wall", "payload", 0.08]]})
    motion = planner.plan(Goal(**keys))
    assert 0.0799 < Oracle(planner.robot, keys, motion, 300).distances("payload", "wall").min() < 0.1
    (fault,) = verify(planner.robot, motion, {"clearance": {"pairs": [["wall", "payload", 0.11]]}}).faults
    assert "from wall" in fault.message and "within the clearance of 110 mm" in fault.message
    assert Goal.from_dict(motion.goal.to_dict()) == motion.goal


def test_the_arm_keeps_its_distance_from_itself(both_ways):
    parts = [
        link("base", extra=collision('sphere radius="0.1"')),
        link("x"),
        link("y", extra=collision('sphere radius="0.1"')),
    ]
    parts += [
        joint(name, parent, name, "prismatic", axis=axis)
        for name, parent, axis in (("x", "base", (1, 0, 0)), ("y", "x", (0, 1, 0)))
    ]
    planner = planner_of(
        load_robot(urdf(*parts), srdf='<robot name="test"><disable_collisions link1="x" link2="y"/></robot>')
    )
    keys = {"start": [-1, 0.01], "target": {"joints": [1, 0.01]}, "limits": {"velocity": [2, 0.5]}}
    plain = planner.plan(Goal(**keys))
    assert kinds(verify(planner.robot, plain, {"clearance": {"self": 0.08}})) == {"collision"}
    for clearance, wanted in (({"self": 0.08}, 0.08), ({"self": 0.08, "pairs": [["y", "base", 0.03]]}, 0.03)):
        oracle = Oracle(planner.robot, {}, planner.plan(Goal(**keys, clearance=clearance)), 300)
        assert wanted - 1e-4 < oracle.distances("y", "base").min() < wanted + 0.03


def test_a_scene_takes_the_same_map():
    robot, ball = gantry(), {"name": "ball", "sphere": 0.1}
    assert (
        Scene([ball], clearance={"default": 0.2, "pairs": [["ball", "body", 0.05]]}).collision(robot, [0.2, 0, 0])
        is None
    )
    assert Scene([ball], clearance={"pairs": [["ball", "body", 0.1]]}).collision(robot, [0.2, 0, 0]).second == "ball"
    report = verify(
        robot,
        stops(robot, [0, 5], [0.5, 0, 0], [0.6, 0, 0]),
        {"obstacles": [ball], "clearance": {"pairs": [["x", "ball", 0.1]]}},
    )
    assert any(line.startswith("clearance of x with ball") for line in report.not_checked)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": {"joints": "up", "touching": ["tabel"]}}, "target.touching: unknown obstacle .*table"),
        ({"target": {"joints": "up", "speed": 0}}, "target.speed: must be above zero"),
        ({"clearance": {"own": 0.1}}, "clearance.own: unknown key"),
        ({"clearance": {"pairs": [["payload", "wall"]]}}, r"clearance.pairs\[0\]: expected two names and a distance"),
        ({"clearance": {"pairs": [["table", "wal", 0.1]]}}, r"clearance.pairs\[0\]: 'wal' is no link"),
        ({"tool": {"retreat": {"distance": 0.1, "clearance": -1}}}, "tool.retreat.clearance: must be from 0"),
    ],
)
def test_a_bad_rule_is_refused_by_its_field(keys, message):
    with pytest.raises(InputError, match=message):
        planner_of("ur5e").plan(Goal(**{"start": "home", "target": "up", "obstacles": [TABLE]} | keys))
