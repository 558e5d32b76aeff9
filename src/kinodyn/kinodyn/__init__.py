"""The fastest or least-effort motion that a robot arm's motors can really deliver, verified."""
