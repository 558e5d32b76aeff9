"""The `CollisionChecker` that Numba compiles. Robot and scene are arrays, so one build serves them all.

It works in double precision and without `fastmath`, and only ever gives lower bounds of distances. So it can prove a
pair clear. Coal decides every pair that it cannot.
"""
