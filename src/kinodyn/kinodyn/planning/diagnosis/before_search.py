"""Why there is no motion: what can be said before any solve, and what a failed search shows."""

from typing import TYPE_CHECKING

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task, Waypoint
from kinodyn.goal.refusals import heaviest_payload, refuse_beyond_stops, refuse_out_of_range, rounded
from kinodyn.planning.routing.route import Route
from kinodyn.planning.seeds.time_estimate import least_times
from kinodyn.verification import LIMIT_SLACK, POSITION_TOLERANCE
from kinodyn.verification.checks.route import VIA_TOLERANCE
from kinodyn.verification.checks.speed_envelope import allowed_speed
from kinodyn.verification.numerics.tip_path import angle_of_chord, length

if TYPE_CHECKING:
    from kinodyn.planning.repair import Answer


def check_task(task: Task) -> None:
    """Raise a `PlanningError` if the task's own states rule out every motion."""
    refuse_out_of_range(task, task.start[None], "start")
    for point in task.waypoints:
        if point.joints is not None:
            is_via = point is not task.waypoints[-1]
            slack = (point.tolerance or VIA_TOLERANCE / 2) if is_via else POSITION_TOLERANCE
            refuse_out_of_range(task, point.joints[None], point.field, slack)
    _check_stops(task)
    _check_rate(task, "start_velocity", "velocity", task.start_velocity)
    _check_envelope(task, "start_velocity", task.start, task.start_velocity, certain=True)
    _check_rate(task, "start_acceleration", "acceleration", task.start_acceleration)
    _check_rate(task, "target.velocity", "velocity", task.target_velocity)
    _check_rate(task, "target.acceleration", "acceleration", task.target_acceleration)
    if task.upright is not None:
        _check_tilt(task, "start", task.robot.fk(task.start)[:3, :3], 0.0, certain=True)
    for point in task.waypoints:
        if point.joints is not None:
            check_posture(task, point.joints, point)
        elif point.rotation is not None:
            _check_tilt(task, point.field, point.rotation, point.tolerance, certain=True)
    if task.start_velocity.any() or (task.start_acceleration is not None and task.start_acceleration.any()):
        _check_tip_speed(task, "start_velocity", task.start, task.start_velocity, certain=True)
        _check_braking(task)


def check_posture(task: Task, posture: Array, waypoint: Waypoint) -> None:
    """Raise a `PlanningError` if `waypoint` cannot be met in `posture`."""
    certain = waypoint.joints is not None
    if waypoint is task.waypoints[-1]:
        _check_torque(task, posture, certain)
        _check_envelope(task, "target.velocity", posture, task.target_velocity, certain)
        _check_tip_speed(task, "target.velocity", posture, task.target_velocity, certain)
    if task.upright is not None and waypoint.rotation is None:
        slack = waypoint.tolerance * task.robot.dof * certain
        _check_tilt(task, waypoint.field, task.robot.fk(posture)[:3, :3], slack, certain)


def _check_stops(task: Task) -> None:
    given = [point for point in task.waypoints if point.joints is not None]
    postures = np.array([task.start, *(point.joints for point in given)])
    slack = np.array([point.tolerance for point in given])
    refuse_beyond_stops(task, postures, [point.field for point in given], slack)


def _check_envelope(task: Task, field: str, posture: Array, velocity: Array | None, certain: bool) -> None:
    if velocity is None or not velocity.any():
        return
    allowed = allowed_speed(task.robot, posture, velocity)
    joint = int((np.abs(velocity) / allowed).argmax())
    needed, limit = abs(float(velocity[joint])), float(allowed[joint])
    if needed > limit:
        name, unit = task.robot.joint_names[joint], task.robot.unit(joint, "velocity")
        reason = f"{field} asks {needed:.6g} {unit} of {name}, "
        reason += f"whose limit so near the end of its range is {limit:.6g} {unit}."
        raise PlanningError(reason, Refusal.OUT_OF_RANGE, impossible=certain, joint=name, needed=needed, limit=limit)


def _check_rate(task: Task, field: str, kind: str, values: Array | None) -> None:
    limits = getattr(task.limits, kind)
    if values is not None and (shares := np.abs(values) / limits).max() > 1 + LIMIT_SLACK:
        joint = int(shares.argmax())
        name, unit = task.robot.joint_names[joint], task.robot.unit(joint, kind)
        needed, limit = abs(float(values[joint])), float(limits[joint])
        reason = f"{field} asks {needed:.6g} {unit} of {name}, whose limit is {limit:.6g} {unit}."
        raise PlanningError(reason, Refusal.OUT_OF_RANGE, impossible=True, joint=name, needed=needed, limit=limit)


