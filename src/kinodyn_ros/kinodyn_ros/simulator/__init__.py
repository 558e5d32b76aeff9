"""The parts of the simulated controller."""
