# The standing scene: the obstacles that every goal avoids.

Obstacle[] obstacles  # in the frame of the robot's root link
