"""Why there is no motion, in the terms of the goal."""
