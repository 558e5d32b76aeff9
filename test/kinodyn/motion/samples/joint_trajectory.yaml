header:
  stamp:
    sec: 0
    nanosec: 0
  frame_id: base
joint_names:
- joint2
- joint1
points:
- positions:
  - 0.0
  - -1.5
  velocities:
  - 0.0
  - 0.0
  accelerations:
  - 0.0
  - 0.0
  effort: []
  time_from_start:
    sec: 0
    nanosec: 0
- positions:
  - 0.5
  - -1.0
  velocities:
  - 0.0
  - 0.0
  accelerations:
  - 0.0
  - 0.0
  effort: []
  time_from_start:
    sec: 1
    nanosec: 250000000
---