def _check_torque(task: Task, target: Array, certain: bool) -> None:
    """At the start and in the posture `target`, unless their rates are free. `certain` if no other posture will do."""
    robot, limits = task.robot, task.limits.effort
    both = {
        "start": (task.start, task.start_velocity, task.start_acceleration),
        "target": (target, task.target_velocity, task.target_acceleration),
    }
    ends = {end: (q, v, a) for end, (q, v, a) in both.items() if v is not None and a is not None}
    if not ends:
        return
    states = np.array(list(ends.values())).transpose(1, 0, 2)
    torques = np.abs(robot.inverse_dynamics(*states))
    for (end, (_, v, a)), torque in zip(ends.items(), torques, strict=True):
        if (shares := torque / limits).max() <= 1 + LIMIT_SLACK:
            continue
        joint, sure = int(shares.argmax()), certain or end == "start"
        name, unit = robot.joint_names[joint], robot.unit(joint, "effort")
        needed, limit = float(torque[joint]), float(limits[joint])
        what = f"The {end} state" if v.any() or a.any() else f"Holding the {end} still"
        reason = f"{what} takes {needed:.4g} {unit} of {name}, whose limit is {limit:.4g} {unit}"
        reason += "." if sure else ", in the best posture that was found for the pose."
        if (heaviest := heaviest_payload(task, *states)) is not None:
            reason += f" Both ends allow a payload of {heaviest:.4g} kg."
        elif robot.payload is not None and robot.payload.mass:
            reason += " A lighter payload would not help."
        raise PlanningError(
            reason,
            Refusal.TOO_HEAVY,
            impossible=sure,
            joint=name,
            needed=needed,
            limit=limit,
            heaviest_payload=heaviest,
        )


def _check_tilt(task: Task, field: str, rotation: Array, slack: float, certain: bool) -> None:
    if (upright := task.upright) is None:
        return
    tilt = float(angle_of_chord(length(rotation @ upright.axis - upright.direction)))
    if tilt > upright.angle * (1 + LIMIT_SLACK) + slack:
        where = field if certain else f"the best posture that was found for {field}"
        reason = f"The tool is tilted by {tilt:.4g} rad at {where}, but tool.upright allows {upright.angle:.4g} rad."
        raise PlanningError(reason, Refusal.OUT_OF_RANGE, impossible=certain, needed=tilt, limit=upright.angle)


def _check_tip_speed(task: Task, field: str, posture: Array, velocity: Array | None, certain: bool) -> None:
    if np.isfinite(limit := task.tip_speed) and velocity is not None:
        speed = float(np.linalg.norm(task.robot.jacobian(posture)[:3] @ velocity))
        if speed > limit * (1 + LIMIT_SLACK):
            reason = f"{field} moves the tip at {speed:.4g} m/s, but tool.speed allows {limit:.4g} m/s."
            raise PlanningError(reason, Refusal.OUT_OF_RANGE, impossible=certain, needed=speed, limit=limit)


def _check_braking(task: Task) -> None:
    """Each joint by itself, under its limits on acceleration and jerk: torque can only make it worse."""
    if task.target_velocity is None or task.target_velocity.any():
        return
    limits, robot = task.limits, task.robot
    sign = np.where(task.start_velocity < 0, -1.0, 1.0)
    speed, room = sign * task.start_velocity, np.where(sign > 0, limits.upper - task.start, task.start - limits.lower)
    braking, jerk = (np.minimum(limit * (1 + LIMIT_SLACK), 1e12) for limit in (limits.acceleration, limits.jerk))
    rate = -braking if task.start_acceleration is None else sign * task.start_acceleration
    ramp = np.minimum((rate + braking) / jerk, (rate + np.sqrt(rate**2 + 2 * jerk * speed)) / jerk)
    left = np.maximum(speed + ramp * (rate - jerk * ramp / 2), 0.0)
    distance = ramp * (speed + ramp * (rate / 2 - jerk * ramp / 6)) + left**2 / (2 * braking)
    if (distance - room).max() > POSITION_TOLERANCE:
        joint = int((distance - room).argmax())
        raise cannot_brake(task, joint, float(distance[joint]), float(room[joint]), certain=True)
    top = speed + np.maximum(rate, 0) ** 2 / (2 * jerk)
    if (shares := top / limits.velocity).max() > 1 + LIMIT_SLACK:
        joint = int(shares.argmax())
        name, unit = robot.joint_names[joint], robot.unit(joint, "velocity")
        needed, limit = float(top[joint]), float(limits.velocity[joint])
        reason = (
            f"{name} starts with so much acceleration that its jerk limit lets it reach {needed:.4g} {unit}, "
            f"past its limit of {limit:.4g} {unit}."
        )
        raise PlanningError(reason, Refusal.CANNOT_BRAKE, impossible=True, joint=name, needed=needed, limit=limit)


