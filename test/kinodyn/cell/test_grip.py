"""`payload.grip`"""

import numpy as np
import pytest

from kinodyn import Goal, InputError, Payload, Refusal, retime, verify
from support.cell_oracle import Oracle
from support.motions import kinds, sped_up
from support.planning import UR5E_START, goal_to, planner_of, refusal

TARGET = [1.6, -1.1, 1.9, -2.37, -1.57, 0.5]
LOAD = {"mass": 4.0, "com": [0.02, 0, 0.08], "inertia": [0.02, 0.03, 0.04]}
TCP = {"position": [0, 0.02, 0.12], "mass": 1}


def used(keys, motion):
    wrenches = Oracle(planner_of("ur5e").robot, keys, motion).grip
    parts = {"pull": wrenches[:, 2:3], "shear": wrenches[:, :2], "moment": wrenches[:, 3:]}
    return {kind: np.linalg.norm(parts[kind], axis=1).max() / most for kind, most in keys["payload"]["grip"].items()}


@pytest.mark.parametrize("grip", [{"pull": 43}, {"shear": 6}, {"moment": 1.1}, {"pull": 45, "shear": 8, "moment": 1.3}])
def test_the_fastest_motion_uses_the_grip_and_never_exceeds_it(grip):
    planner, keys = planner_of("ur5e"), {"payload": LOAD | {"grip": grip}, "tcp": TCP}
    motion = planner.plan(goal_to(UR5E_START, TARGET, **keys))
    shares = used(keys, motion)
    assert 0.97 < max(shares.values()) < 1.0001
    for kind, share in shares.items():
        assert motion.report.usage[f"grip_{kind}"][""].share == pytest.approx(share, abs=2e-3)
    free = planner.plan(goal_to(UR5E_START, TARGET, payload=LOAD, tcp=TCP))
    assert {f"grip_{kind}" for kind in grip} >= kinds(verify(planner.robot, free, keys)) != set()
    assert Goal.from_dict(motion.goal.to_dict()) == motion.goal

    again = retime(planner.robot, sped_up(motion, 0.5), keys)
    assert 0.97 < max(used(keys, again).values()) < 1.0001
    assert max(used(keys, planner.brake(motion, motion.duration / 2)).values()) < 1.0001
    lost = verify(planner.robot, motion, {"payload": {"grip": None}}).not_checked
    assert any(line.startswith("payload.grip") for line in lost)


def test_a_grip_that_cannot_hold_the_weight_says_what_it_would():
    error = refusal("ur5e", UR5E_START, TARGET, payload=LOAD | {"grip": {"pull": 30}})
    assert error.code == Refusal.TOO_HEAVY and error.impossible
    assert "the pull on the grip is 39.24 N" in error.reason and "would hold 3.058 kg" in error.reason
    sideways = [*TARGET[:4], 0, 0]
    assert (
        "At the target, the shear"
        in refusal("ur5e", UR5E_START, sideways, payload=LOAD | {"grip": {"shear": 30}}).reason
    )


@pytest.mark.parametrize(
    ("grip", "message"), [({"pul": 3}, "grip.pul: unknown key"), ({"pull": 0}, "above zero"), (70, "expected a map")]
)
def test_a_bad_grip_is_refused(grip, message):
    with pytest.raises(InputError, match=message):
        Payload(1, grip=grip)
