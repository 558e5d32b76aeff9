"""The `CollisionChecker` that asks Coal about the true shapes."""
