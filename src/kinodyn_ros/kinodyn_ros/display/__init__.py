"""What the nodes show to RViz and to the browser viewer."""
