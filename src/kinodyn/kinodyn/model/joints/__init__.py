"""The joints that move: which carries which, and which follows which."""
