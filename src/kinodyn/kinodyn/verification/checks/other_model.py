"""A note on a motion that was planned for another model of the robot."""

from kinodyn.verification.findings import Findings, Subject


def note_other_model(subject: Subject, findings: Findings) -> None:
    """It is no fault: every check ran on the model at hand."""
    planned_for = subject.motion.robot.get("model_hash")
    if planned_for and planned_for != subject.robot.model_hash:
        findings.notes.append("the motion was planned for a robot model that differs from this one")
