"""Initial guesses for the optimiser."""
