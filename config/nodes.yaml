# Parameters that a cell most often changes, at their defaults. docs/ros.md lists them all.
# config/<robot>/nodes.yaml is read after this file, and the launch argument params_file after that.

/**/trajectory_optimizer:
  ros__parameters:
    controller: torque_replay_simulator  # or a real one, such as joint_trajectory_controller
    effort_feedforward: none             # or full, or without_gravity_and_friction for an arm that adds those itself
    speed_scale: 1.0                     # the share of the velocity, acceleration and jerk limits that is used
    replan_time: 0.3                     # s for which the arm goes on while a new goal is planned from its motion
    lead_time: 0.5                       # s, at least, from now to the start of a motion for a moving part
    start_tolerance: 0.005               # rad or m: nothing is sent if the arm is further than this from the start
    goal_tolerance: 0.01                 # rad or m: success needs the arm this near the end

/**/torque_replay_simulator:
  ros__parameters:
    publish_rate: 100.0                  # Hz, of joint_states; the arm is stepped at 1 kHz
    feedforward: inverse_dynamics        # or message, to apply the trajectory's own effort
