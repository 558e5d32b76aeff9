"""`replay`: run a motion's torques through the arm's forward dynamics."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot
from kinodyn.motion import Goal, Motion, task_of
from kinodyn.simulation.plant import FIRST_STAGE, Diverged, Plant, PlantState
from kinodyn.simulation.result import Replay
from kinodyn.simulation.tracking import Setpoint

MODES = ("tracking", "open_loop", "windowed")
MAX_STEPS = 2_000_000

_STEP = 1_000_000  # [ns]
_WINDOW = 50 * _STEP
_MAX_BEND = 1e-5  # [rad or m] jerk × step³, beyond which a step is split
_BLOCK = 2048  # setpoints prepared at a time


def replay(robot: Robot, motion: Motion, mode: str = "tracking", *, goal: Goal | None = None) -> Replay:
    """Simulate `motion` on `robot` in steps of at most 1 ms.

    - "tracking": the planned torque plus feedback, clipped at the limits. Can the motors follow this?
    - "open_loop": the planned torque alone. Shows the drift of an unstable arm as it is.
    - "windowed": the planned torque alone, restarted on the plan every 50 ms. Do torques and motion agree?

    `goal` defaults to the motion's own, and brings its payload and effort limits.
    """
    if mode not in MODES:
        raise InputError(f"unknown mode {shown(mode)}; {suggestion(mode, MODES)}", field="mode")
    motion = motion.in_order(robot.joint_names)
    motion._require_finite()
    task = task_of(robot, motion, goal)
    robot, limit = (robot, robot.limits.effort) if task is None else (task.robot, task.limits.effort)

    times, restarts = _step_times(motion)
    stages = np.repeat(times, 2)[1:]
    stages[1::2] = times[:-1] + FIRST_STAGE * np.diff(times)
    setpoints = _setpoints(robot, motion, stages, limit)
    law, ask = (Setpoint.torque, Setpoint.demand) if mode == "tracking" else (Setpoint.planned, Setpoint.planned)

    plant, end = Plant(robot), next(setpoints)
    state = PlantState(end.positions, end.velocities, motion.accelerations[0])
    record, done = np.empty((5, len(times), robot.dof)), 1
    record[:, 0] = state.positions, state.velocities, end.positions, end.feedforward, end.feedforward
    for dt, restart in zip(np.diff(times).tolist(), restarts.tolist(), strict=False):
        if restart and mode == "windowed":
            state = PlantState(end.positions, end.velocities, state.accelerations)
        first, end = next(setpoints), next(setpoints)
        try:
            state = plant.step(state, dt, partial(law, first), partial(law, end))
        except Diverged:
            break
        record[:, done] = state.positions, state.velocities, end.positions, end.feedforward, ask(end, *state[:2])
        done += 1

    positions, velocities, planned, planned_torque, demand = record[:, :done]
    return Replay(
        mode=mode,
        joint_names=list(robot.joint_names),
        position_units=[robot.unit(joint, "position") for joint in range(robot.dof)],
        times=frozen(times[:done]),
        positions=frozen(positions),
        velocities=frozen(velocities),
        errors=frozen(positions - planned),
        planned_torque=frozen(planned_torque),
        demand=frozen(demand),
        torque=frozen(end.clipped(demand) if mode == "tracking" else demand),
        effort_limit=limit,
        diverged=done < len(times),
    )


def _step_times(motion: Motion) -> tuple[Array, np.ndarray]:
    """The ends of the steps [s], and which of them begin a window.

    Steps end on every millisecond and on every point, where the torque has a corner. Those in which the
    acceleration changes sharply are split further.
    """
    too_long = InputError(f"a replay takes at most {MAX_STEPS:,} steps of up to 1 ms, and this motion needs more")
    points = np.rint(motion.times * 1e9).astype(np.int64)
    if points[-1] > MAX_STEPS * _STEP:
        raise too_long
    ends = np.union1d(points, np.arange(0, points[-1], _STEP))
    starts, steps = ends[:-1] / 1e9, np.diff(ends) / 1e9
    jerk = np.max([np.abs(motion._curve(starts + share * steps)[3]).max(axis=1) for share in (0.1, 0.5, 0.9)], axis=0)
    parts = np.clip(np.ceil(steps * np.cbrt(jerk / _MAX_BEND)), 1, 32).astype(int)
    if parts.sum() > MAX_STEPS:
        raise too_long
    step = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(step)) - (np.cumsum(parts) - parts)[step]
    times = np.append(starts[step] + part * (steps / parts)[step], motion.duration)
    return times, (part == 0) & (ends[step] % _WINDOW == 0)


def _setpoints(robot: Robot, motion: Motion, times: Array, limit: Array) -> Iterator[Setpoint]:
    """The plan at `times`.

    The planned torque is the motion's own effort at its points, and follows the inverse dynamics between them. So
    an effort column that does not belong to this robot and load shows as an error.
    """
    surplus = np.zeros_like(motion.positions)
    if motion.effort is not None:
        surplus = motion.effort - robot.inverse_dynamics(motion.positions, motion.velocities, motion.accelerations)
    columns = np.ascontiguousarray(surplus.T)
    for first in range(0, len(times), _BLOCK):
        block = times[first : first + _BLOCK]
        q, v, a = (np.ascontiguousarray(values) for values in motion.sample(block))
        torque = robot.inverse_dynamics(q, v, a) + np.array([np.interp(block, motion.times, x) for x in columns]).T
        for values in zip(q, v, np.ascontiguousarray(torque), robot.mass_matrix(q), strict=True):
            yield Setpoint(*values, limit)
