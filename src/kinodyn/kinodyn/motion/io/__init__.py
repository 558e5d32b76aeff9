"""A motion's files: JSON, CSV, and a printed `JointTrajectory`."""
