"""Mesh files, each read truly or refused.

trimesh and Assimp do the reading wherever they do it truly, and a format's module covers what they would misread
in silence. Each has `count_triangles(path)`, which builds nothing, and `load(path)`.
"""
