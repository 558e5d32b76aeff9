"""The actuator model in CasADi. `model/actuators.py` is the same in NumPy, by which `verify` judges."""

import casadi

from kinodyn.model.actuators import FRICTION_SPEED, Actuators


def actuator_torque(actuators: Actuators, v: casadi.SX, a: casadi.SX) -> casadi.SX:
    """(n,) [N·m or N] that the drives spend on their own rotors and friction, at velocity `v` and acceleration `a`."""
    coulomb = actuators.friction * casadi.tanh(v / FRICTION_SPEED)
    return actuators.armature * a + actuators.damping * v + coulomb
