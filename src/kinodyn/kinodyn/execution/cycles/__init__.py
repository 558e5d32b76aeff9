"""Running a whole cycle: its moves on the controller, its grips on the gripper, and its objects in the scene."""
