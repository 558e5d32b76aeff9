"""A robot's CasADi expressions."""

from kinodyn.symbolic.dynamics import inverse_dynamics

__all__ = ["inverse_dynamics"]
