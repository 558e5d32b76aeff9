"""What follows for a trajectory that lacks accelerations or velocities, or starts late."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.motion.quintic import Curve
from kinodyn.motion.report import Fault
from kinodyn.motion.trajectory import Trajectory
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.pieces import TooWild
from kinodyn.verification.numerics.torque_profile import torque_profile

_NO_STEP = 1e-6  # [rad/s or rad/s²] as at the start and the target


def check_interpolation(subject: Subject, findings: Findings, given: Trajectory) -> None:
    """The other checks see the curve between the points. This one sees the steps at them."""
    curve, limits = subject.curve, subject.limits
    findings.not_checked += given.omissions
    if given.times is not None and given.times[0]:
        findings.not_checked.append(
            f"lead-in: the first point is at {given.times[0]:g} s, and a controller moves there from wherever the arm "
            "is. Times here count from that point"
        )
    _note_long_way(subject, findings)
    if given.velocities is not None and given.accelerations is not None:
        return
    if given.effort is not None:
        findings.not_checked.append("effort_column: there are no accelerations to compare it with")
    if given.velocities is not None:
        findings.notes.append("there are no accelerations, so this is the curve of cubics that a controller draws")
        steps = curve.accelerations[1:-1] - curve.arriving[1][:-1]
        for kind in ("jerk", "effort_rate") if subject.robot.has_masses else ("jerk",):
            _fault_steps(subject, findings, kind, np.isfinite(getattr(limits, kind)), "acceleration", steps, 1)
        return

    findings.notes.append("there are no velocities, so these are the straight lines that a controller draws")
    steps = np.diff(curve.arriving[0], axis=0, prepend=0.0, append=0.0)
    everywhere = np.ones(subject.robot.dof, bool)
    if _fault_steps(subject, findings, "acceleration", everywhere, "velocity", steps, 0):
        for kind in ("jerk", "effort", "effort_rate", "effort_at_speed", "rms_effort"):
            findings.usage.pop(kind, None)  # between the steps they mean little
        if subject.robot.has_masses:
            _note_smooth_curve(subject, findings)


def _note_long_way(subject: Subject, findings: Findings) -> None:
    """Angles that are written wrapped make a controller spin the joint, which may well be within its limits."""
    steps = np.diff(subject.curve.positions, axis=0) * subject.robot.continuous
    for joint in np.flatnonzero((np.abs(steps) > np.pi).any(axis=0)):
        point = int(np.abs(steps[:, joint]).argmax())
        findings.notes.append(
            f"{subject.robot.joint_names[joint]} turns by {steps[point, joint]:.4g} rad between points {point} and "
            f"{point + 1}: a controller takes the long way, as checked here. If the angles are wrapped, use retime"
        )


def _fault_steps(
    subject: Subject, findings: Findings, kind: str, limited: np.ndarray, stepping: str, steps: Array, first: int
) -> bool:
    """A fault for the largest of the `steps` (K, n), at the points from `first` on, of the joints `limited`."""
    sizes = np.abs(steps) * limited
    if not sizes.size or sizes.max() <= _NO_STEP:
        return False
    point, joint = divmod(int(sizes.argmax()), subject.robot.dof)
    name, time = subject.robot.joint_names[joint], float(subject.curve.times[first + point])
    message = (
        f"the {stepping} of {name} steps by {steps[point, joint]:.4g} {subject.robot.unit(joint, stepping)} at "
        f"{time:.4f} s, which takes an unbounded {kind}; retime gives a motion without steps"
    )
    findings.faults.append(Fault(kind, message, name, time, np.inf, float(getattr(subject.limits, kind)[joint])))
    findings.usage.pop(kind, None)
    return True


def _note_smooth_curve(subject: Subject, findings: Findings) -> None:
    """What the user probably wants to know: the torque if the same points were joined smoothly."""
    from scipy.interpolate import CubicSpline

    times, positions, limit = subject.curve.times, subject.curve.positions, subject.limits.effort
    spline = CubicSpline(times, positions, bc_type="clamped")
    try:
        smooth = Curve(times, positions, spline(times, 1), spline(times, 2))
        torque = torque_profile(subject.robot, smooth, subject.limits, None).torque.largest
    except TooWild:
        return
    joint = int((np.abs(torque) / limit).argmax())
    if np.isfinite(limit[joint]):
        findings.notes.append(
            f"a cubic spline from rest to rest through the same points would ask {abs(torque[joint]):.4g} "
            f"{subject.robot.unit(joint, 'effort')} of {subject.robot.joint_names[joint]}, "
            f"{abs(torque[joint]) / limit[joint]:.0%} of its limit"
        )
