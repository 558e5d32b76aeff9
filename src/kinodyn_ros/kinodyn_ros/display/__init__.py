"""What the optimiser shows to RViz and to the browser viewer."""
