"""What the user should know that `verify` did not check, or took for granted."""

from kinodyn.motion.checks.findings import Findings, Subject


def list_omissions(subject: Subject, findings: Findings) -> None:
    findings.not_checked.append("collisions: collision checking is not available yet")


def note_other_model(subject: Subject, findings: Findings) -> None:
    planned_for = subject.motion.robot.get("model_hash")
    if planned_for and planned_for != subject.robot.model_hash:
        findings.notes.append("the motion was planned for a robot model that differs from this one")
