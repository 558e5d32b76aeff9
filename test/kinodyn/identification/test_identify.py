from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import lsq_linear

import kinodyn
from kinodyn import InputError, KinodynWarning, Payload, load_robot
from kinodyn.dynamics import Regressor
from kinodyn.identification import Log, identify
from kinodyn.identification.physical import fit, pseudo_inertia, scalar_prior
from support.chains import joint, link, random_chain, urdf
from support.logs import geared, make_log, waves

UR5E, TWO_LINK = load_robot("ur5e"), load_robot("two_link")
TIMES = np.arange(0, 10, 0.004)


def miss(fitted, truth):
    """The relative torque error on a motion that was not logged."""
    states = waves(truth, np.linspace(0, 20, 200), seed=9)
    torque = truth.inverse_dynamics(*states)
    return np.linalg.norm(fitted.inverse_dynamics(*states) - torque) / np.linalg.norm(torque)


def assert_physical(robot):
    for body in Regressor(robot).values.reshape(-1, 10):
        assert np.linalg.eigvalsh(pseudo_inertia(body))[0] > 0
    assert min(*robot.friction, *robot.damping, *robot.armature) >= 0


def test_a_geared_arm_is_found_saved_loaded_and_planned_with(tmp_path):
    truth = geared(UR5E)
    log = make_log(truth)
    result = identify(UR5E, replace(log, efforts=log.efforts + 0.2 * np.eye(6)[4]))
    assert result.error_before > 0.15 and result.error < 0.01 and result.held_out_error < 0.02
    assert result.torque_offset[4] == pytest.approx(0.2, abs=0.05)
    result.save(tmp_path / "dynamics.yaml")
    robot = load_robot("ur5e", dynamics=tmp_path / "dynamics.yaml")
    assert robot.model_hash == result.robot.model_hash and miss(robot, truth) < 0.005
    assert robot.friction == pytest.approx(truth.friction, rel=0.03)
    assert robot.armature[2:] == pytest.approx(truth.armature[2:], rel=0.05)
    assert_physical(robot)

    goal = kinodyn.Goal(start=[0, -1.57, 1.57, -1.57, -1.57, 0], target={"joints": [1.5, -1, 1, -1.57, -1.57, 0]})
    goal = kinodyn.Goal.from_dict(goal.to_dict() | {"limits": {"effort": [20, 100, 100, 20, 20, 20]}})
    motion = kinodyn.Planner(robot).plan(goal)
    assert kinodyn.replay(robot, motion).passed
    assert truth.inverse_dynamics(*motion.sample(motion.times)) == pytest.approx(motion.effort, abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_random_chains(seed):
    robot = load_robot(random_chain(seed, dof=4))
    result = identify(robot, make_log(geared(robot), noise=0.05, jitter=1e-6), holdout=0)
    assert miss(result.robot, geared(robot)) < 0.005 and result.held_out_error is None
    assert_physical(result.robot)


def test_the_deviations_are_those_that_repeated_logs_show():
    truth = geared(TWO_LINK)
    true = Regressor(truth, rotor_inertia=True, friction=True, offset=True).base().values
    fits = [identify(TWO_LINK, make_log(truth, seed=seed, noise=0.5), holdout=0).estimates for seed in range(8)]
    scores = [(e.value - value) / e.deviation for fit in fits for e, value in zip(fit, true, strict=True)]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_what_the_log_does_not_show_stays_near_the_description():
    result = identify(UR5E, make_log(geared(UR5E), size=np.array([1, 1, 1, 1, 1, 0])))
    assert {"rotor6", "damping6", "friction6"} <= set(result.not_excited) and "friction5" not in result.not_excited
    assert (result.robot.friction[5], result.robot.damping[5]) == (0, 0)
    assert result.robot.pinocchio.inertias[1].mass == pytest.approx(UR5E.pinocchio.inertias[1].mass, rel=0.01)
    assert "Not excited" in result.summary() and "= mx2 - 0.425 m3" in result.summary(parameters=True)


def test_a_log_that_asks_for_the_impossible_gets_a_physical_arm():
    log, (_, v, a) = make_log(TWO_LINK), waves(TWO_LINK, TIMES)
    result = identify(TWO_LINK, replace(log, efforts=log.efforts - 0.5 * v - [0, 0.3] * a))
    assert_physical(result.robot)
    assert result.robot.damping.tolist() == [0, 0]


def test_the_bounded_fit_is_scipys():
    rng = np.random.default_rng(0)
    matrix, target = rng.normal(0, 30, (20, 6)), rng.normal(0, 30, 20)
    found = fit(matrix.T @ matrix, matrix.T @ target, [scalar_prior(0.1, 0.05)] * 6).values
    best = lsq_linear(np.vstack([matrix, np.eye(6) / 0.05]), np.r_[target, [2] * 6], (0, np.inf), "bvls").x
    assert found == pytest.approx(best, abs=1e-6) and 0 < np.count_nonzero(best) < 6


def test_a_known_payload_is_kept_apart_from_the_links():
    load = Payload(1, (0.1, 0, 0))
    result = identify(TWO_LINK.with_payload(load), make_log(geared(TWO_LINK).with_payload(load)))
    assert result.robot.payload == load and miss(result.robot.with_payload(None), geared(TWO_LINK)) < 0.005


@pytest.mark.parametrize("mass", [0, 0.3, 8])
def test_only_the_payload_is_fitted(mass):
    robot = geared(UR5E)
    result = identify(robot, make_log(robot.with_payload(Payload(mass, (0.02, 0, 0.1)))), payload=True)
    assert (
        result.robot.payload.mass == pytest.approx(mass, abs=0.01)
        and miss(result.robot.with_payload(None), robot) < 1e-6
    )


def test_a_description_without_masses_gets_them():
    parts = [link("base", None), link("arm", None), link("tip", None), joint("j", "base", "arm", axis=(0, 1, 0))]
    with pytest.warns(KinodynWarning, match="no mass"):
        bare = load_robot(urdf(*parts, joint("end", "arm", "tip", "fixed", xyz=(0.5, 0, 0))))
    truth = load_robot(urdf(parts[0], link("arm", 3, (0.3, 0, 0)), parts[3]))
    assert miss(identify(bare, make_log(truth, noise=0.02)).robot, truth) < 0.005


def rough_times(rng):
    times = np.sort(TIMES + rng.uniform(-0.0015, 0.0015, len(TIMES)))
    return times[(rng.random(len(times)) > 0.1) & (np.abs(times - 4) > 0.4)]


def rows_of(log, rows):
    return Log(log.times[rows], log.positions[rows], log.efforts[rows])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda log: replace(log, times=log.times + 1.7e9),
        lambda log: replace(log, times=log.times % 7),
        lambda log: rows_of(log, slice(None, None, -1)),
        lambda log: rows_of(log, np.arange(2 * len(log.times)) // 2),
        lambda log: rows_of(log, np.r_[:100, 101, 100, 102 : len(log.times)]),
        lambda log: rows_of(log, slice(None, None, 6)),
        lambda log: replace(log, efforts=np.where(log.times[:, None] % 1 < 0.01, np.nan, log.efforts)),
    ],
    ids=["epoch", "restart", "newest first", "twice", "late", "slow", "blanks"],
)
def test_uneven_stamps_and_gaps(spoil):
    truth = geared(TWO_LINK)
    result = identify(TWO_LINK, spoil(make_log(truth, rough_times(np.random.default_rng(0)), noise=0.05)))
    assert miss(result.robot, truth) < 0.005 and "gaps" in result.summary()


