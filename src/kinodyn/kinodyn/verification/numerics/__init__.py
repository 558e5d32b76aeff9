"""Extremes and integrals on a whole curve, located between the samples too."""
