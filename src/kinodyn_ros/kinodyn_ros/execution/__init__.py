"""The optimiser's work on a goal: planning it, and running it on a controller."""
