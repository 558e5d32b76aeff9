"""Limits on a vector of the tool, each a `ToolConstraint`."""
