"""A note on a motion that was planned for another model of the robot."""

import warnings
from dataclasses import replace

from kinodyn.errors import KinodynWarning
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.verification.findings import Findings, Subject

# What earlier releases bundled, by `model_hash`.
_FORMER_MODELS = {
    "e927b1921cf9ccac": "the ur5e of an earlier kinodyn, whose inertias Universal Robots has since corrected"
}


def other_model(robot: Robot, motion: Motion) -> str | None:
    """Words for the model that `motion` was planned for, unless that is `robot`'s or is not known."""
    planned_for = motion.robot.get("model_hash")
    if not planned_for or planned_for == robot.model_hash:
        return None
    return f"the motion was planned for {_FORMER_MODELS.get(planned_for, 'a robot model that differs from this one')}"


def warn_of_other_model(robot: Robot, motion: Motion) -> None:
    """For whatever is about to apply the motion's effort to `robot`."""
    if motion.effort is not None and (cause := other_model(robot, motion)) is not None:
        warnings.warn(f"{cause}, so its effort does not fit. Plan it again, or retime it", KinodynWarning, stacklevel=3)


def note_other_model(subject: Subject, findings: Findings) -> None:
    """It is no fault: every check ran on the model at hand. But it explains an effort that does not fit."""
    if (cause := other_model(subject.robot, subject.motion)) is None:
        return
    findings.notes.append(cause)
    for index, fault in enumerate(findings.faults):
        if fault.kind == "effort_column":
            finding = fault.message.rpartition(": ")[0]
            findings.faults[index] = replace(fault, message=f"{finding}: {cause}. Plan it again, or retime it")
