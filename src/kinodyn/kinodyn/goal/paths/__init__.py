"""Arcs and curves of the tip: their geometry, and the list of poses that a curve is read from."""
