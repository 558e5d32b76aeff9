"""Polynomials, sparse matrices and nonlinear programs. They know nothing of optimal control."""
