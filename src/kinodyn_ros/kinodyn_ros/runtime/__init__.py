"""What the nodes stand on: parameters, waiting, joint_states and tf."""
