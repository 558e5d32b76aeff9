"""Seeded random goals of every kind, possible or not."""

import numpy as np

from kinodyn import Payload
from kinodyn.spatial import quaternion_from_rotation
from support.chains import random_positions

KINDS = (
    "time",
    "effort",
    "pose",
    "position",
    "via",
    "via_poses",
    "via_effort",
    "moving",
    "accelerating",
    "line",
    "approach",
    "upright",
    "tip_speed",
    "on_limits",
    "tiny",
    "tight",
    "obstacles",
)


def random_goal(robot, kind, rng):
    """The content of a goal file."""
    start, end = holdable_posture(robot, rng), holdable_posture(robot, rng)
    near = np.clip(start + rng.uniform(-0.3, 0.3, robot.dof), robot.limits.lower, robot.limits.upper)
    speeds = np.minimum(robot.limits.velocity, 3.0)
    goal = {"start": start, "target": {"joints": end}, "limits": _limits(robot, rng)}
    goal["self_collision"] = kind == "obstacles" and rng.random() < 0.5
    if rng.random() < 0.7:
        goal["payload"] = {"mass": rng.uniform(0, 0.9) * _spare_mass(robot, start, end), "com": [0, 0, 0.02]}
    seconds = (np.abs(robot.short_way(end - start)) / speeds).max() + 0.3

    if kind in ("effort", "via_effort", "tight"):
        goal["duration"] = (
            seconds * {"effort": rng.uniform(1.5, 4), "via_effort": 8, "tight": rng.uniform(0.7, 1.4)}[kind]
        )
    if kind in ("pose", "position", "via_poses", "approach"):
        goal["target"] = {"pose": _pose(robot, end, kind != "position")}
    if kind in ("via", "via_effort", "via_poses"):
        points = [holdable_posture(robot, rng) for _ in range(rng.integers(1, 4))]
        goal["via"] = [
            {"pose": _pose(robot, q, rng.random() < 0.5)} if kind == "via_poses" else {"joints": q} for q in points
        ]
        goal["via"][0]["tolerance"] = rng.choice([0.0, 0.02, 0.2])
    if kind in ("moving", "accelerating"):
        goal["start_velocity"] = speeds * rng.uniform(-0.8, 0.8, robot.dof)
    if kind == "accelerating":
        goal["start_acceleration"] = rng.uniform(-2, 2, robot.dof)
    if kind == "line":
        goal["target"] = {"pose": _pose(robot, near, robot.dof >= 6), "line": rng.choice([1e-4, 1e-3, 1e-2])}
    if kind == "approach":
        goal["tool"] = {"approach": rng.uniform(0.01, 0.08), "retreat": rng.uniform(0.01, 0.05)}
    if kind == "upright":
        goal["target"] = {"pose": _pose(robot, near, False)}
        goal["tool"] = {"upright": rng.choice([0.01, 0.1, 0.5])}
    if kind == "tip_speed":
        goal["tool"] = {"speed": rng.uniform(0.1, 1.0)}
    if kind == "on_limits":
        edges = np.where(rng.random((2, robot.dof)) < 0.5, robot.limits.lower, robot.limits.upper)
        ends = np.where(np.isfinite(edges) & (rng.random(edges.shape) < 0.4), edges, [start, end])
        goal["start"], goal["target"] = ends[0], {"joints": ends[1]}
    if kind == "tiny":
        goal["target"] = {"joints": start + (near - start) * 10 ** rng.uniform(-6, -1)}
    if kind == "obstacles":
        middle = robot.fk((start + end) / 2)[:3, 3]
        goal["obstacles"] = [{"name": "ball", "sphere": 0.1 * np.linalg.norm(middle) + 0.005, "position": middle}]
    return goal


def holdable_posture(robot, rng):
    """One that the bare arm can reach and hold, if a few tries find one."""
    postures = random_positions(robot, rng, 20)
    easy = (np.abs(robot.gravity_torque(postures)) < 0.8 * robot.limits.effort).all(axis=1)
    lowest, highest = robot.speed_envelope.stops
    return postures[(easy & ((lowest < postures) & (postures < highest)).all(axis=1)).argmax()]


def _limits(robot, rng):
    choices = {"acceleration": rng.uniform(3, 20), "jerk": rng.choice([30.0, 300.0, 5000.0]), "effort_rate": 500.0}
    odds = {"acceleration": 0.6, "jerk": 0.5, "effort_rate": 0.15}
    return {
        kind: np.minimum(getattr(robot.limits, kind), value)
        for kind, value in choices.items()
        if rng.random() < odds[kind]
    }


def _spare_mass(robot, *postures):
    own = robot.gravity_torque(postures)
    per_kg = np.abs(robot.with_payload(Payload(1.0, [0, 0, 0.02])).gravity_torque(postures) - own)
    return float(np.clip(((robot.limits.effort - np.abs(own)) / np.maximum(per_kg, 1e-9)).min(), 0, 20))


def _pose(robot, posture, turned):
    pose = robot.fk(posture)
    return {"position": pose[:3, 3]} | ({"orientation": quaternion_from_rotation(pose[:3, :3])} if turned else {})