def test_angles_that_wrap_round_are_unwrapped():
    robot = load_robot(random_chain(2, dof=2, types=("continuous",)))
    log = make_log(geared(robot), size=3, noise=0.02)
    wrapped = replace(log, positions=(log.positions + np.pi) % (2 * np.pi) - np.pi)
    assert miss(identify(robot, wrapped).robot, geared(robot)) < 0.005


def test_noisy_positions_lower_the_cutoff_unless_the_velocities_are_good():
    truth = geared(TWO_LINK)
    log = make_log(truth, jitter=1e-3)
    results = [identify(TWO_LINK, replace(log, velocities=v)) for v in (log.velocities, None, 57.3 * log.velocities)]
    assert [result.cutoff for result in results] == pytest.approx([40, 5, 5])
    assert max(miss(result.robot, truth) for result in results) < 0.005
    assert "is noisy" in identify(TWO_LINK, replace(log, velocities=None), cutoff=15, holdout=0).summary()


def test_currents_are_converted():
    log, constants = make_log(geared(UR5E)), np.array([11, 11, -11, 8, 8, 8])
    currents = replace(log, efforts=log.efforts / constants)
    assert miss(identify(UR5E, currents, effort_scale=constants).robot, geared(UR5E)) < 0.005
    with pytest.warns(KinodynWarning, match="times what gravity needs"):
        identify(UR5E, log, effort_scale=0.2, holdout=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: {"positions": np.degrees(log.positions)}, "shoulder_pan_joint/position.*seems to be in degrees"),
        (lambda log: {"efforts": log.efforts / 11}, "shoulder_lift_joint is 0.1 times.*amperes"),
        (lambda log: {"efforts": log.efforts * 1000}, r"1.\de\+03 times"),
        (lambda log: {"efforts": log.efforts * [1, 1, -1, 1, 1, 1]}, "elbow_joint.*other sign"),
        (lambda log: {"efforts": 0 * log.efforts}, "every effort is 0"),
        (lambda log: {"efforts": log.efforts * [1, 1, 1, np.nan, 1, 1]}, "no effort for wrist_1_joint"),
        (lambda log: {"efforts": log.efforts + 50 * np.sin(20 * log.times[:, None])}, "does not fit ur5e"),
        (lambda log: {"positions": make_log(UR5E, size=0, jitter=1e-3).positions}, "stood still"),
        (lambda log: {"times": log.times * 1000}, r"time \[ms\]"),
        (lambda log: {"times": 0 * log.times}, "hardly advances"),
        (lambda log: vars(rows_of(log, slice(30))), "at least 50"),
        (lambda log: vars(rows_of(log, slice(52))), "too short"),
        (lambda log: {"positions": log.positions[:, 1:]}, "a column for each joint"),
    ],
)
def test_a_wrong_log_is_refused_with_its_cause(change, message):
    log = make_log(geared(UR5E))
    with pytest.raises(InputError, match=message):
        identify(UR5E, replace(log, **change(log)))