def cannot_brake(task: Task, joint: int, distance: float, room: float, certain: bool) -> PlanningError:
    name, unit = task.robot.joint_names[joint], task.robot.unit(joint, "position")
    reason = (
        f"{name} cannot brake inside its range: from {abs(task.start_velocity[joint]):.4g} {unit}/s "
        f"{'it needs' if certain else 'the quickest stop that was found takes'} {distance:.4g} {unit}, "
        f"and {max(room, 0):.4g} {unit} is left."
    )
    return PlanningError(reason, Refusal.CANNOT_BRAKE, impossible=certain, joint=name, needed=distance, limit=room)


def is_swing(task: Task, route: Route) -> bool:
    """Whether an end cannot be held still. Such a motion has many local optima, far apart."""
    return bool((np.abs(task.robot.gravity_torque([task.start, route[-1].end])) > task.limits.effort).any())


def too_short(task: Task, quickest: "Answer") -> PlanningError:
    """For a duration below that of the `quickest` motion that was found."""
    assert task.duration is not None
    shortest, usage = rounded(quickest.motion.duration, np.ceil), quickest.verification.report.usage
    worths = [(float(x), kind, joint) for kind, worth in quickest.worth.items() for joint, x in enumerate(worth)]
    _, kind, joint = max(worths, default=(0.0, "", 0))
    name = "" if kind in ("tip_speed", "upright") else task.robot.joint_names[joint]
    swing = is_swing(task, quickest.route)
    verdict = "No motion was found in {:g} s, though one may exist" if swing else "{:g} s is too short"
    reason = f"{verdict.format(task.duration)}: the quickest motion that was found takes {shortest:g} s."
    limit = needed = None
    if (binding := usage.get(kind, {}).get(name)) is not None:
        unit = task.robot.unit(joint, kind) if name else "m/s" if kind == "tip_speed" else "rad"
        reason += f" It is held back most by the {kind} limit{name and f' of {name}'}, {binding.limit:.4g} {unit}."
        power = {"velocity": 1, "tip_speed": 1, "acceleration": 2, "jerk": 3}.get(kind)
        limit = binding.limit
        needed = None if power is None else limit * (quickest.motion.duration / task.duration) ** power
    return PlanningError(
        reason,
        Refusal.NOT_FOUND if swing else Refusal.TOO_SHORT,
        impossible=_kinematic_bound(task) > task.duration,
        joint=name or None,
        needed=needed,
        limit=limit,
        shortest_duration=shortest,
    )


def _kinematic_bound(task: Task) -> float:
    """[s] A duration that no motion beats, from each joint's own limits."""
    if task.target is None:
        return 0.0
    distance, limits = np.abs(task.robot.short_way(task.target - task.start)), task.limits
    speed, rate = (np.minimum(limit * (1 + LIMIT_SLACK), 1e9) for limit in (limits.velocity, limits.acceleration))
    if task.start_velocity.any() or task.target_velocity is None or task.target_velocity.any():
        return float((distance / speed).max())
    return float(least_times(distance, speed, rate).max())


def not_found(closest: "Answer | None") -> PlanningError:
    reason = "No motion was found, though one may exist."
    if closest is None:
        return PlanningError(reason)
    fault = max(closest.verification.report.faults, key=lambda f: abs(f.value / f.limit) if f.value and f.limit else 0)
    needed = fault.value if fault.value is None or fault.kind == "position" else abs(fault.value)
    return PlanningError(f"{reason} In the best attempt {fault}.", joint=fault.joint, needed=needed, limit=fault.limit)
