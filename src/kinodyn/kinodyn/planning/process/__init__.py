"""Legs whose path or pace the goal prescribes: arcs, curves, feeds and moving poses. Read `chain.py` first."""
