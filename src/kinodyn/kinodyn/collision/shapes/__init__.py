"""Rigid bodies as Coal measures them: hulls, convex pieces and triangle meshes."""
