"""The terms of the equations of motion, energy, regressors and base parameters."""

from kinodyn.dynamics.equations import ClosedForm, closed_form
from kinodyn.dynamics.regressor import BaseParameters, Regressor
from kinodyn.dynamics.terms import (
    Factorization,
    check_factorization,
    coriolis_torque,
    kinetic_energy,
    mass_matrix_rate,
    potential_energy,
)

__all__ = [
    "BaseParameters",
    "ClosedForm",
    "Factorization",
    "Regressor",
    "check_factorization",
    "closed_form",
    "coriolis_torque",
    "kinetic_energy",
    "mass_matrix_rate",
    "potential_energy",
]
