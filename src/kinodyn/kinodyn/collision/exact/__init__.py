"""Distances between the true shapes, by Coal."""
