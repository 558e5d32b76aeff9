"""Motions that keep clear: a sampled path as the guess, then solves with the nearest pairs as constraints."""
