"""The cost of a smooth goal."""

import numpy as np

from kinodyn.verification.findings import Findings, Subject

_HILBERT = 1 / (1 + np.add.outer(np.arange(6), np.arange(6)))  # ∫ sⁱ·sʲ ds from 0 to 1
_BLOCK = 1024  # intervals at a time, to bound the memory


def check_smoothness(subject: Subject, findings: Findings) -> None:
    """∫‖jerk‖² dt [rad²/s⁵], exactly, from the curve's polynomials."""
    if subject.task is None or subject.task.objective != "smooth":
        return
    curve = subject.curve
    findings.cost = 0.0
    for first in range(0, len(curve.steps), _BLOCK):
        block = slice(first, first + _BLOCK)
        jerk = curve.polynomials(block)[3]
        findings.cost += float(np.einsum("pjk,pq,qjk,k->", jerk, _HILBERT, jerk, curve.steps[block]))
