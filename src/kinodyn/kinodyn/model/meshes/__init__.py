"""Mesh files, each read truly or refused.

trimesh and Assimp do the reading. A format's module adds only the checks for what its library would misread in
silence. Each has `count_triangles(path)`, which builds nothing, and `load(path)`.
"""