def test_degrees_are_noticed_on_joints_without_a_range():
    robot = load_robot(random_chain(2, dof=2, types=("continuous",)))
    log = make_log(robot)
    with pytest.raises(InputError, match="in degrees"):
        identify(robot, replace(log, positions=np.degrees(log.positions)))


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::kinodyn.KinodynWarning")
@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_log_gives_a_physical_arm_or_an_input_error(seed):
    rng = np.random.default_rng(seed)
    log = make_log(geared(TWO_LINK), TIMES[: rng.choice([60, 150, 600])].copy())
    for _ in range(rng.integers(1, 4)):
        values = (log.times[:, None], log.positions, log.efforts, log.velocities)[rng.integers(4)]
        first = rng.integers(len(values))
        part = values[first : first + rng.choice([1, 10, 1000]) : rng.choice([1, 2, 7]), rng.integers(values.shape[1])]
        part[:] = rng.choice([np.nan, np.inf, 0, -1, 1e-300, 1e9, 1e300, rng.normal()])
    options = {"payload": rng.random() < 0.3, "holdout": rng.choice([0, 0.001, 0.3, 0.9])}
    try:
        result = identify(TWO_LINK, log, effort_scale=[None, 1][rng.integers(2)], **options)
    except InputError:
        return
    assert_physical(result.robot)
    assert result.error < 0.5 and "nan" not in result.summary(parameters=True)
