"""How a measured value is judged against its limit, and what the report then says."""

import math

from kinodyn.arrays import Array
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, TooWild

LIMIT_SLACK = 1e-4  # relative, on rates and torque
FITTED_SLACK = LIMIT_SLACK - FIT_TOLERANCE  # the error of a fit comes out of the slack, so that the promise holds


def too_wild(kind: str, what: str, wild: TooWild) -> Fault:
    """The fault of a curve on which `what` cannot be resolved."""
    message = f"by {wild.time:.4f} s the joints have moved too far or too fast for {what} to be checked"
    return Fault(kind, message, time=wild.time)


def judge_joint_limit(
    subject: Subject, findings: Findings, kind: str, values: Array, times: Array, slack: float
) -> None:
    """Judge each joint's largest value (n,), reached at `times` (n,), against `subject.limits.<kind>`."""
    robot, usage = subject.robot, {}
    rows = zip(robot.joint_names, values.tolist(), times.tolist(), getattr(subject.limits, kind).tolist(), strict=True)
    for joint, (name, value, time, limit) in enumerate(rows):
        if limit == math.inf:
            continue
        share = abs(value) / limit if limit else (math.inf if value else 0.0)
        usage[name] = Usage(share, time, value, limit)
        if not share <= 1 + slack:
            unit = robot.unit(joint, kind)
            message = (
                f"the {kind} of {name} reaches {value:.6g} {unit} at {time:.4f} s, "
                f"{share:.2%} of its limit of {limit:.6g} {unit}"
            )
            findings.faults.append(Fault(kind, message, name, time, value, limit))
    record_usage(findings, kind, usage, [name for name in robot.joint_names if name not in usage])


def record_usage(findings: Findings, kind: str, usage: dict[str, Usage], unlimited: list[str]) -> None:
    """List a kind of limit as checked for the joints in `usage`, and as not checked for those `unlimited`."""
    if usage:
        findings.checked.append(kind)
        findings.usage[kind] = usage
    if unlimited:
        findings.not_checked.append(f"{kind}: no limit is set" + (f" for {', '.join(unlimited)}" if usage else ""))
