"""What a replay runs through: one leg for a motion, and one for each step of a cycle that takes time."""

from dataclasses import replace
from typing import NamedTuple

from kinodyn.cycles import PlannedCycle, PlannedStep
from kinodyn.cycles.planned import loaded_state
from kinodyn.errors import InputError
from kinodyn.goal.cell import in_cell
from kinodyn.goal.task_limits import tightened
from kinodyn.model import Limits, Payload, Robot
from kinodyn.model.payload import combined
from kinodyn.simulation.plans import MAX_STEPS, STEP, TOO_LONG, Plan, motion_plan
from kinodyn.verification.checks.other_model import warn_of_other_model
from kinodyn.verification.cycles import rms_limits, step_wrenches


class Leg(NamedTuple):
    """The controller believes in `robot`, and drives `true_robot` along `plan`. `name` is the step's, in a cycle."""

    robot: Robot
    true_robot: Robot
    limits: Limits
    plan: Plan
    name: str = ""


def cycle_legs(robot: Robot, planned: PlannedCycle, true_payload: Payload | None) -> list[Leg]:
    """`true_payload` stands for the cycle's own `payload`. The objects that the arm holds come on top of it."""
    if planned.duration * 1e9 > MAX_STEPS * STEP:
        raise InputError(TOO_LONG)
    rms_effort = rms_limits(robot, planned.cycle)
    legs: list[Leg] = []
    for step in [step for step in planned.steps if step.duration] or planned.steps[:1]:
        goal = step.motion.goal
        assert goal is not None
        loaded = in_cell(robot, goal.base, goal.tcp, goal.other_joints)
        loaded = loaded if goal.payload is None else loaded.with_payload(goal.payload)
        true_robot = loaded if true_payload is None else loaded.with_payload(_with_objects(true_payload, step))
        limits = replace(tightened(loaded, goal.limits), rms_effort=rms_effort)
        if not legs:
            warn_of_other_model(loaded, step.motion)
        plan = motion_plan(loaded, step.motion.in_order(robot.joint_names), step_wrenches(robot, step))
        legs.append(Leg(loaded, true_robot, limits, plan, step.before.field))
    return legs


def _with_objects(payload: Payload, step: PlannedStep) -> Payload:
    goal = step.motion.goal
    assert goal is not None
    return combined([payload, *loaded_state(step.before, step.flange).held_bodies(goal.tcp)])
